import csv

import numpy as np
import pandas as pd
from playwright.sync_api import expect

import genreg_core as gr
from genreg_core.report.glossary import explain

ORIGINAL = "Parameter Estimates for Original Predictors"
SCALED = "Parameter Estimates for Centered and Scaled Predictors"


def selected(shown, title=ORIGINAL):
    return shown.table(title).locator('[aria-selected="true"] .gr-label')


def test_selection_links_the_paths_both_tables_and_the_columns(show, diabetes_fit):
    shown, fit = show(diabetes_fit), diabetes_fit
    page = shown.page
    page.evaluate("document.addEventListener('genreg:selection', (event) => (window.chosen = event.detail))")

    point = shown.pixel("Solution Path", fit.path["Magnitude"][25], fit.report(25)[SCALED].loc["BP", "Estimate"])
    page.mouse.click(*point)
    expect(selected(shown)).to_have_text(["BP"])
    product = next(term for term, columns in fit.term_columns.items() if columns == ("Age", "BMI"))
    shown.row(product, SCALED).click(modifiers=["Shift"])
    for title in (ORIGINAL, SCALED):
        expect(selected(shown, title)).to_have_text(["BP", product])
    expect(page.locator(".gr-canvas .annotation-text")).to_have_text(["BP", product])
    assert page.evaluate("chosen.columns") == ["BP", "Age", "BMI"]

    slopes = fit.coefficients.loc[fit.best].drop("Intercept")
    for name, terms in (("Nonzero", slopes.index[slopes != 0]), ("Zeroed", slopes.index[slopes == 0])):
        page.get_by_role("button", name=f"Select {name} Terms").click()
        expect(selected(shown)).to_have_text(list(terms))
    expect(shown.table().locator(".gr-zeroed .gr-label")).to_have_text(list(terms))

    shown.row("BMI").click()
    page.keyboard.press("Shift+ArrowDown")
    expect(selected(shown, SCALED)).to_have_text(["BMI", "BP"])
    page.keyboard.press("Escape")
    expect(selected(shown)).to_have_count(0)

    heading = shown.table().get_by_role("button", name="Estimate", exact=True)
    heading.hover()
    expect(page.get_by_role("tooltip")).to_have_text(explain("Estimate"))
    heading.click()
    page.keyboard.press("Shift+ArrowLeft")
    shown.expect_solution(fit.best - 10)
    assert shown.labels() == list(fit.coefficients.loc[fit.best - 10].sort_values(kind="stable").index)


def test_a_long_table_draws_only_what_is_in_sight(show, wide_fit):
    shown, fit = show(wide_fit), wide_fit
    table, estimates = shown.table(), fit.coefficients.loc[fit.best]
    assert len(shown.labels()) < 60
    table.locator(".gr-scroller").evaluate("scroller => scroller.scrollTo(0, 1e6)")
    expect(table.locator(".gr-label").last).to_have_text("x599")

    height = fit.report(10)[SCALED].loc["x450", "Estimate"]
    shown.page.mouse.click(*shown.pixel("Solution Path", fit.path["Magnitude"][10], height))
    expect(selected(shown)).to_have_text(["x450"])
    expect(selected(shown)).to_be_in_viewport()

    saved = pd.read_csv(shown.download(table.get_by_label("Download as CSV")), converters={"Estimate": float})
    assert dict(zip(saved["Term"], saved["Estimate"], strict=True)) == estimates.to_dict()

    table.get_by_role("button", name="Hide zeroed").click()
    table.get_by_role("button", name="Estimate", exact=True).click()
    expect(table.locator(".gr-label")).to_have_text(list(estimates[estimates != 0].sort_values().index))


def test_names_stay_text_in_the_page_and_in_what_it_saves(show):
    names = ["<img src=x>", "=1+1", "a\"b'); --", "two\nlines", "</script><b>bold"]
    random = np.random.default_rng(2)
    table = pd.DataFrame(random.normal(size=(50, 5)), columns=names)
    fit = gr.fit(table.assign(y=table.sum(axis=1) + random.normal(size=50)), response="y", grid_points=10)
    shown = show(fit, permissions=["clipboard-read", "clipboard-write"])
    page = shown.page
    assert shown.labels() == ["Intercept", *names]
    page.get_by_role("button", name="Select Nonzero Terms").click()
    for name in (names[0], names[4]):
        expect(page.locator(".annotation-text").get_by_text(name, exact=True)).to_be_visible()
    assert page.locator("main img, main b").count() == 0

    defused = ["Term", "Intercept", names[0], "'=1+1", *names[2:]]
    with shown.download(shown.table().get_by_label("Download as CSV")).open(encoding="utf-8-sig", newline="") as file:
        assert [row[0] for row in csv.reader(file)] == defused
    shown.table().get_by_label("Copy table").click()
    expect(page.get_by_role("status")).to_have_text("Copied the table")
    copied = page.evaluate("navigator.clipboard.readText()").splitlines(keepends=True)
    assert [row[0] for row in csv.reader(copied, delimiter="\t")] == defused

    menu = page.get_by_label("Save Solution Path as a picture")
    drawing = shown.download(menu, page.get_by_role("button", name="Save as SVG")).read_text(encoding="utf-8")
    assert "<img" not in drawing and "rgb(214, 39, 40)" in drawing
    assert shown.download(menu, page.get_by_role("button", name="Save as PNG")).read_bytes().startswith(b"\x89PNG")
    assert page.locator(".modebar-btn").count() == 0


def test_paper_gets_every_row_and_no_controls(show, diabetes_fit):
    shown = show(diabetes_fit)
    shown.page.evaluate("dispatchEvent(new Event('beforeprint'))")
    shown.page.emulate_media(media="print")
    expect(shown.page.locator(".button:visible")).to_have_count(0)
    assert shown.page.locator("main").evaluate(
        """(main) => [...main.querySelectorAll(".gr-scroller, .gr-canvas")].every(
            (part) => part.scrollHeight <= part.clientHeight + 1 && part.scrollWidth <= part.clientWidth + 1)"""
    )

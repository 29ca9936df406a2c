from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import genreg_core as gr
from genreg_core.report.formatting import brief
from tests.explore.simulated import table_of

NUMBER, LEVELS, DATE = "<img src=x onerror=alert(1)>", "__proto__", "a\"b'); --\nday"
ODD = "<b>=1+1</b>"


@pytest.fixture(scope="module")
def fit():
    table, _ = table_of("binomial")
    table = table.rename(columns={"x": NUMBER, "group": LEVELS}).replace({"b": ODD, "yes": "yes<img src=y>"})
    table[DATE] = pd.Timestamp("2021-01-01") + pd.to_timedelta(np.arange(600), "D")
    table["gaps"] = np.where(np.arange(600) % 5, np.sin(np.arange(600)), np.nan)
    effects = [NUMBER, "z", LEVELS, DATE, "gaps", [NUMBER, "z"], "flat", "level"]
    return gr.fit(table.assign(flat=1.0, level=2.0), "y", effects=effects, missing="informative", grid_points=6)


@pytest.fixture
def opened(open_page, live_server, fit):
    def open_section(title, with_rows=True):
        services = live_server.services
        analysis = services.store.create_from_table("Study", fit.table)
        link = services.links.create(analysis.id, services.store.add_fit(analysis.id, fit).id, 5, with_rows)
        page = open_page(signed_in=False)
        page.goto(f"/shared/{link.token}")
        page.wait_for_selector("[data-painted-solution]")
        section = page.locator(f'[data-section="{title}"]')
        section.get_by_role("button", name=title, exact=True).click()
        return page, section

    return open_section


def move_red_line(page, solution):
    page.evaluate("id => GenReg.reportOf(document.querySelector('[data-report-url]')).setSolution(id)", solution)


def drag(chart, *shares):
    chart.scroll_into_view_if_needed()
    box, mouse = chart.locator("rect").bounding_box(), chart.page.mouse
    for place, share in enumerate(shares):
        mouse.move(box["x"] + share * box["width"], box["y"] + 40, steps=12)
        if not place:
            mouse.down()


def enter(field, text):
    field.fill(text)
    field.press("Enter")


def expect_prediction(section, fit, solution=5):
    """The readout must be the model's own prediction for whatever the fields hold."""
    values = section.locator(".gr-profile").evaluate_all(
        """panels => panels.map((panel) => {
            const field = panel.querySelector(".input");
            return [panel.dataset.column, field.selectedOptions?.[0].textContent ?? field.value, field.type];
        })"""
    )
    read = {"date": pd.Timestamp, "text": lambda text: float(text or "nan"), "select-one": str}
    row = pd.DataFrame([{column: read[kind](text) for column, text, kind in values}])
    expect(section.locator(".gr-readout b")).to_have_text(brief(fit.predict(row, solution)["Predicted"][0], 5))


def test_the_profiler_follows_dragging_typing_keys_and_the_red_line(opened, fit):
    page, section = opened("Prediction Profiler")
    panels = section.locator(".gr-profile")
    expect(section.locator(".gr-profile-name")).to_have_text([NUMBER, "z", LEVELS, DATE, "gaps"])
    expect_prediction(section, fit)
    other = panels.nth(0).locator(".gr-chart-line")
    before, field = other.get_attribute("d"), panels.nth(1).locator(".input")

    drag(panels.nth(1).get_by_role("slider"), 0.5, 0.75)
    assert float(field.input_value()) == pytest.approx(4, abs=0.05)
    expect(other).not_to_have_attribute("d", before)
    expect_prediction(section, fit)
    page.mouse.up()

    enter(field, "99")
    expect(panels.nth(1).get_by_role("alert")).to_contain_text("Enter a number from 1.0")
    expect(field).to_have_value("99")
    box = panels.nth(1).locator("rect").bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + 40)
    assert float(field.input_value()) == pytest.approx(3, abs=0.05)
    enter(field, "2")
    panels.nth(1).get_by_role("slider").press("ArrowRight")
    expect(field).to_have_value("2.1")
    panels.nth(2).locator("select").select_option(label=ODD)
    enter(panels.nth(3).locator(".input"), "2021-02-03")
    panels.nth(4).get_by_label("gaps is missing").check()
    expect_prediction(section, fit)
    expect(page.locator("[data-report-url]")).to_have_attribute("data-shown-solution", "5")

    move_red_line(page, 0)
    expect(panels).to_have_count(0)
    move_red_line(page, 5)
    expect(field).to_have_value("2.1")
    expect(panels.nth(3).locator(".input")).to_have_value("2021-02-03")
    expect_prediction(section, fit)
    assert section.locator("img, svg b, option b").count() == 0


def test_the_profiler_finds_the_best_settings(opened, fit):
    page, section = opened("Prediction Profiler")
    readout = section.locator(".gr-readout b")
    first = readout.inner_text()
    section.get_by_role("button", name="Maximize").click()
    expect(readout).to_have_text(brief(fit.best_settings("max", 5).predicted, 5))
    enter(section.get_by_label("Setting of z"), "2")
    section.get_by_label("Hold z").check()
    section.get_by_role("button", name="Minimize").click()
    expect(readout).to_have_text(brief(fit.best_settings("min", 5, hold={"z": 2}).predicted, 5))
    enter(section.get_by_label("Target"), "0.25")
    expect(readout).to_have_text("0.25")
    enter(section.get_by_label("Target"), "7")
    expect(section.get_by_role("status")).to_contain_text("out of reach")
    section.get_by_role("button", name="Reset").click()
    expect(readout).to_have_text(first)

    section.get_by_label(f"Save Profile of {LEVELS} as a picture").click()
    with page.expect_download() as started:
        page.get_by_role("button", name="Save as SVG").click()
    assert ODD in ElementTree.parse(started.value.path()).getroot().itertext()


def test_one_question_is_in_flight_and_the_newest_wins(opened, fit):
    page, section = opened("Prediction Profiler", with_rows=False)
    expect(section).to_contain_text("Ranges are narrower")
    waiting = []
    page.route("**/query", lambda route: waiting.append(route))
    drag(section.get_by_role("slider").nth(1), 0.1, 0.9, 0.3)
    page.mouse.up()
    assert len(waiting) == 1
    with page.expect_request("**/query") as second:
        waiting[0].continue_()
    page.unroute("**/query")
    assert second.value.post_data_json["params"]["settings"] == {
        "z": float(section.get_by_label("Setting of z").input_value())
    }
    expect_prediction(section, fit)


def test_the_threshold_follows_dragging_typing_keys_and_the_red_line(opened, fit):
    page, section = opened("Confusion Matrix")
    field, chart = section.get_by_label("Threshold value"), section.get_by_role("slider")

    def expect_counts(solution=5):
        called = fit.predict(fit.table, solution)["Predicted"] > float(field.input_value())
        counts = pd.crosstab(fit.table["y"], called).reindex(columns=[False, True], fill_value=0)
        expect(section.locator("table").first.locator("td.gr-number")).to_have_text(list(map(str, counts.values.flat)))

    expect_counts()
    drag(chart, 0.5, 0.25)
    assert float(field.input_value()) == pytest.approx(0.25, abs=0.005)
    expect_counts()
    page.mouse.up()
    enter(field, "2")
    expect(section.get_by_text("Enter a number from 0 to 1.")).to_be_visible()
    enter(field, "0.4")
    chart.press("ArrowRight")
    expect(field).to_have_value("0.41")
    expect_counts()
    move_red_line(page, 1)
    expect_counts(1)
    expect(field).to_have_value("0.41")
    section.get_by_role("button", name="Best F1").click()
    expect(field).not_to_have_value("0.41")
    expect_counts(1)
    expect(section).to_contain_text("Predicted yes<img src=y>")
    assert section.locator("img").count() == 0


def test_residuals_are_plotted_against_a_chosen_predictor(opened):
    _, section = opened("Residual by Predictor")
    section.get_by_label("Predictor", exact=True).select_option(label=LEVELS)
    expect(section.locator(".gr-widget-block .xtick")).to_have_text([ODD, "a", "c"])
    expect(section.locator(".xtitle").first).to_have_text(NUMBER)
    assert section.locator("img").count() == 0

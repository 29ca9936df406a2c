import re

import pytest
from playwright.sync_api import expect

from genreg_core.render import bundle, payloads
from genreg_core.report import formatting

ORIGINAL = "Parameter Estimates for Original Predictors"
SCALED = "Parameter Estimates for Centered and Scaled Predictors"


def expect_numbers(shown, fit, solution):
    shown.expect_solution(solution)
    for title in (ORIGINAL, SCALED, "Effect Tests"):
        expected = fit.report(solution)[title].loc["BMI"]
        for column, value in list(expected.items())[:3]:
            place = list(expected.index).index(column) + 1
            expect(shown.row("BMI", title).locator("td").nth(place)).to_have_text(formatting.cell(value))


def test_every_way_of_moving_the_red_line(show, diabetes_fit):
    shown, fit = show(diabetes_fit), diabetes_fit
    page, magnitude = shown.page, fit.path["Magnitude"]
    expect_numbers(shown, fit, fit.best)

    for plot, solution in (("Solution Path", 12), ("Validation Plot", 20)):
        shown.grab(plot)
        page.mouse.move(*shown.pixel(plot, magnitude[solution]), steps=3)
        expect_numbers(shown, fit, solution)  # The button is still down.
        page.mouse.up()
    for line, plot in zip(page.locator(".gr-line").all(), ("Solution Path", "Validation Plot"), strict=True):
        assert line.bounding_box()["x"] + 1 == pytest.approx(shown.pixel(plot, magnitude[20])[0], abs=1)
    expect(page).to_have_url(re.compile(r"\?solution=20$"))

    page.mouse.click(*shown.pixel("Validation Plot", magnitude[8]))
    shown.expect_solution(8)
    for key, solution in (("ArrowRight", 9), ("Shift+ArrowRight", 19), ("ArrowLeft", 18), ("End", 39), ("Home", 0)):
        page.keyboard.press(key)
        shown.expect_solution(solution)

    field = page.get_by_role("spinbutton", name="Solution ID")
    for typed in ("15", "400"):
        field.fill(typed)
        field.press("Enter")
        expect_numbers(shown, fit, 15)
    expect(page.get_by_role("status")).to_have_text("Choose a Solution ID from 0 to 39.")

    page.get_by_role("button", name="Reset Solution").click()
    expect_numbers(shown, fit, fit.initial)

    doubling_back = "GenReg.solutionAt(2.1, [0, 2, 4, 2.2, 1, 2, 6], [0, 1, 2, 3, 4, 5, 6], {})"
    assert [page.evaluate(doubling_back.format(current)) for current in (0, 3, 6)] == [1, 3, 5]


def test_a_heavy_fit_moves_its_estimates_first_and_shows_nothing_stale(show, diabetes_fit, monkeypatch):
    monkeypatch.setattr(payloads, "HEAVY_ROWS", 0)
    shown, held = show(diabetes_fit), []
    shown.page.route(re.compile(r"head%22%3Atrue"), lambda route: held.append(route))
    shown.page.mouse.click(*shown.pixel("Validation Plot", diabetes_fit.path["Magnitude"][10]))
    cells = shown.row("BMI").locator("td")
    expect(cells.nth(1)).to_have_text(formatting.number(diabetes_fit.coefficients.loc[10, "BMI"]))
    expect(cells.nth(2)).to_have_text("")
    for lagging in (".gr-headline dd", '[data-block="Effect Tests"] .gr-value'):
        expect(shown.page.locator(lagging).first).to_have_css("color", "rgba(0, 0, 0, 0)")
    while not held:
        shown.page.wait_for_timeout(20)
    held[0].continue_()
    expect_numbers(shown, diabetes_fit, 10)
    expect(shown.page.locator(".gr-pending")).to_have_count(0)


def test_a_link_outlives_its_server_and_an_exported_file_needs_none(
    serving, open_page, share, shown_at, diabetes_fit, tmp_path, monkeypatch
):
    fit = diabetes_fit
    monkeypatch.setattr(bundle, "SECONDS_FOR_FOLDED_SECTIONS", 0)
    with serving(tmp_path / "data") as server:
        link = share(server.services, fit, solution=17)
    with serving(tmp_path / "data") as server:
        shown = shown_at(open_page(signed_in=False, server=server), f"/shared/{link.token}")
        expect_numbers(shown, fit, 17)
        button = shown.page.get_by_role
        saved = shown.download(button("button", name="Export"), button("button", name="Interactive report .html"))
        saved = saved.rename(tmp_path / "report.html")

    shown.page.expected_console.append("ERR_CONNECTION_REFUSED")
    shown.page.get_by_role("button", name="Reset Solution").click()
    expect(shown.page.get_by_role("alert")).to_contain_text("The server is not answering")
    expect(shown.row("BMI").locator("td").nth(1)).to_have_css("color", "rgba(0, 0, 0, 0)")

    assert link.token not in saved.read_text(encoding="utf-8")
    shown = shown_at(open_page(signed_in=False, server=server, offline=True), saved.as_uri())
    expect_numbers(shown, fit, 17)
    shown.grab("Solution Path")
    for solution in (5, 30):
        shown.page.mouse.move(*shown.pixel("Solution Path", fit.path["Magnitude"][solution]))
        expect_numbers(shown, fit, solution)
        estimates = shown.table().locator("td:nth-child(2)").all_text_contents()
        assert estimates[:14] == [formatting.number(value) for value in fit.coefficients.loc[solution].iloc[:14]]
    shown.page.mouse.up()
    expect(shown.table().locator("td:nth-child(2)")).to_have_text(
        list(map(formatting.number, fit.coefficients.loc[30]))
    )

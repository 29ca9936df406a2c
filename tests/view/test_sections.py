import re

from playwright.sync_api import expect

import genreg_core as gr
from genreg_core.report import formatting

STUDIED = "Effect Likelihood Ratio Tests"


def find_section(page, words):
    page.get_by_role("button", name="Sections").click()
    page.get_by_label("Find a section").fill(words)
    page.keyboard.press("Enter")


def test_a_folded_section_costs_nothing_until_it_is_opened_and_then_follows(show, diabetes_fit):
    shown, title, asked = show(diabetes_fit), "Active Parameter Estimates", []
    shown.page.on("request", lambda request: asked.append(request.url))
    shown.page.keyboard.press("Shift+ArrowLeft")
    shown.expect_solution(diabetes_fit.best - 10)
    assert asked and not any("Active" in address for address in asked)

    find_section(shown.page, "active estimates")
    for solution in (diabetes_fit.best - 10, diabetes_fit.best):
        expect(shown.table(title).locator(".gr-label")).to_have_text(list(diabetes_fit.report(solution)[title].index))
        shown.page.get_by_role("button", name="Reset Solution").click()


def test_the_owner_runs_a_study_from_its_section(page, live_server, share, shown_at):
    fit = gr.fit(gr.load_example("births"), response="Low Weight", effects=["Age", "Race"], method="ml")
    link = share(live_server.services, fit)
    shown = shown_at(page, f"/?analysis={link.analysis_id}&fit={link.fit_id}")
    find_section(page, "likelihood ratio")
    section = page.locator(f'[data-section="{STUDIED}"]')

    running = {"id": "held", "state": "running", "fraction": 0.4, "stage": "Refitting"}
    polls, jobs = [], re.compile("/studies$|/jobs/held")

    def hold_the_job(route):
        if route.request.method == "GET":
            return polls.append(route)
        route.fulfill(json=running)
        if route.request.method == "DELETE":
            polls.pop().fulfill(json=running | {"state": "cancelled"})

    page.route(jobs, hold_the_job)
    section.get_by_role("button", name="Run").click()
    expect(section.get_by_role("progressbar")).to_have_attribute("value", "0.4")
    section.get_by_role("button", name="Cancel").click()
    expect(section.get_by_role("button", name="Run")).to_be_visible()
    page.unroute(jobs)

    section.get_by_role("button", name="Run").click()
    expected = formatting.number(fit.report()[STUDIED].loc["Race", "L-R ChiSquare"])
    expect(shown.row("Race", STUDIED)).to_contain_text(expected, timeout=120_000)

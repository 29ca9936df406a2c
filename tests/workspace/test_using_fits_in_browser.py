"""Comparing, overlaying, scoring with and sharing finished fits."""

import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from genreg_core.report.formatting import number

LASSO = "Normal Lasso with AICc Validation"


def test_comparison_follows_the_red_line_then_relaunch_and_remove(workspace, diabetes):
    page = workspace.page
    others = [{"response": "Y", "method": "ml"}, {"response": "Y", "distribution": "poisson", "method": "ml"}]
    workspace.open(diabetes, fits=[*others, {"response": "Y"}])
    fit = workspace.shows(LASSO)
    workspace.move_to(30)
    workspace.tab("Model Comparison").click()
    together, apart = page.locator(".comparison").nth(0), page.locator(".comparison").nth(1)
    aicc = fit.report(30)["Model Fit Detail"].loc["AICc", "Training"]
    expect(together.get_by_role("row", name=LASSO)).to_contain_text(f"{number(aicc)}2")
    expect(apart).to_contain_text("Poisson Maximum Likelihood")
    expect(apart.locator(".rank")).to_have_count(0)

    workspace.button(f"Relaunch {LASSO}").click()
    active = [term for term, value in fit.coefficients.loc[30].drop("Intercept").items() if value]
    expect(page.get_by_role("listbox", name="Effects").get_by_role("option")).to_have_text(active)
    expect(workspace.control("Response")).to_have_value("Y")

    apart.get_by_role("button", name="Remove").click()
    page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(page.locator(".comparison")).to_have_count(1)
    assert len(workspace.analysis.fits) == 2


def test_fits_overlay_on_the_scatterplot(workspace, cars):
    page = workspace.page
    workspace.open(cars)
    workspace.control("Response").select_option("Distance")
    workspace.tab("Scatterplot").click()
    workspace.button("Fit Line").click()
    expect(page.locator("#scatter-fits")).to_contain_text("Linear Fit", timeout=180_000)
    workspace.button("Fit Special…").click()
    workspace.control("Y Transform").select_option("sqrt")
    workspace.control("Curve").select_option("2")
    workspace.button("Fit").click()
    workspace.control("Prediction bands").check()
    expect(page.locator("#scatter-plot .trace")).to_have_count(1 + 2 * 3)

    line, curve = page.evaluate("document.getElementById('scatter-plot').data.slice(-2)")
    assert np.allclose(line["y"], np.polyval(np.polyfit(cars["Speed"], cars["Distance"], 1), line["x"]))
    assert np.allclose(curve["y"], np.polyval(np.polyfit(cars["Speed"], cars["Distance"] ** 0.5, 2), curve["x"]) ** 2)

    workspace.button("Fit Special…").click()
    workspace.control("Fix Slope At").fill("steep")
    workspace.button("Fit").click()
    expect(page.locator("#pane-scatter").get_by_role("alert")).to_contain_text("steep")


def test_a_file_dropped_on_a_fit_is_scored_at_the_red_line(workspace, diabetes):
    page = workspace.page
    page.expected_console.append("status of 400")
    workspace.open(diabetes, fits=[{"response": "Y"}])
    fit = workspace.shows(LASSO)
    workspace.move_to(60)
    new = diabetes.head(5).drop(columns="Y").assign(Note="=1+1")
    new.loc[3, "BMI"] = np.nan
    with page.expect_download() as download:
        workspace.drop("new patients.csv", new.rename(columns=str.upper).iloc[:, ::-1].to_csv(index=False))
    assert download.value.suggested_filename == "new patients scored.csv"
    scored = pd.read_csv(download.value.path())
    assert np.allclose(scored["Predicted"], fit.predict(new, 60)["Predicted"], equal_nan=True)
    assert set(scored["NOTE"]) == {"'=1+1"} and "Lower 95% Indiv" in scored
    expect(page.get_by_role("dialog")).to_contain_text("4 rows scored at Solution ID 60")
    expect(page.get_by_role("dialog")).to_contain_text("1 row could not be scored")
    workspace.button("Close").click()

    workspace.choose_file(workspace.menu("Score a New File"), "short.csv", new.drop(columns="BMI").to_csv(index=False))
    expect(page.get_by_role("dialog", name="short.csv could not be scored")).to_contain_text("no column 'BMI'")


def test_a_link_opens_at_the_red_line_until_it_is_revoked(workspace, visitor, diabetes):
    page = workspace.page
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    workspace.open(diabetes, fits=[{"response": "Y"}])
    workspace.shows(LASSO)
    workspace.move_to(45)
    workspace.button("Share").click()
    dialog = page.get_by_role("dialog", name="Share this fit")
    expect(dialog).to_contain_text("this computer only")
    workspace.control("Include the data rows").check()
    workspace.button("Create Link").click()
    expect(dialog.locator(".share-link")).to_contain_text("With rows")
    expect(workspace.control("Include the data rows")).not_to_be_checked()
    workspace.button("Create Link").click()
    expect(dialog.locator(".share-link .badge")).to_have_text(["No rows", "With rows"])
    assert [(link.solution, link.with_rows) for link in workspace.analysis.links] == [(45, True), (45, False)]

    workspace.button("Copy").first.click()
    address = page.evaluate("navigator.clipboard.readText()")
    visitor.goto(address)
    expect(visitor.locator("[data-report-url]")).to_have_attribute("data-painted-solution", "45")

    workspace.button("Revoke").first.click()
    expect(dialog.locator(".share-link")).to_have_count(1)
    assert visitor.request.get(address).status >= 400
    with page.expect_download() as download:
        workspace.button("Save as a File").click()
    assert re.search(r"/export/html\?solution=45$", download.value.url)

"""From a file to a report, and everything that can go wrong on the way."""

import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect

import genreg_core as gr

LASSO = "Normal Lasso with AICc Validation"


def test_upload_choose_a_response_go_and_come_back_by_the_address(workspace, diabetes):
    page = workspace.page
    workspace.upload("clinic.csv", diabetes.to_csv(index=False))
    expect(page.locator('.ag-row[row-index="0"] [col-id="c3"]')).to_have_text("32.1")
    workspace.control("Response").select_option("Y")
    fit = workspace.go(LASSO)
    assert np.allclose(fit.coefficients, gr.fit(diabetes, response="Y").coefficients)

    workspace.item("Columns", "Age").click()
    workspace.item("Columns", "BP").click(modifiers=["Shift"])
    workspace.button("All Two-Way").click()
    expect(page.get_by_text("Effects (10)")).to_be_visible()
    assert ("Sex", "BP") in workspace.go(f"{LASSO} (2)").spec.effects

    workspace.tab(LASSO).click()
    workspace.shows(LASSO)
    workspace.move_to(40)
    expect(page).to_have_url(re.compile(f"fit={workspace.analysis.fits[0].id}&solution=40$"))
    page.evaluate("sessionStorage.clear()")
    page.reload()
    expect(workspace.report).to_have_attribute("data-painted-solution", "40")
    expect(workspace.tab(LASSO)).to_have_attribute("aria-selected", "true")


def test_an_example_shows_a_report_under_a_path_prefix_and_deleting_asks_first(serving, workspace_of, tmp_path):
    with serving(tmp_path, public_url="http://localhost/tools/genreg") as server:
        workspace = workspace_of(server)
        page = workspace.page
        page.goto(f"{server.url}/")
        page.get_by_role("button", name="Low birth weight").click()
        assert workspace.shows("Binomial Lasso with AICc Validation").spec.event == "Yes"
        assert "/tools/genreg/?analysis=" in page.url
        page.go_back()
        workspace.button("Delete Low birth weight").click()
        workspace.button("Cancel").click()
        assert len(workspace.store.analyses()) == 1
        workspace.button("Delete Low birth weight").click()
        workspace.button("Delete").click()
        expect(page.get_by_text("Recent analyses")).to_be_hidden()
        assert workspace.store.analyses() == []


def test_bad_input_is_explained_at_its_control_and_nothing_is_lost(workspace, diabetes):
    page = workspace.page
    workspace.open(diabetes.assign(Flat=1.0, Change=diabetes["Y"] - 150))
    workspace.button("Go").click()
    expect(workspace.fault("response")).to_have_text("Choose a response column.")
    workspace.control("Response").select_option("Flat")
    expect(workspace.fault("response")).to_be_hidden()
    workspace.button("Go").click()
    expect(workspace.fault("response")).to_contain_text("same value in every row", timeout=180_000)

    workspace.control("Response").select_option("Y")
    workspace.control("Distribution").select_option("poisson")
    workspace.control("Response").select_option("Change")
    expect(page.locator("[data-field=distribution] .hint")).to_contain_text("Poisson was set aside")
    poisson = page.locator("option[value=poisson]")
    expect(poisson).to_be_disabled()
    expect(poisson).to_contain_text("whole numbers from 0 up")

    workspace.control("Validation Method").select_option("kfold")
    workspace.control("Number of Folds").fill("7")
    workspace.unfold("Advanced Controls")
    workspace.control("Grid Points").fill("many")
    workspace.unfold("Advanced Controls")
    workspace.button("Go").click()
    expect(workspace.fault("grid_points")).to_be_visible()
    expect(workspace.control("Grid Points")).to_be_focused()
    assert workspace.saved("grid_points") == "many"
    page.reload()
    for label, value in {"Response": "Change", "Number of Folds": "7", "Grid Points": "many"}.items():
        expect(workspace.control(label)).to_have_value(value)
    assert workspace.analysis.fits == ()


def test_a_long_fit_queues_the_next_survives_a_reload_and_cancels(workspace):
    page, generator = workspace.page, np.random.default_rng(1)
    table = pd.DataFrame(generator.normal(size=(5000, 30))).add_prefix("x").assign(y=generator.poisson(2, 5000))
    workspace.open(table, {"response": "y", "distribution": "negative_binomial", "validation": "loo"})
    workspace.button("Go").click()
    expect(page.get_by_role("heading", name="Fitting the model")).to_be_visible(timeout=180_000)
    workspace.button("Go").click()
    expect(page.get_by_text("Next in the queue")).to_be_visible()
    workspace.button("Cancel").click()
    expect(workspace.tab("Queued")).to_be_hidden()
    page.reload()
    page.get_by_role("tab", name="Fitting").click()
    workspace.button("Cancel").click()
    expect(page.get_by_role("tab")).to_have_text(["Data"])
    assert [job.state for job in workspace.server.services.jobs.of(workspace.analysis.id)] == ["cancelled"] * 2


def test_censored_zero_inflated_and_multinomial_fits(workspace):
    generator = np.random.default_rng(2)
    x, z = generator.normal(size=(2, 200))
    life = np.exp(1 + x / 2) * generator.weibull(2, 200)
    table = pd.DataFrame(
        {
            "x": x,
            "z": z,
            "Life": np.minimum(life, 4),
            "Running": np.where(life > 4, "still", "failed"),
            "Claims": generator.poisson(np.exp(1 + x / 2)) * (generator.random(200) < 0.6),
            "Grade": np.array(list("abc"))[np.digitize(x + generator.normal(size=200), [-0.5, 0.5])],
        }
    )
    workspace.open(table, {"effects": ["x", "z"]})
    workspace.control("Response").select_option("Grade")
    fit = workspace.go("Multinomial Lasso with AICc Validation")
    expect(workspace.report.get_by_text(fit.term_labels[-1], exact=True).first).to_be_visible()

    workspace.control("Response").select_option("Claims")
    workspace.control("Distribution").select_option("zi_poisson")
    fit = workspace.go("ZI Poisson Lasso with AICc Validation")
    assert 0.3 < fit.report()["Distribution Parameters"].loc["Zero Inflation", "Estimate"] < 0.5

    workspace.control("Response").select_option("Life")
    workspace.unfold("More Roles")
    workspace.control("Censor").select_option("Running")
    workspace.control("Censor Code").select_option("still")
    workspace.control("Distribution").select_option("weibull")
    fit = workspace.go("Weibull Lasso with AICc Validation")
    assert fit.report()["Model Summary"].loc["Censored Rows", "Value"] == (life > 4).sum()


def test_dragging_through_stepwise_steps(workspace, diabetes):
    page = workspace.page
    workspace.open(diabetes, {"response": "Y"})
    expect(workspace.control("Prob to Enter")).to_be_hidden()
    workspace.control("Estimation Method").select_option("stepwise")
    workspace.control("Prob to Enter").fill("0.01")
    expect(workspace.control("Adaptive")).to_be_hidden()
    expected = gr.fit(diabetes, response="Y", method="stepwise", entry=0.01)
    fit = workspace.go(expected.title)
    assert fit.spec.entry == 0.01 and fit.best > 2

    handle = workspace.report.locator(".gr-handle").first
    handle.hover()
    page.mouse.down()
    page.mouse.move(330, handle.bounding_box()["y"], steps=4)
    expect(workspace.report).to_have_attribute("data-painted-solution", "0")
    expect(workspace.report.get_by_text(f"{diabetes['Y'].mean():.4f}").first).to_be_visible()
    page.mouse.up()


def test_a_range_of_thousands_of_columns_becomes_effects(workspace):
    table = pd.DataFrame(np.random.default_rng(3).normal(size=(20, 3000))).add_prefix("gene ")
    page = workspace.page
    workspace.open(table)
    workspace.control("Response").fill("gene 0")
    workspace.item("Columns", "gene 0").click()
    page.keyboard.press("Shift+End")
    expect(page.locator('.ag-header-cell[col-id="c2999"]')).to_be_visible()
    workspace.button("Add").click()
    expect(page.get_by_text("Effects (2,999)")).to_be_visible()
    workspace.button("All Two-Way").click()
    expect(page.get_by_role("alert")).to_contain_text("limit is 50,000")
    assert len(workspace.saved("effects")) == 2999

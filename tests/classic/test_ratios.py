"""Stored numbers are from R 4.5: glm with confint.default, and coxph."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import genreg_core as gr
from tests.core.simulate import simulated

BIRTHS = gr.load_example("births")


def odds_ratios(effects=("Age", "Race", "Smoker"), table=BIRTHS, **keywords):
    fit = gr.fit(table, "Low Weight", effects=effects, **{"method": "ml"} | keywords)
    return fit, fit.report()["Odds Ratios"]


def ratio_of_predicted_odds(fit, one, other, **held):
    rows = pd.DataFrame([{"Race": "White", "Smoker": "Yes", "Age": 20} | held | own for own in (one, other)])
    p = fit.predict(rows)["Predicted"]
    return p[0] / (1 - p[0]) / (p[1] / (1 - p[1]))


@pytest.mark.parametrize("keywords", [{}, {"coding": "effect"}])
def test_odds_ratios_agree_with_glm_under_any_coding(keywords):
    found = odds_ratios(**keywords)[1].iloc[:, :3]
    per_year = np.array([0.965718625458519, 0.904520612955599, 1.03105717017338])
    assert_allclose(found.loc["Age, per unit"], per_year, rtol=1e-7)
    assert_allclose(found.loc["Age, over its range"], per_year ** np.ptp(BIRTHS["Age"]), rtol=1e-6)
    assert_allclose(found.loc["Race: Black vs White"], [2.74948338797, 1.04531775132, 7.23192435142], rtol=1e-7)
    assert_allclose(found.loc["Race: Black vs Other"], [0.955694412597, 0.365133232309, 2.50142065813], rtol=1e-7)


def test_ordered_levels_are_compared_with_the_first():
    found = odds_ratios(ordinal=["Race"])[1].loc["Race: White vs Black"].iloc[:3].astype(float)
    assert_allclose(1 / found, [2.74948338797, 7.23192435142, 1.04531775132], rtol=1e-7)


def test_hazard_ratios_agree_with_coxph():
    keywords = {"effects": ["Karnofsky", "Cell Type"], "censor": "Censored", "distribution": "cox", "method": "ml"}
    found = gr.fit(gr.load_example("veterans"), "Days", **keywords).report()["Hazard Ratios"].iloc[:, :3]
    assert_allclose(found.loc["Karnofsky, per unit"], [0.969420671551, 0.959633622119, 0.979307536512], rtol=1e-7)


def test_a_column_in_a_product_says_where_its_ratio_holds():
    fit, found = odds_ratios(["Age", "Race", ["Age", "Race"]])
    assert found.loc["Age, per unit", "Note"] == "Only with Race at White."
    assert found.loc["Race: Black vs White", "Note"] == "Only with Age at its mean."
    expected = ratio_of_predicted_odds(fit, {"Race": "Black"}, {"Race": "White"}, Age=BIRTHS["Age"].mean())
    assert found.loc["Race: Black vs White", "Odds Ratio"] == pytest.approx(expected)
    slopes = [ratio_of_predicted_odds(fit, {"Age": 31}, {"Age": 30}, Race=race) for race in ("Black", "White")]
    assert found.loc["(Age-23.24)*Race[Black-White]", "Odds Ratio"] == pytest.approx(slopes[0] / slopes[1])


@pytest.mark.parametrize(
    "keywords", [{"effects": ["Age", ["Age", "Age"]]}, {"splines": {"Age": 3}}, {"transform": {"Age": "log"}}]
)
def test_a_curved_effect_has_no_ratio_per_unit_of_its_column(keywords):
    fit, found = odds_ratios(**keywords)
    label = found.index[found.index.str.endswith("over its range")][0]
    assert "Age, per unit" not in found.index
    assert found.loc[label, "Odds Ratio"] == pytest.approx(ratio_of_predicted_odds(fit, {"Age": 45}, {"Age": 14}))


def test_a_level_without_events_has_no_limits_and_is_not_drawn():
    table = BIRTHS[(BIRTHS["Race"] != "Black") | (BIRTHS["Low Weight"] == "No")]
    fit, found = odds_ratios(table=table)
    assert found.index[found["Lower 95%"].isna()].tolist() == ["Race: Black vs White", "Race: Black vs Other"]
    assert not any("Black" in label for label in fit.report().blocks("Odds Ratios")[1].series[0].y)


@pytest.mark.parametrize(
    ("distribution", "title"), [("multinomial", "Odds Ratios"), ("poisson", "Rate Ratios"), ("gamma", "Mean Ratios")]
)
def test_penalized_ratios_are_the_exponentials_of_the_estimates(distribution, title):
    table, keywords = simulated(distribution)
    fit = gr.fit(table, **keywords, grid_points=10)
    found, estimates = fit.report(4)[title], fit.report(4)["Active Parameter Estimates"]
    slopes = estimates[~estimates.index.str.endswith("Intercept")]
    expected = np.exp(slopes[["Estimate", "Lower 95%", "Upper 95%"]])
    assert 0 < len(slopes) < len(fit.slope_labels)
    assert_allclose(found.loc[slopes.index + ", per unit"].iloc[:, :3], expected)
    assert "every ratio is 1" in fit.report(0).blocks(title)[0].paragraphs[0]


def test_a_viewer_without_rows_is_not_told_a_columns_extremes():
    report = odds_ratios(["Age", "Mother Weight"], splines={"Age": 2})[0].report()
    labels = report.blocks("Odds Ratios", False)[0].frame.index
    assert labels.tolist() == ["Age, across its middle half", "Mother Weight, per unit"]
    for rows in (True, False):
        assert ("Age - 14" in report.blocks("Prediction Expression", rows)[0].paragraphs[0]) == rows


def test_a_probit_has_no_odds_ratios():
    assert "Odds Ratios" not in list(gr.fit(BIRTHS, "Low Weight", link="probit", method="ml").report())

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import genreg_core as gr
from genreg_core.families import FAMILIES
from genreg_core.render.json_report import encode
from genreg_core.render.payloads import block_payload
from genreg_core.report import diagnostics, profiler
from genreg_core.report.glossary import explain
from tests.explore.simulated import fit_of, series, table_of

CASES = [(name, False) for name in FAMILIES]
CASES += [(name, True) for name, family in FAMILIES.items() if "censor" in family.controls]


def residuals_of(fit):
    return series(fit.report(), "Normal Quantile Plot", mark="points").y


@pytest.mark.parametrize(("distribution", "censored"), CASES)
def test_every_section_is_drawn_for_every_distribution(distribution, censored):
    fit = fit_of(distribution, 120, censored, method="lasso", validation="kfold", folds=3, grid_points=3)
    for report in (fit.report(0), fit.report(2)):
        sections = [part for part in report.sections if part in (*diagnostics.SECTIONS, *profiler.SECTIONS)]
        assert len(sections) >= 5
        for section in sections:
            drawn = encode([block_payload(block) for block in report.blocks(section.title)])
            assert b"Held Out" in drawn or section.group == "Explore"
            assert explain(section.title)
            assert all(len(report[title]) for title in section.other_tables)


@pytest.mark.parametrize("case", [case for case in CASES if case[0] not in ("multinomial", "quantile")], ids=str)
def test_residuals_of_the_right_model_are_standard_normal(case):
    assert stats.kstest(residuals_of(fit_of(case[0], 1500, case[1])), "norm").pvalue > 0.05


@pytest.mark.parametrize(("truth", "assumed"), [("negative_binomial", "poisson"), ("beta_binomial", "binomial")])
def test_residuals_of_the_wrong_model_are_not(truth, assumed):
    table, keywords = table_of(truth, 1500)
    fit = gr.fit(table, **keywords | {"distribution": assumed}, method="ml")
    assert stats.kstest(residuals_of(fit), "norm").pvalue < 1e-6


def test_randomized_residuals_lie_within_their_rows_step_and_follow_the_seed():
    table, keywords = table_of("poisson")
    table["years"] = np.linspace(0.5, 2, len(table))
    fits = [gr.fit(table, **keywords, exposure="years", method="ml", seed=seed) for seed in (1, 1, 2)]
    first, again, other = (series(fit.report(), "Residual by Predicted", mark="points") for fit in fits)
    mean = fits[0].predict(table)["Predicted"]
    np.testing.assert_allclose(first.x, mean)
    share = stats.norm.cdf(first.y)
    assert (share >= stats.poisson.cdf(table["y"] - 1, mean)).all()
    assert (share <= stats.poisson.cdf(table["y"], mean)).all()
    assert (first.y == again.y).all()
    assert (first.y != other.y).all()


@pytest.mark.parametrize("distribution", ["normal", "poisson", "cox"])
def test_freq_equals_the_expanded_table(distribution):
    table, keywords = table_of(distribution, 200, censored=distribution == "cox")
    table["f"] = np.arange(200) % 3 + 1
    counted = gr.fit(table, **keywords, freq="f", method="ml").report()
    expanded = gr.fit(table.loc[table.index.repeat(table["f"])], **keywords, method="ml").report()
    for title in ("Residual Shape", "Risk Groups" if distribution == "cox" else "Prediction Errors"):
        np.testing.assert_allclose(counted[title], expanded[title], rtol=1e-6)
    trends = [series(report, "Residual by Predictor", mark="line").y for report in (counted, expanded)]
    np.testing.assert_allclose(*trends, atol=1e-6)


def test_weighted_least_squares_plots_weighted_residuals():
    table, keywords = table_of("normal")
    table["w"] = np.linspace(1, 9, len(table))
    fit = gr.fit(table, **keywords, weight="w", method="ml")
    expected = (table["y"] - fit.predict(table)["Predicted"]) * np.sqrt(table["w"] / 5)
    np.testing.assert_allclose(residuals_of(fit), np.sort(expected), atol=1e-10)


def test_leave_one_out_errors_are_the_press_residuals():
    fit = fit_of("normal", 110, method="lasso", validation="loo", lambdas=(0.1, 0.0))
    terms = pd.get_dummies(fit.table[["x", "z", "group"]]).to_numpy(float)
    hat, y = terms @ np.linalg.pinv(terms), fit.table["y"].to_numpy()
    points = series(fit.report(1), "Residual by Predicted", mark="points", block=1)
    np.testing.assert_allclose(points.y, (y - hat @ y) / (1 - hat.diagonal()), atol=1e-7)


def test_a_large_table_is_thinned_but_keeps_its_strays_and_its_statistics():
    table, keywords = table_of("normal", 60_000)
    table.loc[[7, 8], "y"] += [40, 20]
    fit = gr.fit(table, **keywords, method="ml")
    report, errors = fit.report(), table["y"] - fit.predict(table)["Predicted"]
    for title in ("Residual by Predicted", "Residual by Predictor", "Normal Quantile Plot"):
        points = series(report, title, mark="points")
        assert len(points.y) <= 2500
        assert all(np.isclose(points.y, stray).any() for stray in (errors[7], errors[8], errors.min()))
        assert "of 60,000 points are drawn" in report.blocks(title)[0].captions[-1]
    assert report["Prediction Errors"].loc["RMSE", "Training"] == pytest.approx(np.sqrt((errors**2).mean()))

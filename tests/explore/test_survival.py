import numpy as np
import pytest
from scipy import stats

import genreg_core as gr
from genreg_core.families.sample import Sample
from genreg_core.inference.checks.survival import kaplan_meier, turnbull
from tests.explore.simulated import fit_of, series, table_of


def sample_of(lower, upper):
    ones = np.ones(len(lower))
    return Sample(np.array(lower, float), ones, ones, upper=np.array(upper, float))


def test_kaplan_meier_matches_scipy_and_turnbull_agrees():
    random = np.random.default_rng(0)
    times, lost = random.integers(1, 30, 200), random.random(200) < 0.3
    sample = sample_of(times, np.where(lost, np.inf, times))
    reference = stats.ecdf(stats.CensoredData.right_censored(times, lost)).sf
    for curve, tolerance in ((kaplan_meier(sample), 1e-12), (turnbull(sample), 1e-6)):
        np.testing.assert_allclose(curve.survival, reference.evaluate(curve.times), atol=tolerance)


def test_turnbull_shares_out_an_interval_by_the_other_rows():
    curve = turnbull(sample_of([-np.inf, 0, 2, 0], [1, 1, 3, 3]))
    np.testing.assert_allclose([curve.times, curve.survival], [[1, 3], [1 / 3, 0]], atol=1e-6)


def test_many_intervals_recover_the_true_curve():
    random = np.random.default_rng(0)
    times, visits = random.exponential(size=20_000), random.uniform(0, 3, 20_000)
    curve = turnbull(sample_of(np.where(times > visits, visits, 0), np.where(times > visits, np.inf, visits)))
    middle = (curve.times > 0.2) & (curve.times < 2.5)
    assert np.abs(curve.survival - np.exp(-curve.times))[middle].mean() < 0.015


def test_the_fitted_curve_is_the_average_of_the_groups_rows():
    fit = fit_of("weibull", censored=True)
    solution = fit.report().solution
    scales = np.sort(np.exp(solution.predictors("Training")[0]))[:200, None]
    curve = fit.report().blocks("Survival Curves")[0].series[-1]

    def expected(times):
        return stats.weibull_min.sf(times, np.exp(-solution.theta[0]), scale=scales).mean(axis=0)

    np.testing.assert_allclose(curve.y, expected(curve.x), atol=1e-12)
    assert expected(fit.report()["Risk Groups"].loc["High risk", "Fitted Median"]) == pytest.approx(0.5, abs=1e-6)


def test_cox_without_terms_gives_the_nelson_aalen_curve():
    fit = fit_of("cox", censored=True, method="lasso", grid_points=3)
    rows, curve = fit.table.sort_values("y"), series(fit.report(0), "Survival Curves", mark="dashes")
    hazard = np.append(0, np.cumsum((1 - rows["lost"]) / np.arange(len(rows), 0, -1)))
    np.testing.assert_allclose(curve.y, np.exp(-hazard[np.searchsorted(rows["y"], curve.x, side="right")]))


def test_cox_groups_follow_the_data_wherever_a_predictor_has_its_zero():
    table, keywords = table_of("cox", 1500, censored=True)
    near, far = (
        gr.fit(table.assign(x=table["x"] + shift), **keywords, validation="kfold", grid_points=3).report(2)
        for shift in (0, 2000)
    )
    groups = near["Risk Groups"]
    np.testing.assert_allclose(groups, far["Risk Groups"], rtol=1e-5)
    assert groups["Observed Median"].iloc[:3].is_monotonic_decreasing
    np.testing.assert_allclose(groups["Fitted Median"], groups["Observed Median"], rtol=0.1)
    np.testing.assert_allclose(near["Prediction at the Settings"], 1)
    np.testing.assert_allclose(far["Prediction at the Settings"], 1)


def test_interval_censored_fits_are_checked_too():
    table, keywords = table_of("lognormal", 1500)
    table["upper"], table["y"] = np.ceil(table["y"] * 4) / 4, np.floor(table["y"] * 4) / 4
    report = gr.fit(table, **keywords, response_upper="upper", method="ml").report()
    assert "Turnbull" in report.blocks("Survival Curves")[0].captions[0]
    np.testing.assert_allclose(
        report["Risk Groups"]["Observed Median"], report["Risk Groups"]["Fitted Median"], atol=0.25
    )
    assert stats.kstest(series(report, "Normal Quantile Plot", mark="points").y, "norm").pvalue > 0.05

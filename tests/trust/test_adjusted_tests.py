import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

import genreg_core as gr
from genreg_core.inference.refitted import SlopeTests, slope_tests
from genreg_core.numerics.threads import computing
from genreg_core.studies import halves, sample_splitting
from genreg_core.studies.sample_splitting import aggregate
from tests.core.simulate import simulated

TITLE, ADJUSTED = "Selection-Adjusted Tests", "Adjusted p-value"


def one_fit(table, groups=None, **keywords):
    problem = gr.fit(table, **keywords, lambdas=[1.0]).data.problem
    with computing():
        return slope_tests(problem, np.arange(problem.n_terms), np.arange(problem.n_terms), groups)


def test_least_squares_takes_the_larger_of_the_plain_and_the_sandwich_error():
    table, keywords = simulated("normal", 60, 4)
    table["y"] *= 1 + table["x0"].abs()
    x, groups = np.column_stack([np.ones(60), table[keywords["effects"]]]), np.arange(60) // 4
    slopes, inverse = np.linalg.lstsq(x, table["y"])[0], np.linalg.inv(x.T @ x)
    residuals = table["y"].to_numpy() - x @ slopes
    plain, influences = inverse.diagonal() * (residuals @ residuals) / 55, x @ inverse * residuals[:, None]
    means = x.reshape(15, 4, 5).mean(axis=1)
    group_df = 15 - 4 * np.trace(means @ inverse @ means.T)
    by_group = (influences.reshape(15, 4, 5).sum(axis=1) ** 2).sum(axis=0) * 15 / group_df
    for given, robust, df in ((None, (influences**2).sum(axis=0), 55), (groups, by_group, group_df)):
        found, errors = one_fit(table, given, **keywords), np.sqrt(np.maximum(plain, robust))[1:]
        assert found.p_values[0] == pytest.approx(2 * stats.t.sf(np.abs(slopes[1:]) / errors, df))
        assert found.limits(0.05)[0][0] == pytest.approx(slopes[1:] - stats.t.isf(0.025, df) * errors)


def test_poisson_tests_and_limits_follow_the_profile_likelihood():
    table = pd.DataFrame({"x": [0.0] * 10 + [1.0] * 10, "y": [1, 0] * 5 + [2, 3] * 5})

    def chi_square(slope):
        share = special.expit(slope)
        return 2 * (stats.binom.logpmf(25, 30, 25 / 30) - stats.binom.logpmf(25, 30, share))

    found = one_fit(table, response="y", distribution="poisson")
    low, high = (optimize.brentq(lambda b: chi_square(b) - stats.chi2.isf(0.05, 1), np.log(5), end) for end in (0, 9))
    assert found.roots.item() ** 2 == pytest.approx(chi_square(0), rel=1e-5)
    assert np.ravel(found.limits(0.05)) == pytest.approx([low, high], rel=0.03)


def test_separation_leaves_a_test_and_a_sign():
    table = pd.DataFrame({"x": [0.0] * 20 + [1.0] * 10, "y": [0, 1] * 10 + [1] * 10})
    found = one_fit(table, response="y")
    pearson = stats.chi2_contingency([[10, 10], [0, 10]], correction=False)
    assert found.p_values.item() == pytest.approx(pearson.pvalue, rel=1e-3)
    assert np.ravel(found.limits(0.05)) == pytest.approx([0, np.inf])
    assert np.ravel(found.limits(1e-4)).tolist() == [-np.inf, np.inf]


def test_terms_that_the_rows_cannot_tell_apart_are_not_tested():
    table, keywords = simulated("normal", 60, 3)
    found = one_fit(table.assign(x2=2 * table["x0"]), **keywords)
    assert found.p_values[0, [0, 2]].tolist() == [1, 1] and found.p_values[0, 1] < 0.01


def test_the_limits_end_at_zero_at_the_level_of_the_p_value():
    ratios = np.random.default_rng(0).normal(3, 0.7, 30)
    tests, sizes = SlopeTests(ratios, np.ones(30), ratios, np.full(30, 40.0)), np.arange(30.0) % 5 + 3
    p_value, _, _ = aggregate(tests, sizes, 0.05)
    assert p_value == pytest.approx(10 * np.sort(2 * stats.t.sf(ratios, 40) * sizes)[4])
    assert aggregate(tests, sizes, p_value)[1] == pytest.approx(0, abs=1e-8)


@pytest.mark.parametrize("name", ["normal", "binomial", "poisson", "multinomial", "lognormal", "cox"])
def test_a_strong_slope_is_found_and_no_other(name, monkeypatch):
    for module in (halves, sample_splitting):
        monkeypatch.setattr(module, "PAIRS", 6)
    table, keywords = simulated(name, 160, 200 if name in ("normal", "binomial", "poisson") else 4, slopes=(2,))
    found = gr.fit(table, **keywords, grid_points=3, min_penalty_fraction=0.3).report()[TITLE]
    assert {term[-2:] for term in found.index[found[ADJUSTED] < 0.05]} == {"x0"}
    assert ((found["Adjusted Lower 95%"] > 0) | (found["Adjusted Upper 95%"] < 0)).equals(found[ADJUSTED] < 0.05)


def test_noise_that_forward_selection_calls_significant_is_not():
    table, keywords = simulated("normal", 60, 200, slopes=(0,))
    found = gr.fit(table, **keywords, method="forward", max_terms=5, validation="none").report()[TITLE]
    assert (found["Naive p-value"] < 0.05).sum() >= 3 and found[ADJUSTED].min() > 0.05


def test_repeated_measures_do_not_count_as_new_evidence():
    table, keywords = simulated("normal", 16, 6, slopes=(0,))
    table = table.assign(person=np.arange(16)).loc[np.repeat(np.arange(16), 20)]
    table["y"] += np.random.default_rng(0).normal(0, 0.1, len(table))
    blind, grouped = (
        gr.fit(table, **keywords, grid_points=5, **role).report()[TITLE] for role in ({}, {"fold_group": "person"})
    )
    assert blind[ADJUSTED].min() < 0.001 and not (grouped[ADJUSTED] < 0.05).any()

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import genreg_core as gr
from tests.selection.samples import ESTIMATES, correlated, logistic, models, predictors, rao, squared_error


def fit_all(table, response="y", **keywords):
    return gr.fit(table, response, effects=predictors(table), **keywords)


@pytest.mark.parametrize(("rows", "terms"), [(80, 7), (12, 30)])
def test_forward_adds_the_term_that_lowers_the_error_most(rows, terms):
    table = correlated(1, rows, terms)
    path = models(fit_all(table, method="forward"))
    assert len(path) == min(terms, rows - 2) + 1
    for before, after in pairwise(path):
        others = set(predictors(table)) - before
        assert after == before | {min(others, key=lambda term: squared_error(table, before | {term}))}


def test_backward_drops_the_term_that_costs_least():
    table = correlated(2)
    path = models(fit_all(table, method="backward"))
    assert [len(model) for model in path] == list(range(7, -1, -1))
    for before, after in pairwise(path):
        assert after == before - {min(before, key=lambda term: squared_error(table, before - {term}))}


def test_binomial_forward_follows_the_score_test_and_backward_the_wald_test():
    table = correlated(3, rows=150)
    for before, after in pairwise(models(fit_all(table, "event", method="forward"))):
        others = set(predictors(table)) - before
        assert after == before | {max(others, key=lambda term: rao(table, before, {term}))}
    for before, after in pairwise(models(fit_all(table, "event", method="backward"))):
        slopes, information, _ = logistic(table, before)
        wald = slopes**2 / np.linalg.inv(information).diagonal()
        assert after == before - {sorted(before)[np.argmin(wald[1:])]}


@pytest.mark.parametrize("response", ["y", "event"])
def test_pruning_drops_a_term_that_later_ones_make_needless(response):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(400, 4))).add_prefix("x")
    signal = table.x0 + table.x1
    table = table.assign(x4=signal + 0.6 * random.normal(size=400), y=signal + 0.3 * random.normal(size=400))
    table["event"] = 1 * (2 * signal > random.logistic(size=400))
    fit = fit_all(table, response, method="pruned_forward", validation="bic")
    path = models(fit)
    assert path[1] == {"x4"}
    assert path[3:5] == [{"x0", "x1", "x4"}, {"x0", "x1"}]
    assert (fit.best, len(path[-1])) == (4, 5)


def test_two_stage_tries_only_the_products_of_chosen_main_effects():
    random = np.random.default_rng(1)
    table = pd.DataFrame(random.normal(size=(200, 3)), columns=list("abc"))
    table["y"] = 2 * table.a + 2 * table.b + table.a * table.b + 0.5 * table.a * table.c + random.normal(size=200)
    effects = [*"abc", ("a", "b"), ("a", "c")]
    fit = gr.fit(table, "y", effects=effects, method="two_stage", validation="bic", center_polynomials=False)
    assert models(fit)[-1] == {"a", "b", "a*b"}
    assert "The first stage, judged by BIC, kept 'a' and 'b'." in fit.report().notes


@pytest.mark.parametrize("method", ["forward", "backward", "best_subset"])
def test_a_polynomial_too_ill_conditioned_for_a_gram_matrix(method):
    x = np.linspace(-9, -3, 80)
    table = pd.DataFrame({"x": x, "y": np.sin(2 * x) + 0.01 * np.cos(90 * x)})
    keywords = {"effects": [["x"] * power for power in range(1, 11)], "center_polynomials": False}
    full = gr.fit(table, "y", method=method, **keywords).coefficients.iloc[0 if method == "backward" else -1]
    np.testing.assert_allclose(full, np.polynomial.Polynomial.fit(x, table.y, 10).convert().coef, rtol=1e-5)


@pytest.mark.parametrize("method", ["forward", "backward"])
@pytest.mark.parametrize("response", ["y", "event"])
def test_a_copy_never_enters_and_is_named(method, response):
    table = correlated(4, terms=3)
    fit = fit_all(table.assign(x3=1e6 + 1e3 * table.x1, x4=5.0), response, method=method)
    assert set().union(*models(fit)) == {"x0", "x1", "x2"}
    assert "'x3' is a linear combination of 'x1'" in " ".join(fit.report().notes)


def test_backward_refuses_more_terms_than_rows_but_not_a_small_fold():
    with pytest.raises(gr.InputError, match="Choose Forward Selection"):
        fit_all(correlated(0, rows=12, terms=30), method="backward")
    fit = fit_all(correlated(0, rows=12, terms=9), method="backward", validation="kfold", folds=3)
    assert np.isfinite(fit.path["Criterion"]).all()


def test_each_fold_makes_its_own_steps():
    table = correlated(5).assign(fold=np.arange(80) % 4)
    errors = []
    for fold in range(4):
        own, held = fit_all(table[table.fold != fold], method="forward"), table[table.fold == fold]
        errors.append([((own.predict(held, step)["Predicted"] - held.y) ** 2).mean() for step in range(8)])
    mean = np.mean(errors, axis=0)
    curve = fit_all(table, method="forward", validation_column="fold").path["Criterion"]
    np.testing.assert_allclose(curve, np.log(2 * np.pi * mean.min()) / 2 + mean / (2 * mean.min()))


def test_forward_stops_at_complete_separation_without_tests():
    table = correlated(6)
    fit = fit_all(table.assign(event=1 * (table.x2 > 3)), "event", method="forward")
    assert models(fit) == [set(), {"x2"}]
    assert np.isnan(fit.report()[ESTIMATES].loc["x2", "Wald ChiSquare"])
    assert "fits every row perfectly" in " ".join(fit.report().notes)


@pytest.mark.parametrize("method", ["backward", "stepwise"])
def test_a_separating_term_is_not_dropped_for_its_vanishing_wald_test(method):
    table = correlated(7, rows=200, terms=3).assign(x3=1.0 * (np.arange(200) < 60))
    table.loc[:59, "event"] = 0
    fit = fit_all(table, "event", method=method, validation="bic")
    assert "x3" in models(fit)[fit.best]


@pytest.mark.parametrize("method", ["forward", "pruned_forward", "two_stage", "best_subset"])
def test_max_terms_counts_forced_terms(method):
    path = models(fit_all(correlated(8), method=method, max_terms=3, force=["x6"]))
    assert max(map(len, path)) == 3


def test_a_sparse_design_with_dependent_levels():
    random = np.random.default_rng(2)
    codes = random.integers(120, size=20_000)
    table = pd.DataFrame({"x0": codes.astype(str), "x1": (codes // 40).astype(str)})
    table["y"] = codes // 40 + random.normal(size=20_000)
    fit = fit_all(table, method="forward", categorical=["x0", "x1"])
    assert models(fit)[2] == {"x1[0-2]", "x1[1-2]"}
    assert len(fit.path) == 120
    means = table.groupby("x0").y.transform("mean")
    np.testing.assert_allclose(fit.predict(table, 119)["Predicted"], means, atol=1e-9)

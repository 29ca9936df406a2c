from itertools import combinations

import numpy as np
import pytest

import genreg_core as gr
from genreg_core.methods.steps import best_subset
from tests.selection.samples import correlated, logistic, models, predictors, squared_error


def assert_exact(fit, loss, subsets):
    for model in models(fit):
        least = min(loss(set(subset)) for subset in subsets(len(model)))
        assert loss(model) == pytest.approx(least, rel=1e-9)


@pytest.mark.parametrize("seed", range(6))
def test_normal_matches_brute_force(seed):
    table = correlated(seed, rows=40, terms=8)
    names, intercept = predictors(table), seed % 2 == 0
    fit = gr.fit(table, "y", effects=names, method="best_subset", intercept=intercept)
    assert list(fit.path["Nonzero Terms"]) == list(range(9))
    assert_exact(fit, lambda model: squared_error(table, model, intercept=intercept), lambda k: combinations(names, k))


def test_it_beats_forward_selection_somewhere():
    table = correlated(3, rows=40, terms=8)
    exact, greedy = (gr.fit(table, "y", effects=predictors(table), method=m) for m in ("best_subset", "forward"))
    assert (exact.path["Criterion"] < greedy.path["Criterion"] - 0.01).any()


@pytest.mark.parametrize(("seed", "largest"), [(0, None), (1, None), (2, 2), (3, 3)])
def test_binomial_matches_brute_force(seed, largest):
    table = correlated(seed, rows=120, terms=6)
    names = predictors(table)
    fit = gr.fit(table, "event", effects=names, method="best_subset", max_terms=largest)
    assert len(fit.path) == (largest or 6) + 1
    assert_exact(fit, lambda model: logistic(table, model)[2], lambda k: combinations(names, k))


@pytest.mark.parametrize("seed", range(3))
def test_forced_dependent_and_constant_terms(seed):
    table = correlated(seed, terms=5)
    table = table.assign(x5=table.x0 - table.x1, x6=2 * table.x2, x7=1.0)
    names = predictors(table)
    fit = gr.fit(table, "y", effects=names, method="best_subset", force=["x3"])
    assert list(fit.path["Nonzero Terms"]) == [1, 2, 3, 4, 5]
    assert_exact(fit, lambda m: squared_error(table, m), lambda k: (s for s in combinations(names, k) if "x3" in s))


def test_more_terms_than_rows():
    table = correlated(4, rows=10, terms=14)
    names = predictors(table)
    fit = gr.fit(table, "y", effects=names, method="best_subset", max_terms=3)
    assert len(fit.path) == 4
    assert_exact(fit, lambda model: squared_error(table, model), lambda k: combinations(names, k))


@pytest.mark.parametrize("response", ["y", "event"])
def test_heredity_is_exact_among_the_models_that_it_allows(response):
    table = correlated(5, rows=150, terms=3)
    products = [("x0", "x1"), ("x1", "x2"), ("x0", "x0")]
    keywords = {"effects": [*predictors(table), *products], "center_polynomials": False, "heredity": True}
    fit = gr.fit(table, response, method="best_subset", **keywords)
    table = table.assign(**{f"{a}*{b}": table[a] * table[b] for a, b in products})

    def allowed(size):
        subsets = combinations(fit.design.term_labels, size)
        return [subset for subset in subsets if all(set(term.split("*")) <= set(subset) for term in subset)]

    assert_exact(fit, lambda m: squared_error(table, m) if response == "y" else logistic(table, m)[2], allowed)


@pytest.mark.parametrize(("response", "terms"), [("y", 150), ("event", 40)])
def test_a_hopeless_search_is_refused_before_it_starts(response, terms):
    table, stages = correlated(0, rows=200, terms=terms), []
    with pytest.raises(gr.InputError, match=r"Set max_terms to \d+ or less") as refusal:
        gr.fit(table, response, effects=predictors(table), method="best_subset", progress=lambda _, s: stages.append(s))
    assert refusal.value.field == "max_terms"
    assert stages == ["Preparing the data"]


@pytest.mark.parametrize("response", ["y", "event"])
def test_a_search_that_runs_out_of_work_is_refused(monkeypatch, response):
    monkeypatch.setattr(best_subset, "SQUARES_WORK", 1000)
    monkeypatch.setattr(best_subset, "SLICES", 2)
    monkeypatch.setattr(best_subset, "LIKELIHOOD_FITS", 5)
    table = correlated(0, rows=200, terms=12)
    with pytest.raises(gr.InputError, match="would take too long"):
        gr.fit(table, response, effects=predictors(table), method="best_subset")


def test_the_path_ends_at_the_smallest_perfect_fit():
    table = correlated(1, terms=6)
    table["x5"] = table.x0 + table.x1 + 0.05 * np.sin(np.arange(len(table)))
    table["y"] = table.x0 + table.x1
    fit = gr.fit(table, "y", effects=predictors(table), method="best_subset")
    assert models(fit)[-1] == {"x0", "x1"}
    assert "fits every row perfectly" in " ".join(fit.report().notes)

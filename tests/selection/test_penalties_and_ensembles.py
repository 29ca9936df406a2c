from itertools import combinations

import numpy as np
import pytest

import genreg_core as gr
from genreg_core.methods.svem import opposed_weights
from tests.selection.samples import ESTIMATES, correlated, models, predictors


@pytest.mark.parametrize("adaptive", [False, True])
@pytest.mark.parametrize("response", ["y", "event"])
def test_double_lasso_is_a_lasso_on_the_first_ones_choice(response, adaptive):
    table = correlated(1, rows=150, terms=10)
    keywords = {"adaptive": adaptive, "validation": "bic", "grid_points": 30}
    first = gr.fit(table, response, effects=predictors(table), **keywords)
    kept = sorted(models(first)[first.best])
    assert 0 < len(kept) < 10
    second = gr.fit(table, response, effects=kept, **keywords).coefficients
    double = gr.fit(table, response, effects=predictors(table), method="double_lasso", **keywords).coefficients
    np.testing.assert_allclose(double[second.columns], second, atol=1e-5)
    assert not double.drop(columns=second.columns).to_numpy().any()


def test_each_fold_makes_its_own_first_stage():
    table = correlated(2, rows=60, terms=25).assign(fold=np.arange(60) % 4)
    names = predictors(table)
    fit = gr.fit(table, "y", effects=names, method="double_lasso", validation_column="fold", grid_points=20)
    errors, choices = [], set()
    for fold in range(4):
        training, held = table[table.fold != fold], table[table.fold == fold]
        first = gr.fit(training, "y", effects=names, grid_points=20)
        choices.add(kept := tuple(sorted(models(first)[first.best])))
        second = gr.fit(training, "y", effects=kept, lambdas=list(fit.path["Lambda"]))
        errors.append([((second.predict(held, i)["Predicted"] - held.y) ** 2).mean() for i in range(20)])
    mean = np.mean(errors, axis=0)
    assert len(choices) > 1
    np.testing.assert_allclose(fit.path["Criterion"], np.log(2 * np.pi * mean.min()) / 2 + mean / (2 * mean.min()))


def test_double_lasso_when_the_first_stage_keeps_nothing():
    table = correlated(0, terms=3).assign(y=np.random.default_rng(5).normal(size=80))
    fit = gr.fit(table, "y", effects=predictors(table), method="double_lasso", validation="bic")
    assert fit.coefficients.to_numpy().tolist() == [[pytest.approx(table.y.mean()), 0, 0, 0]]


@pytest.mark.parametrize("adaptive", [False, True])
def test_eric_follows_its_formula_in_any_units(adaptive):
    table = correlated(3, rows=120)
    keywords = {"effects": predictors(table), "validation": "eric", "adaptive": adaptive}
    fit, rescaled = gr.fit(table, "y", **keywords), gr.fit(table.assign(y=1000 * table.y), "y", **keywords)
    variance = ((fit.predict(table, 100)["Predicted"] - table.y) ** 2).mean()
    row = fit.path.loc[100]
    charge = np.log((variance if adaptive else np.sqrt(variance)) / row["Lambda"])
    assert row["Criterion"] == pytest.approx(120 * (np.log(2 * np.pi * variance) + 1) + row["Nonzero Terms"] * charge)
    np.testing.assert_allclose(rescaled.path["Criterion"], fit.path["Criterion"] + 240 * np.log(1000))
    assert rescaled.best == fit.best < 149


def test_eric_needs_a_penalty():
    with pytest.raises(gr.InputError, match="ERIC judges penalties"):
        gr.fit(correlated(0), "y", method="forward", validation="eric")


@pytest.mark.parametrize(("method", "member"), [("svem_forward", {"method": "forward"}), ("svem_lasso", {})])
def test_an_ensemble_averages_the_members_that_opposed_weights_choose(method, member):
    table = correlated(4, rows=20, terms=5)
    names, generator, members = predictors(table), np.random.default_rng(7), []
    for _ in range(6):
        training, validation = opposed_weights(np.ones(20), generator)
        np.testing.assert_allclose(np.exp(-training) + np.exp(-validation), 1)
        path = gr.fit(table.assign(w=training), "y", effects=names, weight="w", grid_points=50, **member).coefficients
        residuals = table.y.to_numpy() - path["Intercept"].to_numpy()[:, None] - (path[names] @ table[names].T)
        members.append(path.iloc[np.argmin(residuals**2 @ validation)])
    found = gr.fit(table, "y", effects=names, method=method, ensemble_size=6, seed=7).report()["Ensemble Estimates"]
    np.testing.assert_allclose(found["Estimate"], np.mean(members, axis=0), atol=1e-8)
    np.testing.assert_allclose(found["Std Dev"], np.std(members, axis=0, ddof=1), atol=1e-8)
    np.testing.assert_allclose(found["97.5% Quantile"], np.quantile(members, 0.975, axis=0), atol=1e-8)
    np.testing.assert_allclose(found["Share Nonzero"][1:], np.mean(np.array(members) != 0, axis=0)[1:])


def test_an_ensemble_on_more_terms_than_rows_prints_no_tests():
    table = correlated(5, rows=12, terms=20)
    fit = gr.fit(table, "y", effects=predictors(table), method="svem_forward", ensemble_size=20)
    assert fit.report()[ESTIMATES]["Std Error"].isna().all()
    assert fit.report()["Effect Tests"]["Prob > ChiSquare"].isna().all()
    assert np.isfinite(fit.predict(table, intervals=True).select_dtypes("number").to_numpy()).all()


@pytest.mark.parametrize(("response", "rows", "columns"), [("y", 100, 4), ("y", 20, 12), ("event", 150, 4)])
def test_a_hereditary_lasso_spares_the_parents_and_is_a_lasso_elsewhere(response, rows, columns):
    table = correlated(6, rows, columns)
    names = predictors(table)
    table[names] -= table[names].mean()
    table["y"] += table.x0 * table.x1
    table["event"] = 1 * (table.y > np.random.default_rng(0).logistic(size=rows))
    effects = [*names, *combinations(names, 2)]
    fit = gr.fit(table, response, effects=effects, heredity=True, center_polynomials=False, grid_points=25)
    x = table[names].assign(**{f"{a}*{b}": table[a] * table[b] for a, b in combinations(names, 2)})
    x, path = (x - x.mean()) / x.std(ddof=0), models(fit)
    assert path[0] == set() != path[1]
    assert any("*" in term for term in path[-2])
    for solution in range(1, 24):
        level, model = fit.path.loc[solution, "Lambda"], path[solution]
        pulls = (x.T @ (table[response] - fit.predict(table, solution)["Predicted"]) / rows).abs() / level
        parents = {column for term in model if "*" in term for column in term.split("*")}
        candidates = [term for term in x if "*" not in term or set(term.split("*")) <= path[solution - 1]]
        assert model <= set(candidates)
        assert (pulls[list(parents)] < 1e-3).all()
        assert (pulls[candidates] < 1 + 1e-3).all()
        assert np.allclose(pulls[[term for term in model if "*" in term]], 1, atol=1e-3)

import numpy as np
import pandas as pd
import pytest
from scipy import linalg, optimize

import genreg_core as gr
from tests.convex.tables import mixed_table, polynomial_table, wide_table

SEEDS = range(15)


def awkward_fit(seed):
    """Tall, square or wide; correlated, two-level or orthogonal; with some mix of duplicates and roles."""
    random = np.random.default_rng(seed)
    n_rows, n_terms = [(50, 8), (16, 15), (20, 90), (80, 30), (12, 20)][seed % 5]
    x = random.normal(size=(n_rows, n_terms)) + 2 * random.normal(size=(n_rows, 1))
    if seed % 3 == 1:
        x = 1.0 * linalg.hadamard(16)[:, 1:] if n_rows == 16 else np.sign(x - x.mean(axis=1, keepdims=True))
    y = x[:, :3] @ [2, -2, 1] + random.normal(size=n_rows)
    if random.random() < 0.4:
        x[:, -1], x[:, -2] = x[:, 0], 7.0
    table = pd.DataFrame(x).add_prefix("x").assign(y=y.round(), w=random.integers(1, 4, n_rows))
    roles = {"force": ["x1", "x4"], "weight": "w", "intercept": False}
    chosen = {role: value for role, value in roles.items() if random.random() < 0.3}
    effects = list(table.columns[:n_terms])
    return gr.fit(table, "y", effects=effects, distribution="normal", method="dantzig", grid_points=8, **chosen)


@pytest.mark.parametrize("seed", SEEDS)
def test_each_solution_solves_the_linear_program(seed):
    fit = awkward_fit(seed)
    problem, path = fit.data.problem, fit.solutions.over(np.arange(fit.design.n_terms))
    terms, share = problem.terms.dense(), problem.sample.mass / problem.sample.count
    gram, products = (terms.T * share) @ terms, (share * problem.target) @ terms
    penalized = np.append(0, ~problem.forced)
    assert len(path) == 8
    for level, x in zip(path.lambdas, problem.scaling.to_scaled(path.coefficients[:, 0]), strict=True):
        direct = optimize.linprog(
            np.tile(penalized, 2),
            np.block([[gram, -gram], [-gram, gram]]),
            np.concatenate([level * penalized + products, level * penalized - products]),
        )
        assert penalized @ np.abs(x) == pytest.approx(direct.fun, rel=1e-7, abs=1e-9)
        assert (np.abs(products - gram @ x) - level * penalized).max() < 1e-9 * path.lambdas[0]


def test_it_shares_the_lassos_grid_and_ends_at_least_squares():
    keywords = {"effects": ["site", "shift", "x", "z"], "force": ["z"], "grid_points": 10}
    dantzig, lasso = (gr.fit(mixed_table(), "y", method=name, **keywords) for name in ("dantzig", "lasso"))
    assert dantzig.path["Lambda"].tolist() == pytest.approx(lasso.path["Lambda"].tolist())
    assert dantzig.coefficients.iloc[[0, -1]].to_numpy() == pytest.approx(lasso.coefficients.iloc[[0, -1]].to_numpy())


def test_of_two_identical_terms_the_earlier_enters():
    table = wide_table(30, 6).assign(again=lambda table: -3 * table.x0)
    slopes = gr.fit(table, "y", method="dantzig", validation="kfold", grid_points=10).coefficients
    assert slopes["x0"].any()
    assert not slopes["again"].any()


def test_wide_data_with_folds_yield_the_same_useful_model_in_any_units():
    table, fresh = wide_table(), wide_table(300, seed=1)
    one, other = (
        gr.fit(each, "y", method="dantzig", validation="kfold", grid_points=20)
        for each in (table, table.assign(y=table.y * 1e-8, x1=table.x1 * 1e6 + 1e9))
    )
    assert (fresh.y - one.predict(fresh)["Predicted"]).var() < 0.2 * fresh.y.var()
    assert other.best == one.best
    assert other.path["Magnitude"].to_numpy() * 1e8 == pytest.approx(one.path["Magnitude"].to_numpy(), rel=1e-6)
    assert np.isfinite(one.report()["Parameter Estimates for Original Predictors"].loc["x0", "Std Error"])


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"response": "count", "distribution": "poisson"}, "Normal response only"),
        ({"response": "y", "distribution": "normal", "censor": "event"}, "censored"),
    ],
)
def test_other_responses_are_refused(keywords, message):
    with pytest.raises(gr.InputError, match=message):
        gr.fit(mixed_table(), effects=["x"], method="dantzig", **keywords)


def test_too_many_terms_are_refused_with_a_remedy():
    with pytest.raises(gr.InputError, match=r"at most 5,000 terms.*Lasso") as refusal:
        gr.fit(wide_table(10, 5001), "y", method="dantzig")
    assert refusal.value.field == "method"


def test_nearly_dependent_terms_give_sound_solutions_as_far_as_the_path_goes():
    fit = gr.fit(polynomial_table(), "y", method="dantzig", grid_scale="log", min_penalty_fraction=1e-8)
    assert len(fit.path) > 110
    assert (np.diff(fit.path["Magnitude"]) > 0).all()
    assert len(fit.path) == 150 or any("path ends" in note for note in fit.report().notes)

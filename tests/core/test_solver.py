"""Optimality of the path solver on seeded random problems."""

import numpy as np
import pandas as pd
import pytest

import genreg_core as gr
from genreg_core.design import design
from tests.core.optimality import worst_violation
from tests.core.simulate import draw, simulated


def spectra(name, n_rows, n_terms, seed):
    generator = np.random.default_rng(seed)
    x = generator.normal(size=(n_rows, n_terms))
    for column in range(1, n_terms):
        x[:, column] = 0.995 * x[:, column - 1] + 0.1 * x[:, column]
    table = pd.DataFrame(x).add_prefix("x")
    return table.join(pd.Series(draw(name, x[:, 3] - x[:, n_terms // 2], generator), name="y"))


def with_duplicates(name, seed):
    table = simulated(name, 80, 12, seed=seed)[0]
    return table.assign(copy=table["x0"], blend=table["x1"] - 2 * table["x2"], constant=3.3)


SHAPES = {
    "tall": lambda name, seed: simulated(name, 9000, 25, seed=seed)[0],
    "square": lambda name, seed: simulated(name, 70, 68, seed=seed)[0],
    "wide": lambda name, seed: simulated(name, 40, 700, seed=seed, correlation=0.6)[0],
    "collinear": lambda name, seed: spectra(name, 90, 150, seed),
    "dependent": with_duplicates,
}
PENALTIES = {"lasso": 1.0, "elastic_net": 0.3, "ridge": 0.0}


@pytest.mark.parametrize("name", ["normal", "binomial", "poisson"])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("method", PENALTIES)
def test_every_solution_is_optimal(name, shape, method):
    seed = len(name + shape + method)
    options = {"intercept": seed % 3 > 0, "force": ["x5"] * (seed % 2), "elastic_net_alpha": 0.3, "grid_points": 50}
    fit = gr.fit(SHAPES[shape](name, seed), "y", distribution=name, method=method, validation="none", **options)
    assert len(fit.path) == 50
    assert worst_violation(fit, PENALTIES[method]) < (1e-9 if name == "normal" else 1e-6)


def test_the_first_solution_is_empty_and_the_second_is_not():
    table, keywords = simulated("poisson")
    assert gr.fit(table, **keywords).path["Nonzero Terms"].tolist()[:2] == [0, 1]


def test_of_two_identical_columns_the_lasso_takes_the_first():
    fit = gr.fit(with_duplicates("normal", 1), "y")
    assert (fit.coefficients["copy"] == 0).all()
    assert fit.path["Lambda"].iloc[-1] == pytest.approx(1e-4 * fit.path["Lambda"][0])


@pytest.mark.parametrize("name", ["normal", "poisson", "multinomial", "cox"])
def test_a_sparse_design_gives_the_dense_fit(name, monkeypatch):
    table, keywords = simulated(name, 1500, 2)
    generator = np.random.default_rng(0)
    table = table.assign(x1=table["x1"] + 1e6, a=generator.integers(25, size=1500), b=generator.integers(3, size=1500))
    keywords |= {"effects": ["x0", "x1", "a", "b", ["a", "x0"]], "categorical": ["a", "b"], "grid_points": 8}
    dense = gr.fit(table, **keywords, validation="kfold")
    monkeypatch.setattr(design, "SPARSE_FROM_CELLS", 0)
    sparse = gr.fit(table, **keywords, validation="kfold")
    assert sparse.data.problem.matrix.size < dense.data.problem.matrix.size / 8
    pd.testing.assert_frame_equal(sparse.path, dense.path, rtol=1e-4)
    pd.testing.assert_frame_equal(
        sparse.report(6)["Effect Tests"], dense.report(6)["Effect Tests"], rtol=2e-3, atol=1e-4
    )


def test_progress_rises_and_can_cancel():
    table, keywords = simulated("binomial")
    seen = []
    gr.fit(table, **keywords, validation="kfold", progress=lambda fraction, stage: seen.append(fraction))
    assert len(seen) > 10
    assert seen == sorted(seen)

    def cancel(fraction, stage):
        if fraction > 0.3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        gr.fit(table, **keywords, validation="loo", progress=cancel)


@pytest.mark.parametrize("name", ["normal", "binomial", "gamma", "cox"])
def test_a_table_too_large_to_copy_gives_the_same_fit(name, monkeypatch):
    table, keywords = simulated(name, 2500, 8)
    keywords |= {"validation": "kfold", "folds": 3, "grid_points": 6, "force": ["x4"]}
    copied = gr.fit(table, **keywords)
    expected = copied.report(3)["Effect Tests"]
    monkeypatch.setattr("genreg_core.numerics.matrix.TOO_LARGE_TO_COPY", 0)
    monkeypatch.setattr("genreg_core.inference.covariance.TOO_LARGE_TO_COPY", 0)
    for module in ("numerics.matrix", "solvers.terms"):
        monkeypatch.setattr(f"genreg_core.{module}.CACHED_CELLS", 2000)
    monkeypatch.setattr("genreg_core.solvers.loss.WORTH_A_ROUGH_COPY", 0)
    gathered = gr.fit(table, **keywords)
    pd.testing.assert_frame_equal(gathered.path, copied.path, rtol=1e-5)
    pd.testing.assert_frame_equal(gathered.report(3)["Effect Tests"], expected, rtol=1e-4)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("method", PENALTIES)
def test_a_coarse_grid_that_overshoots_still_gives_optimal_solutions(method, seed):
    table, keywords = simulated("poisson", 30, 43, (1.2, -1), seed=seed)
    fit = gr.fit(table, **keywords, method=method, elastic_net_alpha=0.3, grid_points=4 + 3 * seed, validation="none")
    assert len(fit.path) == 4 + 3 * seed
    assert worst_violation(fit, PENALTIES[method]) < 1e-6

import numpy as np
import pytest

from genreg_core.methods.likelihood import fit_unpenalized
from genreg_core.numerics.threads import computing
from genreg_core.progress import silent
from genreg_core.solvers.penalty import ElasticNet
from genreg_core.solvers.quantile import QuantileTracer, minimize_check_loss
from tests.convex.quantile_programs import (
    awkward_problem,
    dual_misfit,
    least_objective,
    mean_check_loss,
    quantile_problem,
)

SEEDS = range(24)


@pytest.fixture(autouse=True)
def numerical_setting():
    with computing():
        yield


def path_of(problem, alpha, weights, fractions):
    """Lambdas, the penalty's two vectors, and the scaled solutions over every term."""
    tracer = QuantileTracer(problem)
    weights = (weights * ~problem.forced)[None]
    penalty = ElasticNet(tracer.layout, alpha * weights, (1 - alpha) * weights / problem.response_scale)
    lambdas = (tracer.largest_lambda(penalty) or 1.0) * np.array(fractions)
    trace = tracer.trace(penalty, lambdas, silent)
    solutions = np.zeros((len(lambdas), tracer.layout.size))
    solutions[:, [0, *(1 + trace.terms)]] = trace.coefficients[:, 0]
    return lambdas, tracer.layout.spread(penalty.l1), tracer.layout.spread(penalty.l2), solutions


def residuals_of(problem, coefficients):
    return problem.target - coefficients[0] - problem.matrix.dense() @ coefficients[1:]


@pytest.mark.parametrize("seed", SEEDS)
def test_unpenalized_fit_is_a_best_vertex(seed):
    problem = awkward_problem(seed)
    fitted = fit_unpenalized(problem)
    residuals = residuals_of(problem, fitted.path.over(np.arange(problem.n_terms)).coefficients[0, 0])
    best = least_objective(problem, np.zeros(1 + problem.n_terms))
    assert mean_check_loss(problem, residuals) == pytest.approx(best, rel=1e-9, abs=1e-11)
    assert (np.abs(residuals) < 1e-9).sum() >= len(fitted.rank.kept) + problem.intercept


@pytest.mark.parametrize("seed", SEEDS)
def test_lasso_path_reaches_the_linear_programs_minimum(seed):
    problem = awkward_problem(seed)
    weights = np.random.default_rng(seed).uniform(0.3, 3, problem.n_terms) ** (seed % 2)
    lambdas, l1, _, solutions = path_of(problem, 1.0, weights, [1, 0.999, 0.4, 0.05, 1e-4, 0])
    for level, x in zip(lambdas, solutions, strict=True):
        objective = mean_check_loss(problem, problem.target - problem.terms.times(x)) + level * l1 @ np.abs(x)
        assert objective == pytest.approx(least_objective(problem, level * l1), rel=1e-8, abs=1e-10)
        assert not ((x != 0) & (np.abs(x) < 1e-11))[1:].any()
    entered = (solutions * l1).any(axis=1)
    assert not entered[0]
    assert entered[1] == entered[-2]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_ridge_part_meets_the_optimality_conditions(seed):
    problem = awkward_problem(seed)
    alpha = [0.99, 0.5, 0.0, 0.1][seed // 6 % 4]
    lambdas, l1, l2, solutions = path_of(problem, alpha, np.ones(problem.n_terms), [1, 0.7, 0.2, 0.01, 1e-4, 0])
    for level, x in zip(lambdas, solutions, strict=True):
        assert dual_misfit(problem, x, level * l1, level * l2) < 1e-8


@pytest.mark.parametrize("tied", [False, True])
def test_many_rows_with_rare_levels_and_outliers(tied):
    random = np.random.default_rng(3)
    x = np.column_stack([random.normal(size=(6000, 4)).round(1), np.arange(6000) < 3, np.arange(6000) % 500 == 7])
    y = x @ [3, 0, -1, 0, 40, -9] + random.standard_cauchy(6000) * (1 + np.abs(x[:, 0]))
    problem = quantile_problem(x, (y / 5).round() if tied else y, 0.8)
    zeros = np.zeros(7)
    assert dual_misfit(problem, problem.scaling.to_scaled(minimize_check_loss(problem)), zeros, zeros) < 1e-8
    lambdas, l1, l2, solutions = path_of(problem, 0.9, np.ones(6), np.linspace(1, 0.01, 8) ** 2)
    for level, solution in zip(lambdas, solutions, strict=True):
        assert dual_misfit(problem, solution, level * l1, level * l2) < 1e-8


@pytest.mark.parametrize("quantile", [0.1, 0.5, 0.75, 0.999])
def test_without_terms_it_is_the_sample_quantile(quantile):
    y = np.random.default_rng(0).normal(size=40)
    problem = quantile_problem(np.empty((40, 0)), y, quantile)
    assert minimize_check_loss(problem) == pytest.approx([np.quantile(y, quantile, method="inverted_cdf")], abs=1e-14)
    assert minimize_check_loss(quantile_problem(np.empty((40, 0)), y, quantile, intercept=False)) == [0]


def test_noise_far_below_the_signal_is_still_resolved():
    random = np.random.default_rng(5)
    x, noise = random.normal(size=(300, 3)), random.normal(size=300)
    alone = minimize_check_loss(quantile_problem(x, noise))
    with_signal = minimize_check_loss(quantile_problem(x, noise + 1e8 * x.sum(axis=1)))
    assert with_signal - [0, 1e8, 1e8, 1e8] == pytest.approx(alone, abs=1e-6)


def test_the_size_of_an_outlier_changes_nothing():
    random = np.random.default_rng(6)
    x, y = random.normal(size=(80, 3)), random.normal(size=80)
    fits = [minimize_check_loss(quantile_problem(x, np.append(size, y[1:]))) for size in (100, 1e15)]
    assert fits[0] == pytest.approx(fits[1], abs=1e-12)


def test_equally_good_fits_are_told_apart_whatever_the_units_order_and_freq():
    random = np.random.default_rng(7)
    x, y = np.tile(np.eye(4)[:, :3], (6, 1)), random.normal(size=24)
    freq, order = np.repeat([1, 3, 2, 2, 1, 3], 4), random.permutation(48)
    counted = minimize_check_loss(quantile_problem(x, y, freq=1.0 * freq))
    expanded = quantile_problem(1e6 * np.repeat(x, freq, axis=0)[order], 1e-5 * np.repeat(y, freq)[order])
    assert minimize_check_loss(expanded) * [1e5, 1e11, 1e11, 1e11] == pytest.approx(counted, abs=1e-12)

"""Random quantile problems, and their answers from a general linear-programming solver."""

import numpy as np
from scipy import optimize, sparse

from genreg_core.families import FAMILIES
from genreg_core.families.base import Shape
from genreg_core.families.sample import Sample
from genreg_core.numerics.matrix import Dense
from genreg_core.solvers.problem import Problem


def quantile_problem(x, y, quantile=0.5, *, freq=None, weight=None, offset=None, intercept=True, forced=()):
    ones = np.ones(len(y))
    sample = Sample(y, ones if freq is None else freq, ones if weight is None else weight, offset)
    family = FAMILIES["quantile"](Shape(quantile=quantile))
    return Problem(lambda: Dense(x), family, sample, intercept, np.isin(np.arange(x.shape[1]), forced))


def awkward_problem(seed):
    """Tall or wide, with some mix of ties, repeated rows, dependent terms, outliers and roles."""
    random = np.random.default_rng(seed)
    n_rows, n_terms = [(12, 3), (40, 6), (150, 12), (25, 160), (900, 5), (30, 30)][seed % 6]
    x = random.normal(size=(n_rows, n_terms)) + random.normal(size=(n_rows, 1))
    y = x[:, :3] @ [2, -1, 0.5] + random.standard_t(2, n_rows)
    if random.random() < 0.5:
        x = np.round(x) if random.random() < 0.5 else 1.0 * (x > 0.5)
    if random.random() < 0.5:
        y = np.round(y / 2) if random.random() < 0.5 else np.round(np.maximum(y, 0))
    if random.random() < 0.3:
        x[-4:], y[-4:] = x[:4], y[:4]
    if random.random() < 0.3:
        x[:, -1] = x[:, 0] if random.random() < 0.5 else 3.0
    return quantile_problem(
        x,
        y,
        random.choice([0.5, 0.5, 0.25, 0.9, 0.02]),
        freq=random.integers(1, 4, n_rows) * 1.0 if random.random() < 0.3 else None,
        weight=random.uniform(0.1, 2, n_rows) if random.random() < 0.3 else None,
        offset=random.integers(0, 3, n_rows) * 1.0 if random.random() < 0.2 else None,
        intercept=random.random() < 0.8,
        forced=(1,) if random.random() < 0.3 else (),
    )


def mean_check_loss(problem, residuals):
    return problem.sample.mean(residuals * (problem.family.shape.quantile - (residuals < 0)))


def least_objective(problem, l1):
    """The minimum of the mean check loss plus l1'|c|, over the intercept and the scaled slopes."""
    terms, quantile = problem.terms.dense(), problem.family.shape.quantile
    share, identity = problem.sample.mass / problem.sample.mass.sum(), sparse.eye_array(len(terms))
    costs = np.concatenate([l1, l1, share * quantile, share * (1 - quantile)])
    equations = sparse.hstack([sparse.csr_array(np.hstack([terms, -terms])), identity, -identity])
    result = optimize.linprog(costs * 1e4, A_eq=equations, b_eq=problem.target)
    assert result.success
    return result.fun / 1e4


def dual_misfit(problem, x, l1, l2):
    """How far the best choice of subgradients is from balancing, at scaled coefficients x."""
    terms, quantile = problem.terms.dense(), problem.family.shape.quantile
    share, residuals = problem.sample.mass / problem.sample.mass.sum(), problem.target - terms @ x
    on_surface = np.abs(residuals) < 1e-9
    gradient = l2 * x + l1 * np.sign(x) - (share * (quantile - (residuals < 0)) * ~on_surface) @ terms
    slack, duals, column = l1 * (x == 0), terms[on_surface].T, np.ones((len(x), 1))
    result = optimize.linprog(
        np.append(np.zeros(on_surface.sum()), 1),
        np.block([[duals, -column], [-duals, -column]]),
        1e4 * np.concatenate([slack + gradient, slack - gradient]),
        bounds=[(1e4 * (quantile - 1) * one, 1e4 * quantile * one) for one in share[on_surface]] + [(0, None)],
    )
    assert result.success
    return result.fun / 1e4

"""Least-squares paths without one row, straight from the moments of all the rows."""

import numpy as np

from genreg_core.arrays import Floats
from genreg_core.solvers.active_set import ActiveSet
from genreg_core.solvers.moments import Moments
from genreg_core.solvers.problem import Problem
from genreg_core.solvers.terms import Scaling

TOLERANCE = 1e-11


def predict_left_out(problem: Problem, row: int, alpha: float, lambdas: Floats) -> Floats | None:
    """The row's prediction at each lambda of an elastic net fitted without one copy of it.

    It skips the bookkeeping of a whole fit, which would cost more than the solving. None if the row holds nearly all
    of a column's spread, so that the fold must be fitted from its own rows.
    """
    values, sample = problem.matrix.rows(slice(row, row + 1)).dense()[0], problem.sample
    alone = Moments(np.concatenate([problem.target[row : row + 1], values]), np.zeros(()))
    rest = problem.moments.without(alone, sample.weight[row] / (sample.freq @ sample.weight))
    if rest is None:
        return None
    variance = rest.covariance.diagonal()
    scaling = Scaling.of(rest.mean[1:], variance[1:], centred=problem.intercept, intercept=problem.intercept)
    gram, products = rest.normal_equations(scaling)
    weights = np.concatenate([[0.0], ~problem.forced])
    solver = ActiveSet(gram, alpha * weights, (1 - alpha) / np.sqrt(variance[0]) * weights, weights < 0)
    tolerance = np.full(len(gram), TOLERANCE * np.abs(products[1:]).max())
    solutions = solver.solve(products[None], lambdas, 0 * products[None], tolerance)
    predictions = solutions[:, 0] + solutions[:, 1:] @ ((values - scaling.centre) * scaling.inverse_scale)
    return predictions if np.isfinite(predictions).all() else None

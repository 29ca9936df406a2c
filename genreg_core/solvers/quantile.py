"""Quantile regression: the unpenalized fit, and the path of an elastic net."""

from functools import partial

import numpy as np
from scipy import linalg

from genreg_core.arrays import Bools, Floats
from genreg_core.errors import InputError
from genreg_core.progress import Progress
from genreg_core.solvers.basis import conditioned_basis, rank_of
from genreg_core.solvers.check_loss import ZERO, CheckLoss
from genreg_core.solvers.penalty import ElasticNet, Penalty
from genreg_core.solvers.problem import Problem
from genreg_core.solvers.terms import Layout, ScaledTerms
from genreg_core.solvers.tracing import Trace

APPROACH_STEPS = 8
FEW_ROWS = 1000
BARRED = 1e30
SMALLEST_ENTRY = 1e-6


def _weighted_quantile(values: Floats, weights: Floats, share: float) -> float:
    order = np.argsort(values)
    totals = np.cumsum(weights[order])
    return float(values[order[min(np.searchsorted(totals, share * totals[-1]), len(order) - 1)]])


class _Response:
    """The response in units of its typical distance from the median, which outliers do not move."""

    def __init__(self, problem: Problem) -> None:
        self.share = problem.sample.mass / problem.sample.mass.sum()
        self.quantile = problem.family.shape.quantile
        self._centre = _weighted_quantile(problem.target, self.share, 0.5) * problem.intercept
        distance = np.abs(problem.target - self._centre)
        apart = distance > ZERO * abs(self._centre)
        self.spread = _weighted_quantile(distance[apart], self.share[apart], 0.5) if apart.any() else 1.0
        self.y = (problem.target - self._centre) / self.spread

    def solver(self, terms: ScaledTerms, start: Floats | None = None) -> CheckLoss:
        start = np.zeros(1 + terms.matrix.n_terms) if start is None else start
        return CheckLoss(terms, self.y, self.share, self.quantile, start)

    def losses(self, residuals: Floats) -> Floats:
        return self.share * residuals * (self.quantile - (residuals < 0))

    def in_own_units(self, x: Floats) -> Floats:
        result = x * self.spread
        result[..., 0] += self._centre
        return result


def _found(x: Floats | None) -> Floats:
    if x is None:
        raise InputError(
            "Quantile regression found no solution that it could prove best, since some terms are nearly "
            "combinations of others. Remove some effects, or choose the Lasso and force fewer.",
            "effects",
        )
    return x


def minimize_check_loss(problem: Problem) -> Floats:
    """A best fit through as many rows as it has coefficients, on the original scale. The terms must be independent."""
    basis, response = conditioned_basis(problem, rank_of(problem)), _Response(problem)
    start = _approach(basis.terms, response) if len(response.y) > FEW_ROWS else None
    zeros = np.zeros(1 + problem.n_terms)
    x = _found(response.solver(basis.terms, start).solve(zeros, zeros))
    return problem.scaling.to_original(basis.to_scaled(response.in_own_units(x)))


def _approach(terms: ScaledTerms, response: _Response) -> Floats:
    """A few preconditioned descent steps, after which only rows near the surface can still change sides."""
    gram = terms.gram(response.share)
    gram[0, 0] = 1
    factor, x, residuals = linalg.cho_factor(gram), np.zeros(len(gram)), response.y
    for _ in range(APPROACH_STEPS):
        direction = linalg.cho_solve(factor, terms.collect(response.share * (response.quantile - (residuals < 0))))
        rates = terms.times(direction)
        moving = rates != 0
        if not moving.any():
            break
        weights = (response.share * np.abs(rates))[moving]
        balance = np.average(np.where(rates > 0, response.quantile, 1 - response.quantile)[moving], weights=weights)
        length = _weighted_quantile(residuals[moving] / rates[moving], weights, balance)
        x, residuals = x + length * direction, residuals - length * rates
    return x


class QuantileTracer:
    """Follows the path as `Tracer` does. Ridge may give other columns than the problem's own, with those forced."""

    def __init__(self, problem: Problem, terms: ScaledTerms | None = None, forced: Bools | None = None) -> None:
        self._terms, self._response = terms or problem.terms, _Response(problem)
        self.layout = Layout(1, self._terms.matrix.n_terms, ())
        self._barred = self.layout.spread(BARRED * ~(problem.forced if forced is None else forced))
        solver = self._response.solver(self._terms)
        self._null = _found(solver.solve(self._barred, 0 * self._barred))
        self._null_point = solver.point

    def _weights(self, penalty: Penalty) -> tuple[Floats, Floats]:
        assert isinstance(penalty, ElasticNet)
        return self.layout.spread(penalty.l1), self.layout.spread(penalty.l2) * self._response.spread

    def _solver(self) -> CheckLoss:
        solver = self._response.solver(self._terms)
        solver.point = self._null_point
        return solver

    def _entry_bound(self, penalty: Penalty) -> float:
        """A lambda at which the null model's dual proves every penalized slope zero."""
        return float(penalty.entry_levels(self._null_point.pull[None, 1:]).max(initial=0))

    def largest_lambda(self, penalty: Penalty) -> float:
        """The least lambda at which every penalized slope is zero."""
        bound, point = self._entry_bound(penalty), self._null_point
        residuals = point.exact[self.layout.size :]
        if 2 * (np.abs(residuals) <= ZERO).sum() <= len(point.members) or not bound:
            return bound
        # With ties the dual is one of many. Any model's gain per unit of penalty is a lower bound, and the
        # solution at that bound gives a higher one, until the two meet.
        l1, solver, level, reached = self._weights(penalty)[0], self._solver(), bound, 0.0
        while level > SMALLEST_ENTRY * bound:
            level = reached or level / 1.5
            x = solver.solve(level * l1, 0 * l1)
            if x is None:
                return bound
            if size := l1 @ np.abs(x):
                gain = (self._response.losses(residuals) - self._response.losses(solver.point.exact[len(x) :])).sum()
                reached = max(reached, float(gain / size))
            if 0 < reached <= level * (1 + 1e-9):
                return reached
        return 0.0

    def trace(self, penalty: Penalty, lambdas: Floats, progress: Progress) -> Trace:
        """The solutions at these decreasing lambdas; fewer if one cannot be found."""
        (l1, l2), solver, solutions = self._weights(penalty), self._solver(), []
        # At the largest lambda the null model ties with its neighbour, and rounding must not pick the latter.
        all_zero = self.largest_lambda(penalty) * (1 - 1e-9) if l1.any() else np.inf
        for done, level in enumerate(lambdas):
            if level == 0 and l2.any():  # the last point lies between kinks, where only a ridge part can hold it
                solver = self._solver()
            tick = partial(progress, done / len(lambdas), "Solving the path")
            x = self._null if level >= all_zero else solver.solve(level * l1, level * l2, tick)
            if x is None:
                break
            solutions.append(x)
        scaled = self._response.in_own_units(np.reshape(solutions, (-1, self.layout.size)))
        return Trace.joined([(np.arange(self.layout.n_terms), scaled)], self.layout)

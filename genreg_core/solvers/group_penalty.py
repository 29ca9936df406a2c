"""The group lasso's penalty, on columns that are orthonormal within each group."""

from dataclasses import dataclass

import numpy as np

from genreg_core.arrays import Floats, Ints
from genreg_core.numerics.threads import lazy
from genreg_core.solvers.group_newton import GroupNewton, group_norms, norm_curvature, pairs_within
from genreg_core.solvers.terms import Layout


def mixed(slopes: Floats, power: float) -> Floats:
    """(..., predictors, terms) times a power of 2 (I - 11'/levels) over the predictors.

    That matrix measures a multinomial's slopes by the differences between all pairs of levels, so none is special. With
    one predictor it is 1.
    """
    count = slopes.shape[-2]
    if count == 1:
        return slopes
    mean = slopes.mean(axis=-2, keepdims=True)
    return 2**power * (slopes - mean) + (2 / (count + 1)) ** power * mean


@dataclass(frozen=True)
class GroupLasso:
    layout: Layout
    groups: Ints
    """Each term's group. A group's terms are neighbours."""
    weights: Floats
    """For each term, the weight of its group's norm; 0 if it is forced."""

    @lazy
    def _starts(self) -> Ints:
        return np.flatnonzero(np.diff(self.groups, prepend=-1))

    def restricted(self, terms: Ints, layout: Layout) -> "GroupLasso":
        return GroupLasso(layout, self.groups[terms], self.weights[terms])

    def _norms(self, slopes: Floats, power: float) -> Floats:
        """(..., predictors, terms) to the norm of each term's group."""
        squares = np.add.reduceat(np.square(mixed(slopes, power)).sum(axis=-2), self._starts, axis=-1)
        return np.repeat(np.sqrt(squares), np.diff(self._starts, append=len(self.groups)), axis=-1)

    def entry_levels(self, slope_gradients: Floats) -> Floats:
        return self._norms(slope_gradients, -0.5) / np.where(self.weights > 0, self.weights, np.inf)

    def value(self, x: Floats) -> float:
        return float((self.weights * self._norms(self.layout.slopes(x), 0.5))[self._starts].sum())

    def residuals(self, x: Floats, gradients: Floats, lambdas: Floats) -> Floats:
        result = np.where(self.layout.bounded & (x == 0), np.minimum(gradients, 0), gradients)
        slopes, pulls, weights = self.layout.slopes(x), self.layout.slopes(result), lambdas[:, None] * self.weights
        norms, pull_norms = self._norms(slopes, 0.5), self._norms(pulls, -0.5)
        absorbed = np.divide(weights, pull_norms, out=np.ones_like(norms), where=pull_norms > weights) * (norms == 0)
        bends = np.divide(weights, norms, out=np.zeros_like(norms), where=norms != 0)
        pulls += bends[:, None] * mixed(slopes, 1) - absorbed[:, None] * pulls
        return result

    def minimizer(self, hessian: Floats) -> "_Minimizer":
        return _Minimizer(self, hessian)

    def curvature(self, x: Floats) -> Floats:
        """The penalty's Hessian over the whole layout, within the groups that are not zero."""
        groups, weights = self.by_coordinate
        x = self.mix(x, 0.5)
        norms = group_norms(x, groups, len(weights))[groups]
        inverse, pairs = 1 / np.where(norms > 0, norms, np.inf), pairs_within(groups)
        matrix = np.zeros((len(x), len(x)))
        matrix[pairs] = norm_curvature(x * inverse, weights[groups] * inverse, pairs)
        return self.mix(self.mix(matrix, 0.5).T, 0.5)

    @lazy
    def by_coordinate(self) -> tuple[Ints, Floats]:
        """Each coordinate's group and each group's weight, with unpenalized coordinates standing alone."""
        weights = self.layout.spread(self.weights)
        alone = -1 - np.arange(self.layout.size)
        labels = np.where(weights > 0, self.layout.spread(1.0 * self.groups), alone)
        _, first, groups = np.unique(labels, return_index=True, return_inverse=True)
        return groups, weights[first]

    def mix(self, vectors: Floats, power: float) -> Floats:
        """`mixed`, on the slopes within vectors that follow the layout."""
        if self.layout.n_predictors == 1:
            return vectors
        result = np.array(vectors, order="C")
        self.layout.slopes(result)[:] = mixed(self.layout.slopes(result), power)
        return result


class _Minimizer:
    """Works in the mixed coordinates, where each group's norm is the plain one."""

    def __init__(self, penalty: GroupLasso, hessian: Floats) -> None:
        self._mix, size = penalty.mix, len(hessian)
        groups, weights = penalty.by_coordinate
        bounded = np.bincount(groups, penalty.layout.bounded) > 0
        self._newton = GroupNewton(self._mix(self._mix(hessian, -0.5).T, -0.5), groups[:size], weights, bounded)

    def solve(self, linear: Floats, lambdas: Floats, starts: Floats, tolerance: Floats) -> Floats:
        linear, solutions = self._mix(linear, -0.5), np.empty((len(lambdas), linear.shape[1]))
        solutions[: len(starts)] = self._mix(starts, 0.5)
        for row, level in enumerate(lambdas):
            start = solutions[row if row < len(starts) else row - 1]
            solutions[row] = self._newton.solve(linear[min(row, len(linear) - 1)], level, start, tolerance)
        return self._mix(solutions, -0.5)

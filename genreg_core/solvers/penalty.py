"""Penalties on the scaled slopes, per unit of lambda."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from genreg_core.arrays import Floats, Ints
from genreg_core.numerics.threads import lazy
from genreg_core.solvers.active_set import ActiveSet
from genreg_core.solvers.terms import Layout


class Minimizer(Protocol):
    def solve(self, linear: Floats, lambdas: Floats, starts: Floats, tolerance: Floats) -> Floats:
        """Minimize x'Hx/2 - linear'x plus the penalty, as `ActiveSet.solve` does."""


class Penalty(Protocol):
    """What the path solvers need of a penalty. Vectors follow its layout, with a row for each solution."""

    def restricted(self, terms: Ints, layout: Layout) -> "Penalty":
        """The penalty on the smaller model with this layout."""

    def entry_levels(self, slope_gradients: Floats) -> Floats:
        """(..., predictors, terms) to (..., terms): the lambda below which each zeroed term would enter."""

    def value(self, x: Floats) -> float: ...

    def residuals(self, x: Floats, gradients: Floats, lambdas: Floats) -> Floats:
        """How far each coordinate is from its optimality condition."""

    def minimizer(self, hessian: Floats) -> Minimizer:
        """For a Hessian over the leading coordinates: a trailing scale may be left out."""


@dataclass(frozen=True)
class ElasticNet:
    layout: Layout
    l1: Floats
    """Predictors x terms: the weight of |c|."""
    l2: Floats
    """Predictors x terms: the weight of c^2 / 2."""

    @classmethod
    def none(cls, layout: Layout) -> "ElasticNet":
        zeros = np.zeros((layout.n_predictors, layout.n_terms))
        return cls(layout, zeros, zeros)

    @lazy
    def _vectors(self) -> tuple[Floats, Floats]:
        return self.layout.spread(self.l1), self.layout.spread(self.l2)

    @lazy
    def _inverse_l1(self) -> Floats:
        return np.divide(1, self.l1, out=np.zeros_like(self.l1), where=self.l1 > 0)

    def restricted(self, terms: Ints, layout: Layout) -> "ElasticNet":
        return ElasticNet(layout, self.l1[:, terms], self.l2[:, terms])

    def entry_levels(self, slope_gradients: Floats) -> Floats:
        levels = np.abs(slope_gradients)
        levels *= self._inverse_l1.astype(levels.dtype)
        return levels.max(axis=-2) if self.layout.n_predictors > 1 else levels[..., 0, :]

    def value(self, x: Floats) -> float:
        l1, l2 = self._vectors
        return float(l1 @ np.abs(x) + l2 @ x**2 / 2)

    def residuals(self, x: Floats, gradients: Floats, lambdas: Floats) -> Floats:
        l1, l2 = (lambdas[:, None] * weights for weights in self._vectors)
        at_zero = gradients - np.maximum(np.minimum(gradients, np.where(self.layout.bounded, np.inf, l1)), -l1)
        return np.where(x == 0, at_zero, gradients + np.copysign(l1, x) + l2 * x)

    def minimizer(self, hessian: Floats) -> ActiveSet:
        l1, l2 = self._vectors
        return ActiveSet(hessian, l1, l2, self.layout.bounded)

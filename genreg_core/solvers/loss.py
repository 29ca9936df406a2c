"""A family's mean negative log-likelihood as a function of the scaled coefficients and the other parameters."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from genreg_core.arrays import Floats, Ints
from genreg_core.families.base import Family
from genreg_core.families.phi import Phi
from genreg_core.families.sample import Sample
from genreg_core.numerics.jet import Jet
from genreg_core.numerics.sparse import Sparse
from genreg_core.numerics.threads import block_slices, in_threads, lazy, summed
from genreg_core.solvers.terms import Layout, ScaledTerms

BLOCK_ROWS = 4096
UNBLOCKED_CELLS = 150_000
WORTH_A_ROUGH_COPY = 300_000
SPARSE_BLOCK_ROWS = 16_384


class Loss:
    """Takes many solutions in one pass over cache-sized blocks of rows, since memory, not arithmetic, is the limit."""

    def __init__(
        self,
        terms: ScaledTerms,
        family: Family,
        sample: Sample,
        base: Floats | None = None,
        total_mass: float | None = None,
    ) -> None:
        """`base`, predictors x 1 x rows, is added to the linear predictors."""
        self.terms, self.family, self.sample, self._base = terms, family, sample, base
        self.layout = Layout(family.n_predictors, terms.matrix.n_terms, family.parameters)
        self._total_mass = total_mass or float(sample.mass.sum())
        self._share = sample.mass / -self._total_mass  # the sign turns a log-likelihood into a loss
        self._equal_shares = bool(self._share.min() == self._share.max())

    def columns(self, terms: Ints) -> "Loss":
        return Loss(self.terms.columns(terms), self.family, self.sample, self._base)

    def rough(self) -> "Loss | None":
        """The same loss in single precision, twice as fast, where the table is large and nothing in it cancels."""
        tall = len(self.sample) > BLOCK_ROWS / 2 and self.terms.matrix.size > WORTH_A_ROUGH_COPY
        if not tall or self.layout.parameters or not self.family.separable or self._base is not None:
            return None
        arrays = {name: held.astype(np.float32) for name, held in vars(self.sample).items() if held is not None}
        return Loss(self.terms.rough(), self.family, replace(self.sample, **arrays), total_mass=self._total_mass)

    @lazy
    def _blocks(self) -> list["Loss"]:
        most = SPARSE_BLOCK_ROWS if isinstance(self.terms.matrix, Sparse) else BLOCK_ROWS
        slices = block_slices(len(self.sample), most if len(self.sample) > 2 * most else most // 2)
        if not self.family.separable or len(slices) == 1:
            return []
        return [self._on_rows(rows) for rows in slices]

    def _on_rows(self, rows: slice) -> "Loss":
        base = None if self._base is None else self._base[..., rows]
        return Loss(self.terms.rows(rows), self.family, self.sample.take(rows), base, self._total_mass)

    def start(self) -> Floats:
        """The family's guess at the model without slopes."""
        guess, x = np.array(self.family.start(self.sample), dtype=float), np.zeros(self.layout.size)
        self.layout.coefficients(x)[:, 0] = guess[: self.layout.n_predictors] * self.terms.scaling.intercept
        self.layout.theta(x)[:] = guess[self.layout.n_predictors :]
        return x

    @lazy
    def phi_rule(self) -> Phi:
        return self.family.phi_rule(self.sample)

    def phi(self, x: Floats) -> Floats:
        return self.phi_rule.value(x[..., -1])

    def likelihood(self, x: Floats) -> Jet:
        """The rows' log-likelihoods at each row of x."""
        eta = self.terms.times(self.layout.coefficients(x).swapaxes(0, 1))
        for shift in (self._base, self.sample.offset):
            if shift is not None:
                eta += shift
        return self.family.log_likelihood(self.sample, eta, self.layout.theta(x))

    def by_row(self, values: Any, n_solutions: int = 1) -> Floats:
        shape = (n_solutions, len(self.sample))
        return values if np.shape(values) == shape else np.broadcast_to(values, shape)

    def residuals(self, x: Floats) -> Floats:
        """Solutions x predictors x rows: the derivatives, times phi, that the terms collect into a gradient."""
        likelihood = self.likelihood(x)
        slopes = [self.by_row(likelihood.first(k), len(x)) for k in range(self.layout.n_predictors)]
        return np.stack(slopes, axis=1) * self._share * self.phi(x)[:, None, None]

    def _evaluate_here(self, x: Floats, with_value: bool) -> Floats:
        likelihood, layout = self.likelihood(x), self.layout
        result = np.zeros((len(x), layout.size + 1))
        for k in range(layout.n_predictors):
            slope = self.by_row(likelihood.first(k), len(x))
            collected = (
                self.terms.collect(slope) * self._share[0]
                if self._equal_shares
                else self.terms.collect(slope * self._share)
            )
            layout.coefficients(result)[:, k] = collected
        for i in range(len(layout.parameters)):
            slope = self.by_row(likelihood.first(layout.n_predictors + i), len(x))
            result[:, layout.n_coefficients + i] = slope @ self._share
        if with_value:
            result[:, -1] = self.by_row(likelihood.value, len(x)) @ self._share
        return result

    def _evaluate(self, x: Floats, with_value: bool) -> Floats:
        if self._blocks:
            return summed(lambda block: block._evaluate_here(x, with_value), self._blocks)
        shares = block_slices(len(x), max(4, UNBLOCKED_CELLS // len(self.sample)))
        return np.vstack(list(in_threads(lambda share: self._evaluate_here(x[share], with_value), shares)))

    def gradients(self, x: Floats) -> Floats:
        return self._evaluate(x, with_value=False)[:, :-1]

    def value_and_gradient(self, x: Floats) -> tuple[float, Floats]:
        (result,) = self._evaluate(x[None], with_value=True)
        return float(result[-1]), result[:-1]

    def hessian(self, x: Floats, convex: bool = False) -> Floats:
        """With `convex`, and some row of negative curvature, every row is given at least the mean size of curvature."""
        likelihood = self.likelihood(x[None])

        def weights_of(one: int, other: int) -> Floats:
            weights = self.by_row(likelihood.second(one, other))[0] * self._share
            if convex and one == other < self.layout.n_predictors and weights.min() < 0:
                return np.maximum(weights, self._share * (np.abs(weights).sum() / self._share.sum()))
            return weights

        hessian = self.cross_products(weights_of)
        if not self.family.separable:
            coupled = self.terms.by_columns(
                lambda columns: self.terms.collect(self.family.coupling(likelihood, columns).T)
            )
            hessian -= np.vstack(list(coupled)) / self._total_mass
        return hessian

    def cross_products(self, weights_of: Callable[[int, int], Floats]) -> Floats:
        """A symmetric matrix over the coordinates, from row weights for each pair of the likelihood's variables."""
        layout = self.layout
        width, n_predictors = 1 + layout.n_terms, layout.n_predictors
        places = [slice(k * width, (k + 1) * width) for k in range(n_predictors)]
        places += [slice(i, i + 1) for i in range(layout.n_coefficients, layout.size)]
        products = np.empty((layout.size, layout.size))
        for one, other in combinations_with_replacement(range(len(places)), 2):
            weights = weights_of(one, other)
            if other < n_predictors:
                block = self.terms.gram(weights)
            else:
                block = self.terms.collect(weights)[:, None] if one < n_predictors else weights.sum(keepdims=True)
            products[places[one], places[other]] = block
            products[places[other], places[one]] = block.T
        return products

"""Linear combinations of the scaled terms, as a matrix that is never formed, so that a sparse design stays sparse."""

import math
from typing import Any

import numpy as np
from scipy import sparse

from genreg_core.arrays import Bools, Floats
from genreg_core.numerics.matrix import Index, Matrix
from genreg_core.solvers.moments import Moments
from genreg_core.solvers.problem import Problem
from genreg_core.solvers.terms import ScaledTerms, Scaling

DENSE_SHARE = 0.03


class Combined(Matrix):
    def __init__(self, terms: ScaledTerms, recipes: Any) -> None:
        """`recipes`, sparse or dense, is terms x new columns."""
        self._terms, self._recipes = terms, _quickest_form(recipes)
        self.n_rows, self.n_terms = terms.matrix.n_rows, recipes.shape[1]

    @property
    def size(self) -> int:
        return self._terms.matrix.size

    def rows(self, index: Index) -> "Combined":
        return Combined(self._terms.rows(index), self._recipes)

    def columns(self, index: Index) -> "Combined":
        recipes = self._recipes[:, index]
        used = np.flatnonzero(abs(recipes).sum(axis=1))
        return Combined(self._terms.columns(used), recipes[used])

    def dense(self) -> Floats:
        return self._terms.dense()[:, 1:] @ self._recipes

    def times(self, coefficients: Floats) -> Floats:
        scaled = np.zeros((len(coefficients), 1 + self._recipes.shape[0]))
        scaled[:, 1:] = (self._recipes @ coefficients.T).T
        return self._terms.times(scaled)

    def collect(self, residuals: Floats) -> Floats:
        return self._terms.collect(residuals)[:, 1:] @ self._recipes

    def shifted(self, centre: Floats) -> tuple[Matrix, Floats]:
        return self, centre

    def rough(self, centre: Floats, factors: Floats) -> tuple[Matrix, Floats]:
        return Combined(self._terms.rough(), self._recipes @ sparse.diags_array(factors)), centre * factors

    def gram(self, weights: Floats, centre: Floats, border: Floats) -> Floats:
        edge, scaling = len(border), self._terms.scaling
        products = self._terms.matrix.gram(weights, scaling.centre, np.vstack([border, np.ones(len(weights))]))
        for _ in range(2):  # the columns, and then the rows
            combined = (products[:, edge + 1 :] * scaling.inverse_scale) @ self._recipes
            products = np.hstack([products[:, :edge], combined - np.outer(products[:, edge], centre)]).T
        return np.ascontiguousarray(products)

    def _power_sums(self, weights: Floats, centre: Floats) -> Floats:
        products = self.gram(weights, centre, np.ones((1, len(weights))))
        return np.stack([products[0, 1:], products.diagonal()[1:]])


def _quickest_form(recipes: Any) -> Any:
    is_full = sparse.issparse(recipes) and recipes.nnz >= DENSE_SHARE * math.prod(recipes.shape)
    return recipes.toarray() if is_full else recipes


def combined_problem(problem: Problem, recipes: sparse.csc_array, forced: Bools) -> Problem:
    """The same rows with these combinations as terms, which are taken to be on a common scale already."""
    result = Problem(
        lambda: Combined(problem.terms, recipes), problem.family, problem.sample, problem.intercept, forced
    )
    scaling = problem.scaling
    result.scaling = Scaling.identity(len(forced), problem.intercept)
    if problem.uses_moments:
        both = _quickest_form(sparse.block_diag([[[1.0]], recipes * scaling.inverse_scale[:, None]], format="csc"))
        mean = (problem.moments.mean - np.concatenate([[0], scaling.centre])) @ both
        result.moments = Moments(mean, np.ascontiguousarray((problem.moments.covariance @ both).T @ both))
    return result

"""The group lasso: the terms of an effect enter and leave together."""

from dataclasses import replace

import numpy as np
from scipy import linalg, sparse

from genreg_core.arrays import Bools, Floats
from genreg_core.design.design import Design
from genreg_core.design.factors import Categorical
from genreg_core.errors import quoted
from genreg_core.methods.group_basis import FORCED, GroupBasis, group_basis
from genreg_core.methods.local import LocalFit
from genreg_core.methods.method import Request
from genreg_core.methods.path import Path
from genreg_core.methods.penalized import follow_penalty, pilot_slopes
from genreg_core.numerics.threads import in_threads, lazy
from genreg_core.solvers.basis import Basis
from genreg_core.solvers.combined import Combined, combined_problem
from genreg_core.solvers.group_penalty import GroupLasso, mixed
from genreg_core.solvers.objectives import objective_of
from genreg_core.solvers.problem import Problem
from genreg_core.solvers.terms import ScaledTerms, Scaling
from genreg_core.solvers.tracing import Tracer

ABSENT_SHARE = 1e-12
TIGHTER = 10
"""A term's optimality residual mixes those of its group's columns, so they are held to less than it is."""


def group_lasso(problem: Problem, request: Request) -> Path:
    basis = group_basis(problem, request.design)
    if not basis.effects.size:  # the solvers need a column, and one of zeros never enters
        basis = replace(basis, recipes=sparse.csc_array((problem.n_terms, 1)), effects=np.zeros(1, int))
    grouped = combined_problem(problem, basis.recipes, basis.effects == FORCED)
    groups = basis.effects - FORCED
    weights = np.sqrt(np.bincount(groups)[groups] * problem.family.n_predictors) * ~grouped.forced
    notes = _dependence_notes(basis, request.design)
    if request.spec.adaptive:
        pilot, pilot_notes = pilot_slopes(grouped, request)
        sizes = np.sqrt(np.bincount(groups, np.square(mixed(pilot, 0.5)).sum(axis=0)))[groups]
        weights, notes = weights / np.maximum(sizes, 1e-12 * sizes.max() or 1.0), (*notes, *pilot_notes)
    tracer = Tracer(objective_of(grouped), grouped.forced)
    tracer.tolerance /= TIGHTER
    found = follow_penalty(grouped, request, lambda layout: GroupLasso(layout, groups, weights), tracer)
    path = _on_the_terms(problem, found, basis.recipes).noting(*notes)
    if request.like is not None:
        return _with_absent_levels(problem, request.design, path)
    recipes = basis.recipes[:, found.terms].tocoo()
    details = {
        **found.details,
        "recipe_values": recipes.data,
        "recipe_terms": recipes.row,
        "recipe_columns": recipes.col,
        "column_groups": groups[found.terms],
        "column_weights": weights[found.terms],
        "each_column_slopes": found.coefficients[..., 1:],
    }
    path = replace(path, details=details)
    request.progress(1.0, "Counting the degrees of freedom")
    counts = in_threads(lambda index: GroupedFit(problem, path.solution(index)).effective_slopes(), range(len(path)))
    return replace(path, details={**details, "each_degrees_of_freedom": np.array(list(counts))})


def _dependence_notes(basis: GroupBasis, design: Design) -> tuple[str, ...]:
    names = quoted(design.term_labels[term] for term in basis.dependent)
    note = f"These terms add nothing to the others of their effect, or to forced ones, and are fixed at 0: {names}."
    return (note,) if names else ()


def _on_the_terms(problem: Problem, path: Path, recipes: sparse.csc_array) -> Path:
    """From a path over the orthonormal columns."""
    recipes = recipes[:, path.terms]
    terms = np.unique(recipes.indices).astype(int)
    recipes, shape = recipes[terms], (*path.active.shape[:2], len(terms))
    slopes = path.coefficients[..., 1:].reshape(shape[0] * shape[1], -1)
    scaled = np.concatenate([path.coefficients[..., :1], (slopes @ recipes.T).reshape(shape)], axis=-1)
    active = (np.abs(slopes) @ abs(recipes).T).reshape(shape).any(axis=1, keepdims=True).repeat(shape[1], axis=1)
    return replace(path, terms=terms, coefficients=problem.scaling.columns(terms).to_original(scaled), active=active)


def _with_absent_levels(problem: Problem, design: Design, path: Path) -> Path:
    """Give a level that a fold lacks its effect's average, since a slope of 0 would copy the reference level."""
    if not problem.intercept and problem.family.has_intercept:
        return path
    for effect in np.unique(design.effect_of_term[path.terms]):
        factor = design.factor(design.effects[effect][0])
        if len(design.effects[effect]) > 1 or not isinstance(factor, Categorical):
            continue
        terms = design.terms_of([effect])
        levels = np.column_stack([np.ones(len(factor.levels)), factor.contrasts.toarray()])
        factors = linalg.lu_factor(levels)
        shares = linalg.lu_solve(factors, np.append(1, problem.scaling.centre[terms]), trans=1)
        if (absent := shares < ABSENT_SHARE).any():
            path = path.over(np.union1d(path.terms, terms))
            places = 1 + np.searchsorted(path.terms, terms)
            heights = path.coefficients[..., places] @ levels[:, 1:].T
            lifts = ((heights @ shares)[..., None] - heights) * absent
            change = linalg.lu_solve(factors, lifts.reshape(-1, len(shares)).T).T.reshape(lifts.shape)
            path.coefficients[..., places] += change[..., 1:]
            # Without an intercept, the likelihood ignores a shift of every row.
            path.coefficients[..., 0] += change[..., 0] * problem.intercept
    return path


class GroupedFit(LocalFit):
    """A solution on the orthonormal columns of its groups, where the penalty bends each group towards its direction."""

    def __init__(self, problem: Problem, solution: Path) -> None:
        super().__init__(problem, solution)
        details = solution.details
        slopes = details["each_column_slopes"][0]
        columns = np.flatnonzero(slopes.any(axis=0))
        entries = (details["recipe_values"], (details["recipe_terms"], details["recipe_columns"]))
        self._recipes = sparse.csc_array(entries, (problem.n_terms, slopes.shape[1]))[:, columns][solution.terms]
        self._slopes = slopes[:, columns]
        layout = problem.layout.with_terms(len(columns))
        self._penalty = GroupLasso(layout, details["column_groups"][columns], details["column_weights"][columns])

    @lazy
    def _terms(self) -> ScaledTerms:
        scaling = Scaling.identity(self._slopes.shape[1], self.part.intercept)
        return ScaledTerms(Combined(self.part.terms, self._recipes), scaling)

    @lazy
    def basis(self) -> Basis:
        return Basis(self._terms, self._recipes.toarray())

    @lazy
    def free(self) -> Bools:
        layout = self._penalty.layout
        free = np.concatenate([np.ones(layout.n_coefficients, bool), super().free[self.part.layout.n_coefficients :]])
        free[: layout.n_coefficients : 1 + layout.n_terms] = self.part.intercept
        return free

    @lazy
    def gram(self) -> Floats:
        grouped = combined_problem(self.part, self._recipes, self._penalty.weights == 0)
        return grouped.moments.normal_equations(grouped.scaling)[0]

    @lazy
    def curvature(self) -> Floats:
        assert self.solution.lambdas is not None
        return self._penalty.curvature(self._penalty.layout.spread(self._slopes)) * (
            self.solution.lambdas[0] / self.phi
        )

    @lazy
    def ridge(self) -> Floats:
        return self.curvature.diagonal()

    def effective_slopes(self) -> float:
        """The trace of (H + R)^-1 H, less the intercepts."""
        sizes = np.bincount(self._penalty.groups[self._penalty.weights > 0]) * len(self._slopes)
        if self.unpenalized or sizes.max(initial=0) < 2:
            return float(self._slopes.size)
        free = np.flatnonzero(self.free[: self._penalty.layout.n_coefficients])
        hessian = self.gram / self.phi if self.part.least_squares else self.hessian
        hessian, curvature = hessian[np.ix_(free, free)], self.curvature[np.ix_(free, free)]
        total = hessian + curvature
        total[np.diag_indices(len(free))] *= (
            1 + 1e-13
        )  # a flat direction, which no data decide, then counts for nothing
        return float(np.trace(np.linalg.solve(total, hessian))) - len(self._slopes) * self.part.intercept

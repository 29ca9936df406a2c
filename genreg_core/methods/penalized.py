"""The lasso, the elastic net and ridge."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from genreg_core.arrays import Floats
from genreg_core.errors import InputError
from genreg_core.methods.grid import penalty_grid, ridge_grid
from genreg_core.methods.likelihood import Unpenalized, fit_terms, fit_unpenalized, has_room, refuse_too_many_slopes
from genreg_core.methods.marginality import HereditaryTracer
from genreg_core.methods.method import Request
from genreg_core.methods.path import Path
from genreg_core.progress import silent
from genreg_core.solvers.basis import rank_of
from genreg_core.solvers.objectives import objective_of
from genreg_core.solvers.penalty import ElasticNet, Penalty
from genreg_core.solvers.problem import Problem
from genreg_core.solvers.quantile import QuantileTracer
from genreg_core.solvers.ridge import RidgeTracer
from genreg_core.solvers.terms import Layout
from genreg_core.solvers.tracing import Trace, Tracer

PILOT_RIDGE = 0.01
ROUNDING = 1e-14


def lasso(problem: Problem, request: Request) -> Path:
    return _mixed(problem, request, alpha=1.0)


def elastic_net(problem: Problem, request: Request) -> Path:
    return _mixed(problem, request, request.spec.elastic_net_alpha)


def _mixed(problem: Problem, request: Request, alpha: float) -> Path:
    weights = np.tile(1.0 * ~problem.forced, (problem.family.n_predictors, 1))
    notes: tuple[str, ...] = ()
    if request.spec.adaptive:
        pilot, notes = pilot_slopes(problem, request)
        weights /= np.maximum(np.abs(pilot), 1e-12 * np.abs(pilot).max() or 1.0)
    l2 = weights * (1 - alpha) / problem.response_scale
    path = follow_penalty(problem, request, lambda layout: ElasticNet(layout, weights * alpha, l2))
    return replace(path, ridge=l2[:, path.terms] if alpha < 1 else None).noting(*notes)


def pilot_slopes(problem: Problem, request: Request) -> tuple[Floats, tuple[str, ...]]:
    """The scaled slopes whose sizes set the adaptive weights."""
    request.progress(0.0, "Finding the adaptive weights")
    everything = np.arange(problem.n_terms)
    if _could_be_unpenalized(problem) and (fitted := fit_unpenalized(problem)).exists:
        return problem.scaling.to_scaled(fitted.path.over(everything).coefficients[0])[:, 1:], ()
    tracer = _ridge_tracer(problem, "The ridge fit behind adaptive weights")
    last = PILOT_RIDGE * tracer.unit * max(1, problem.n_terms / problem.sample.count)
    trace = tracer.trace(np.geomspace(1e4 * last, last, 20), silent)
    note = "The adaptive weights come from a ridge fit, since the maximum-likelihood fit does not exist."
    return trace.coefficients[-1, :, 1:], (note,)


def _ridge_tracer(problem: Problem, purpose: str) -> RidgeTracer:
    refuse_too_many_slopes(min(problem.n_terms, len(problem.sample)) * problem.family.n_predictors, purpose)
    return RidgeTracer(problem)


def _could_be_unpenalized(problem: Problem) -> bool:
    return has_room(problem, int(problem.scaling.varying.sum()))


def _tracer_for(problem: Problem, request: Request) -> Tracer | QuantileTracer:
    if request.spec.heredity:
        return HereditaryTracer(problem, request.design)
    return QuantileTracer(problem) if problem.family.measure is None else Tracer(objective_of(problem), problem.forced)


def follow_penalty(
    problem: Problem,
    request: Request,
    penalty_for: Callable[[Layout], Penalty],
    tracer: Tracer | QuantileTracer | None = None,
) -> Path:
    """The path of any penalty that sets slopes to zero, on the grid that the request calls for."""
    tracer = tracer or _tracer_for(problem, request)
    penalty = penalty_for(tracer.layout)

    def solved(lambdas: Floats) -> Path:
        lambdas = lambdas[: request.limit]
        return _checked(problem, request, tracer.trace(penalty, lambdas, request.progress), lambdas)

    if (given := _given_lambdas(request)) is not None:
        return solved(given)
    spec, largest = request.spec, tracer.largest_lambda(penalty) or 1.0
    if not spec.min_penalty_fraction and _could_be_unpenalized(problem):
        # Separation is rare in large tables, and there the path's end is the cheapest start for the test.
        grid = penalty_grid(spec, largest, reaches_zero=True)
        large = len(problem.sample) > 20 * problem.n_terms and len(problem.sample) > 5000
        path = solved(grid[:-1]) if large and not rank_of(problem).dependent else None
        end = fit_unpenalized(problem, None if path is None else path.take(slice(-1, None)))
        if end.exists:
            return _ending_with(problem, path or solved(grid[:-1]), end, grid[: request.limit])
    return solved(penalty_grid(spec, largest, reaches_zero=False))


def _ending_with(problem: Problem, path: Path, end: Unpenalized, grid: Floats) -> Path:
    if len(path) != len(grid) - 1 or grid[-1] > 0:
        return path
    sizes = np.abs(problem.scaling.columns(end.path.terms).to_scaled(end.path.coefficients)[..., 1:])
    active, coefficients = sizes > ROUNDING * sizes.max(initial=0), end.path.coefficients.copy()
    coefficients[..., 1:] *= active
    last = replace(end.path, coefficients=coefficients, active=active)
    return replace(Path.stacked([path, last]), lambdas=grid, notes=path.notes, details={"unseparated": np.array(True)})


def _given_lambdas(request: Request) -> Floats | None:
    if request.like is not None:
        return request.like.lambdas
    return None if request.spec.lambdas is None else np.array(request.spec.lambdas)


def _checked(problem: Problem, request: Request, trace: Trace, lambdas: Floats) -> Path:
    found = len(trace.coefficients)
    if found == 0:
        raise InputError(
            f"No solution was found even at the largest penalty, {lambdas[0]:.4g}. Start from a larger one.", "lambdas"
        )
    path = Path.from_trace(problem, trace, lambdas)
    if found == len(lambdas):
        return path
    cause = (
        "fits so many rows exactly that its scale collapses" if problem.layout.has_scale else "is not well determined"
    )
    return path.noting(
        f"The path ends at Solution {found - 1}: with a smaller penalty the model {cause}, "
        "and no solution meets the optimality conditions."
    )


def ridge(problem: Problem, request: Request) -> Path:
    """Only the penalty can share a slope among dependent terms, so unpenalized ones that depend on others get 0."""
    forced = np.flatnonzero(problem.forced)
    kept = np.setdiff1d(np.arange(problem.n_terms), forced[list(rank_of(problem.columns(forced)).dependent)])
    path = _ridge_path(problem.columns(kept), request)
    path = replace(path, terms=kept)
    if path.lambdas is not None and path.lambdas[-1] == 0 and _could_be_unpenalized(problem.columns(kept)):
        end = fit_terms(problem, kept).path.over(kept)
        for name in ("coefficients", "theta", "active"):
            getattr(path, name)[-1] = getattr(end, name)[0]
    return path


def _ridge_path(problem: Problem, request: Request) -> Path:
    tracer = _ridge_tracer(problem, "Ridge")
    lambdas = _given_lambdas(request)
    if lambdas is None:
        lambdas = ridge_grid(request.spec, tracer.spectrum.values, tracer.unit)
    lambdas = lambdas[: request.limit]
    path = _checked(problem, request, tracer.trace(lambdas, request.progress), lambdas)
    curvature = np.tile(~problem.forced / problem.response_scale, (problem.family.n_predictors, 1))
    details = {"dense": np.array(True)}
    if problem.least_squares and request.like is None:
        shrinkage = tracer.spectrum.values / (tracer.spectrum.values + lambdas[:, None] / problem.response_scale)
        forced_rank = (problem.forced & problem.scaling.varying).sum()
        details["each_degrees_of_freedom"] = shrinkage.sum(axis=1) + forced_rank
    return replace(path, ridge=curvature, details=details)

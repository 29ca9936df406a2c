"""Self-validated ensembles: every row both fits and validates each member, with opposed random weights."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from genreg_core.arrays import Floats
from genreg_core.errors import InputError
from genreg_core.methods.method import Request
from genreg_core.methods.path import Path
from genreg_core.methods.penalized import lasso
from genreg_core.methods.steps.single_terms import grow
from genreg_core.methods.steps.walk import Walk
from genreg_core.numerics.matrix import Dense
from genreg_core.progress import silent
from genreg_core.solvers.loss import Loss
from genreg_core.solvers.newton import maximize
from genreg_core.solvers.problem import Problem
from genreg_core.solvers.terms import ScaledTerms, Scaling

MEMBER_GRID_POINTS = 50
MOST_ROWS = 1_000_000
MOST_STORED = 50_000_000


def svem_lasso(problem: Problem, request: Request) -> Path:
    spec = request.spec.model_copy(
        update={"grid_points": MEMBER_GRID_POINTS, "grid_scale": None, "min_penalty_fraction": None, "lambdas": None}
    )
    return _ensemble(problem, replace(request, spec=spec), lasso)


def svem_forward(problem: Problem, request: Request) -> Path:
    return _ensemble(problem, request, _finite_steps)


def _finite_steps(problem: Problem, request: Request) -> Path:
    """A separated model's estimates are infinite, and one such member would swamp the average."""
    path = grow(Walk(problem, request)).path()
    return path.take(np.flatnonzero(~path.details["each_separated"] | (np.arange(len(path)) == 0)))


def opposed_weights(freq: Floats, generator: np.random.Generator) -> tuple[Floats, Floats]:
    """Each row's training and validation weights: the mean, over its copies, of -log(u) and of -log(1 - u)."""
    rows = np.repeat(np.arange(len(freq)), freq.round().astype(int))
    uniform = generator.uniform(1e-12, 1 - 1e-12, len(rows))
    return np.bincount(rows, -np.log(uniform)) / freq, np.bincount(rows, -np.log1p(-uniform)) / freq


def _reweighted(problem: Problem, factors: Floats) -> Problem:
    sample = problem.sample
    weight = sample.weight * factors
    return problem.with_sample(replace(sample, weight=weight * (sample.count / (sample.freq @ weight))))


def _check_size(problem: Problem, size: int) -> None:
    if problem.sample.count > MOST_ROWS:
        raise InputError(
            f"SVEM is for small experiments, and takes at most {MOST_ROWS:,} rows. Choose the Lasso.", "method"
        )
    if size * problem.layout.size > MOST_STORED:
        raise InputError(
            f"With {problem.n_terms:,} terms an ensemble has at most {MOST_STORED // problem.layout.size:,} members. "
            "Lower its size.",
            "ensemble_size",
        )


def _ensemble(problem: Problem, request: Request, fit_member: Callable[[Problem, Request], Path]) -> Path:
    from genreg_core.validation.held_out import set_scores  # validation is built on the methods

    size, generator = request.spec.ensemble_size, np.random.default_rng(request.spec.seed)
    _check_size(problem, size)
    quiet, chosen = replace(request, like=None, limit=None, progress=silent), []
    for member in range(size):
        request.progress(member / size, f"Fitting the ensemble: {member:,} of {size:,}")
        training, validation = (_reweighted(problem, w) for w in opposed_weights(problem.sample.freq, generator))
        path = fit_member(training, quiet)
        chosen.append(path.solution(int(np.argmin(np.nan_to_num(set_scores(path, validation), nan=np.inf)))))
    members = Path.stacked(chosen)
    mean = members.coefficients.mean(axis=0, keepdims=True)
    details = {
        "deviations": (members.coefficients - mean) / np.sqrt(size - 1),
        "nonzero_share": members.active.mean(axis=0),
        "each_degrees_of_freedom": np.array([members.active.sum() / size]),
    }
    theta, active = members.theta.mean(axis=0, keepdims=True), members.active.max(axis=0, keepdims=True)
    return _with_own_parameters(problem, Path(members.terms, mean, theta, active, details=details))


def _with_own_parameters(problem: Problem, average: Path) -> Path:
    """The scale and the like maximize the likelihood of the averaged model, which fits unlike any member."""
    if problem.least_squares or not average.theta.size:
        return average.with_scale(problem)
    nothing = ScaledTerms(Dense(np.empty((len(problem.sample), 0))), Scaling.identity(0, intercept=False))
    loss = Loss(nothing, problem.family, problem.sample, average.predictors(problem.columns(average.terms).matrix))
    maximum = maximize(loss, np.concatenate([np.zeros(loss.layout.n_coefficients), average.theta[0]]))
    return replace(average, theta=loss.layout.theta(maximum.x)[None]) if maximum.converged else average

"""The unpenalized fit: a path of one."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg

from genreg_core import limits
from genreg_core.arrays import Floats, Ints
from genreg_core.errors import InputError, quoted
from genreg_core.methods.method import Request
from genreg_core.methods.path import Path
from genreg_core.numerics.matrix import Dense
from genreg_core.solvers.basis import Basis, Rank, conditioned_basis, rank_of
from genreg_core.solvers.firth import maximize_with_firth
from genreg_core.solvers.loss import Loss
from genreg_core.solvers.newton import maximize
from genreg_core.solvers.problem import Problem
from genreg_core.solvers.quantile import minimize_check_loss
from genreg_core.spec import Spec

REFINEMENTS = 2


@dataclass(frozen=True)
class Unpenalized:
    path: Path
    """One solution, over the independent terms."""
    rank: Rank
    converged: bool = True
    separated: bool = False

    @property
    def exists(self) -> bool:
        return self.converged and not self.separated and not self.rank.dependent


def has_room(problem: Problem, n_terms: int) -> bool:
    """Whether so many terms can be fitted without a penalty. A scale needs a residual to be estimated from."""
    n_rows = problem.sample.count - problem.layout.has_scale
    return (
        n_terms + problem.intercept <= min(n_rows, len(problem.sample))
        and n_terms * problem.family.n_predictors <= limits.UNPENALIZED_TERMS
    )


def fit_unpenalized(problem: Problem, start: Path | None = None, firth: bool = False) -> Unpenalized:
    """Maximum likelihood on all the problem's terms, with constant and dependent ones fixed at 0.

    `start` is a path of one over some of the same terms.
    """
    rank = rank_of(problem)
    part = problem.columns(rank.kept)
    active = np.ones((1, problem.family.n_predictors, len(rank.kept)), bool)
    if problem.family.measure is None:
        coefficients = minimize_check_loss(part)
        return Unpenalized(Path(rank.kept, coefficients[None, None], np.empty((1, 0)), active), rank)
    basis = conditioned_basis(part, rank)
    if problem.least_squares:
        path = Path(np.arange(part.n_terms), _least_squares(part, basis)[None, None], np.empty((1, 0)), active)
        return Unpenalized(replace(path.with_scale(part), terms=rank.kept), rank)
    loss = Loss(basis.terms, problem.family, problem.sample)
    x = None
    if start is not None and basis.rotation is None and np.isin(start.terms, rank.kept).all():
        x = loss.layout.join(part.scaling.to_scaled(start.over(rank.kept).coefficients[0]), start.theta[0])
    maximum = maximize_with_firth(loss) if firth else maximize(loss, x)
    coefficients = part.scaling.to_original(basis.to_scaled(loss.layout.coefficients(maximum.x)))
    history = np.array(maximum.history) * problem.sample.mass.sum()
    path = Path(
        rank.kept, coefficients[None], loss.layout.theta(maximum.x)[None], active, details={"iterations": history}
    )
    return Unpenalized(path, rank, maximum.converged, maximum.diverging)


def fit_terms(problem: Problem, terms: Ints, start: Path | None = None) -> Unpenalized:
    """`fit_unpenalized` on some sorted terms. The paths, given and returned, number them as the whole problem does."""
    if start is not None:
        start = replace(start, terms=np.searchsorted(terms, start.terms)) if np.isin(start.terms, terms).all() else None
    fitted = fit_unpenalized(problem.columns(terms), start)
    return replace(fitted, path=replace(fitted.path, terms=terms[fitted.path.terms]))


def _least_squares(problem: Problem, basis: Basis) -> Floats:
    """Each round solves for what the residuals still hold, which recovers the digits that the last one lost."""
    share = problem.sample.mass / problem.sample.mass.sum()
    gram = problem.moments.normal_equations(problem.scaling)[0] if basis.rotation is None else basis.terms.gram(share)
    gram[0, 0] = 1
    factor = linalg.cho_factor(gram)
    coefficients = np.zeros(1 + problem.n_terms)
    coefficients[0] = problem.sample.mean(problem.target) * problem.intercept
    residuals = problem.target - coefficients[0]
    for _ in range(REFINEMENTS):
        step = problem.scaling.to_original(
            basis.to_scaled(linalg.cho_solve(factor, basis.terms.collect(residuals * share)))
        )
        coefficients += step
        residuals = problem.target - coefficients[0] - problem.matrix.times(coefficients[None, 1:])[0]
    return coefficients


def freed(problem: Problem, spec: Spec) -> Problem:
    """The problem that is left once a line's fixed intercept or slope has moved into the offset."""
    if spec.fixed_slope is not None:
        line = problem.matrix.dense()
        moved = problem.sample.plus_offset(spec.fixed_slope * line[:, 0])
        problem = problem.with_sample(moved).with_matrix(lambda: Dense(np.zeros_like(line)))
    if spec.fixed_intercept is not None:
        whole, moved = problem, problem.sample.plus_offset(np.full(len(problem.sample), spec.fixed_intercept))
        problem = Problem(lambda: whole.matrix, problem.family, moved, False, problem.forced)
    return problem


def refuse_too_many_slopes(count: int, method: str) -> None:
    """For methods that solve for every slope at once."""
    if count > limits.UNPENALIZED_TERMS:
        raise InputError(
            f"{method} takes at most {limits.UNPENALIZED_TERMS:,} slopes, and this model has {count:,}. "
            "Choose the Lasso, or fewer effects.",
            "method",
        )


def maximum_likelihood(problem: Problem, request: Request) -> Path:
    spec, labels = request.spec, request.design.term_labels
    refuse_too_many_slopes(problem.n_terms * problem.family.n_predictors, "Maximum Likelihood")
    request.progress(0.0, "Maximizing the likelihood")
    fitted = fit_unpenalized(freed(problem, spec), firth=spec.firth)
    if not (fitted.converged or fitted.separated) and request.like is None:
        raise InputError(
            f"The {problem.family.label} likelihood of '{spec.response}' has no maximum with these effects, usually "
            "because they fit too many rows exactly. Choose the Lasso, fewer effects or another distribution.",
            "method",
        )
    path = fitted.path
    if spec.fixed_slope is not None:
        path = path.over(np.arange(1))
        path.coefficients[..., 1] = spec.fixed_slope
    if spec.fixed_intercept is not None:
        path.coefficients[..., 0] = spec.fixed_intercept
    return path.noting(*dependence_notes(fitted.rank, labels))


def dependence_notes(rank: Rank, labels: tuple[str, ...]) -> list[str]:
    dependent = list(rank.dependent.items())
    notes = [
        f"'{labels[term]}' is a linear combination of {quoted(labels[other] for other in others)}, "
        "so its estimate is fixed at 0."
        for term, others in dependent[:8]
    ]
    if dependent[8:]:
        notes.append(f"So are those of {quoted(labels[term] for term, _ in dependent[8:])}, for the same reason.")
    return notes

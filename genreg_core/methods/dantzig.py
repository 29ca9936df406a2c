"""The Dantzig selector: the smallest slopes that leave no term correlated with the residuals by more than lambda."""

from genreg_core.errors import InputError
from genreg_core.families.base import Family
from genreg_core.methods.method import Request
from genreg_core.methods.path import Path
from genreg_core.methods.penalized import follow_penalty
from genreg_core.solvers.dantzig import DantzigTracer
from genreg_core.solvers.penalty import ElasticNet
from genreg_core.solvers.problem import Problem

MOST_TERMS = 5000
MOST_WORK = 250_000_000
"""Of terms times the square of the most slopes that a solution can have."""


def needs_normal(family: type[Family]) -> str | None:
    is_normal = family.least_squares and family.link == "Identity"
    return None if is_normal else "The Dantzig selector is defined for a Normal response only."


def dantzig(problem: Problem, request: Request) -> Path:
    if not problem.least_squares:
        raise InputError("The Dantzig selector cannot fit a censored response. Choose the Lasso.", "method")
    _check_size(problem)
    l1 = 1.0 * ~problem.forced[None]
    return follow_penalty(problem, request, lambda layout: ElasticNet(layout, l1, 0 * l1), DantzigTracer(problem))


def _check_size(problem: Problem) -> None:
    n_rows = len(problem.sample)
    most = min(MOST_TERMS, max(round(MOST_WORK ** (1 / 3)), MOST_WORK // n_rows**2))
    if problem.n_terms > most:
        raise InputError(
            f"With {n_rows:,} rows the Dantzig selector takes at most {most:,} terms, and this model has "
            f"{problem.n_terms:,}. Choose the Lasso, whose fits are close to it, or fewer effects.",
            "method",
        )

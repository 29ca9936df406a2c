"""The two smooth objectives behind a path: squared error, solved outright, and any other likelihood, by marching."""

from typing import Protocol

import numpy as np

from genreg_core.arrays import Floats, Ints
from genreg_core.numerics.threads import lazy
from genreg_core.progress import Progress
from genreg_core.solvers.loss import Loss
from genreg_core.solvers.marching import March
from genreg_core.solvers.moments import path_product
from genreg_core.solvers.newton import maximize
from genreg_core.solvers.penalty import ElasticNet, Penalty
from genreg_core.solvers.problem import Problem
from genreg_core.solvers.terms import Layout, ScaledTerms

SOLVED_PER_REPORT = 2e8


class Objective(Protocol):
    layout: Layout
    narrow: bool
    """Few enough terms to solve on all of them at once."""
    precision: float
    """The promised optimality, as a share of the null model's largest slope gradient."""

    def restricted(self, terms: Ints) -> "Objective": ...

    def unpenalized(self) -> Floats | None:
        """The minimum over all its terms, where that exists."""

    def gradients(self, x: Floats) -> Floats: ...

    def residuals(self, x: Floats) -> Floats:
        """Solutions x predictors x rows, which any terms can `collect` into their gradients."""

    @property
    def terms(self) -> ScaledTerms: ...

    def solve(self, penalty: Penalty, lambdas: Floats, start: Floats, tolerance: float, progress: Progress) -> Floats:
        """The solutions at lambdas[1:], from the one at lambdas[0]; fewer if one cannot be found."""


class SquaredError:
    precision = 1e-9

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self.layout = Layout(1, problem.n_terms, ())
        self.narrow = problem.uses_moments

    @lazy
    def equations(self) -> tuple[Floats, Floats]:
        return self._problem.moments.normal_equations(self._problem.scaling)

    def restricted(self, terms: Ints) -> "SquaredError":
        return SquaredError(self._problem.columns(terms))

    def unpenalized(self) -> Floats:
        gram, products = self.equations
        tolerance = np.full(len(gram), 1e-14 * self._problem.response_scale)
        return (
            ElasticNet.none(self.layout)
            .minimizer(gram)
            .solve(products[None], np.zeros(1), 0 * products[None], tolerance)[0]
        )

    def gradients(self, x: Floats) -> Floats:
        gram, products = self.equations
        return path_product(x, gram) - products

    def residuals(self, x: Floats) -> Floats:
        mass = self._problem.sample.mass
        return ((self._problem.terms.times(x) - self._problem.target) * (mass / mass.sum()))[:, None]

    @property
    def terms(self) -> ScaledTerms:
        return self._problem.terms

    def solve(self, penalty: Penalty, lambdas: Floats, start: Floats, tolerance: float, progress: Progress) -> Floats:
        gram, products = self.equations
        minimizer, lambdas, size = penalty.minimizer(gram), lambdas[1:], len(gram)
        solutions, stride = np.empty((len(lambdas), size)), max(1, int(SOLVED_PER_REPORT / size**2 / 10))
        for first in range(0, len(lambdas), stride):
            progress(first / len(lambdas), "Solving the path")
            run = slice(first, first + stride)
            solutions[run] = minimizer.solve(products[None], lambdas[run], start[None], np.full(size, tolerance / 20))
            start = solutions[run][-1]
        errors = np.abs(penalty.residuals(solutions, self.gradients(solutions), lambdas)[:, 1:]).max(axis=1, initial=0)
        return solutions[np.logical_and.accumulate(errors <= tolerance)]


class Likelihood:
    precision = 1e-6

    def __init__(self, loss: Loss) -> None:
        self.loss, self.layout = loss, loss.layout
        self.narrow = self.layout.size <= max(64, min(len(loss.sample) // 4, 3000))

    @classmethod
    def of(cls, problem: Problem, terms: ScaledTerms | None = None) -> "Likelihood":
        return cls(Loss(terms or problem.terms, problem.family, problem.sample))

    def restricted(self, terms: Ints) -> "Likelihood":
        return Likelihood(self.loss.columns(terms))

    def unpenalized(self) -> Floats | None:
        maximum = maximize(self.loss)
        return maximum.x if maximum.converged else None

    def gradients(self, x: Floats) -> Floats:
        return self.loss.gradients(x) * self.loss.phi(x)[:, None]

    def residuals(self, x: Floats) -> Floats:
        return self.loss.residuals(x)

    @property
    def terms(self) -> ScaledTerms:
        return self.loss.terms

    def solve(self, penalty: Penalty, lambdas: Floats, start: Floats, tolerance: float, progress: Progress) -> Floats:
        return March(self.loss, penalty, lambdas, start, tolerance).run(progress)


def objective_of(problem: Problem) -> Objective:
    return SquaredError(problem) if problem.least_squares else Likelihood.of(problem)

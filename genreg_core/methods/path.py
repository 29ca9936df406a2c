"""A sequence of fitted models, which is what every method returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from genreg_core.arrays import Bools, Floats, Ints
from genreg_core.numerics.matrix import Matrix
from genreg_core.numerics.threads import block_slices, in_threads, summed
from genreg_core.solvers.problem import Problem
from genreg_core.solvers.tracing import Trace

BLOCK_CELLS = 100_000


@dataclass(frozen=True)
class Path:
    terms: Ints
    """The terms that some solution uses, in order. The arrays below cover only these."""
    coefficients: Floats
    """Solutions x predictors x (1 + terms), on the original scale, intercept first."""
    theta: Floats
    """Solutions x the family's other parameters."""
    active: Bools
    """Solutions x predictors x terms: what is in the model. An unpenalized slope can be exactly 0 and still count."""
    lambdas: Floats | None = None
    ridge: Floats | None = None
    """Predictors x terms: the penalty's curvature in each scaled slope, per unit of lambda."""
    details: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """What only its method knows. An array whose name starts with 'each_' has a row for each solution."""
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.coefficients)

    @classmethod
    def from_trace(cls, problem: Problem, trace: Trace, lambdas: Floats | None) -> "Path":
        coefficients = problem.scaling.columns(trace.terms).to_original(trace.coefficients)
        lambdas = None if lambdas is None else lambdas[: len(coefficients)]
        return cls(trace.terms, coefficients, trace.theta, coefficients[..., 1:] != 0, lambdas).with_scale(problem)

    @classmethod
    def stacked(cls, paths: Sequence["Path"]) -> "Path":
        """The solutions of several paths in a row, without their lambdas, details or notes."""
        terms = np.unique(np.concatenate([path.terms for path in paths]))
        wide = [path.over(terms) for path in paths]
        coefficients, theta = np.concatenate([p.coefficients for p in wide]), np.concatenate([p.theta for p in wide])
        return cls(terms, coefficients, theta, np.concatenate([p.active for p in wide]))

    def over(self, terms: Ints) -> "Path":
        """The same solutions, written over a larger sorted set of terms."""
        places = np.searchsorted(terms, self.terms)

        def widened(values: NDArray[Any]) -> NDArray[Any]:
            wide = np.zeros((*values.shape[:-1], len(terms)), values.dtype)
            wide[..., places] = values
            return wide

        coefficients = np.concatenate([self.coefficients[..., :1], widened(self.coefficients[..., 1:])], axis=-1)
        ridge = None if self.ridge is None else widened(self.ridge)
        return replace(self, terms=terms, coefficients=coefficients, active=widened(self.active), ridge=ridge)

    def take(self, solutions: slice | Ints) -> "Path":
        return replace(
            self,
            coefficients=self.coefficients[solutions],
            theta=self.theta[solutions],
            active=self.active[solutions],
            lambdas=None if self.lambdas is None else self.lambdas[solutions],
            details={
                name: held[solutions] if name.startswith("each_") else held for name, held in self.details.items()
            },
        )

    def solution(self, index: int) -> "Path":
        """A path of one, over only its own terms. A path that never zeroes any keeps them all."""
        one = self.take(slice(index, index + 1))
        used = (one.active | (one.coefficients[..., 1:] != 0)).any(axis=(0, 1)) | ("dense" in self.details)
        return replace(
            one,
            terms=self.terms[used],
            coefficients=one.coefficients[..., np.concatenate([[True], used])],
            active=one.active[..., used],
            ridge=None if self.ridge is None else self.ridge[:, used],
        )

    def noting(self, *notes: str) -> "Path":
        return replace(self, notes=(*self.notes, *notes))

    def with_scale(self, problem: Problem) -> "Path":
        """Least squares leaves the scale out of the search: it is the root mean squared error."""
        if not problem.least_squares:
            return self
        rounding = 1e-16 * (np.abs(problem.target).max() or 1.0)
        return replace(self, theta=np.log(np.maximum(np.sqrt(self.mean_squared_errors(problem)), rounding))[:, None])

    def predictors(self, used_terms: Matrix) -> Floats:
        """Predictors x solutions x rows, without the offset, from a matrix of this path's own terms."""
        flat = self.coefficients.swapaxes(0, 1).reshape(-1, 1 + len(self.terms))
        eta = used_terms.times(flat[:, 1:])
        eta += flat[:, :1]
        return eta.reshape(-1, len(self), used_terms.n_rows)

    def mean_squared_errors(self, problem: Problem) -> Floats:
        if "moments" in vars(problem) and len(problem.sample) > len(self.terms) / 2:
            errors = problem.moments.columns(self.terms).mean_squared_errors(self.coefficients[:, 0])
            if errors is not None:
                return errors
        matrix, mass = problem.columns(self.terms).matrix, problem.sample.mass

        def of_block(rows: slice) -> Floats:
            return (self.predictors(matrix.rows(rows))[0] - problem.target[rows]) ** 2 @ mass[rows]

        return summed(of_block, block_slices(len(mass), BLOCK_CELLS // len(self))) / mass.sum()

    def neg_log_likelihoods(self, problem: Problem) -> Floats:
        """Each solution's -LogLikelihood on the problem's rows, at its own parameters."""
        family, sample = problem.family, problem.sample
        if problem.least_squares:
            log_scale = self.theta[:, 0]
            spread = log_scale + self.mean_squared_errors(problem) * np.exp(-2 * log_scale) / 2
            return sample.mass.sum() * spread + sample.mass @ least_squares_constant(problem)
        matrix = problem.columns(self.terms).matrix
        if not family.separable:
            runs = block_slices(len(self), max(4, BLOCK_CELLS // len(sample)))
            parts = [self.take(run) for run in runs]
            losses = in_threads(
                lambda part: summed_loss(problem, slice(None), part.predictors(matrix), part.theta), parts
            )
            return np.concatenate(list(losses))
        blocks = block_slices(len(sample), BLOCK_CELLS // len(self))
        return summed(lambda rows: summed_loss(problem, rows, self.predictors(matrix.rows(rows)), self.theta), blocks)


def least_squares_constant(problem: Problem) -> Floats:
    """Each row's -LogLikelihood under a perfect fit with a scale of 1: every constant of the density."""
    perfect = problem.family.working_response(problem.sample)
    assert perfect is not None
    return -problem.family.log_likelihood(problem.sample, perfect[None, None], np.zeros((1, 1))).value[0]


def summed_loss(problem: Problem, rows: slice | Ints, eta: Floats, theta: Floats) -> Floats:
    """The -LogLikelihood of some rows for each solution, from linear predictors without the offset."""
    sample = problem.sample if isinstance(rows, slice) and rows == slice(None) else problem.sample.take(rows)
    likelihood = problem.family.log_likelihood(sample, eta if sample.offset is None else eta + sample.offset, theta)
    return -(np.broadcast_to(likelihood.value, eta.shape[1:]) @ sample.mass)

"""Ridge paths. Every term is always active, so one eigendecomposition replaces the active-set search."""

import numpy as np
from scipy import linalg

from genreg_core.arrays import Bools, Floats
from genreg_core.numerics.threads import lazy
from genreg_core.progress import Progress
from genreg_core.solvers.basis import Basis, row_space_basis
from genreg_core.solvers.objectives import Likelihood
from genreg_core.solvers.penalty import ElasticNet
from genreg_core.solvers.problem import Problem
from genreg_core.solvers.quantile import QuantileTracer
from genreg_core.solvers.tracing import Trace, Tracer

NEGLIGIBLE = 1e-12


class Spectrum:
    """A quadratic's penalized coordinates diagonalized, after eliminating the unpenalized ones."""

    def __init__(self, gram: Floats, penalized: Bools) -> None:
        self._penalized = penalized
        self._inverse = np.linalg.pinv(gram[np.ix_(~penalized, ~penalized)], rcond=NEGLIGIBLE, hermitian=True)
        cross = gram[np.ix_(~penalized, penalized)]
        self._carried = self._inverse @ cross
        values, vectors = linalg.eigh(gram[np.ix_(penalized, penalized)] - cross.T @ self._carried, driver="evd")
        real = values > NEGLIGIBLE * values.max(initial=0)
        self.values, self._vectors = values[real], vectors[:, real]

    def solve(self, products: Floats, ridges: Floats) -> Floats:
        free, penalized = ~self._penalized, self._penalized
        rotated = (products[penalized] - products[free] @ self._carried) @ self._vectors
        x = np.empty((len(ridges), len(products)))
        x[:, penalized] = (rotated / (self.values + ridges[:, None])) @ self._vectors.T
        x[:, free] = self._inverse @ products[free] - x[:, penalized] @ self._carried.T
        return x


class RidgeTracer:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._wide = problem.n_terms > len(problem.sample)

    @lazy
    def _basis(self) -> Basis:
        return row_space_basis(self._problem) if self._wide else Basis(self._problem.terms)

    @lazy
    def _forced(self) -> Bools:
        forced = self._problem.forced
        return np.arange(self._basis.terms.matrix.n_terms) < forced.sum() if self._wide else forced

    @lazy
    def _equations(self) -> tuple[Floats, Floats]:
        problem = self._problem
        if not self._wide:
            return problem.moments.normal_equations(problem.scaling)
        share = problem.sample.mass / problem.sample.mass.sum()
        level = problem.sample.mean(problem.target) * problem.intercept
        products = self._basis.terms.collect((problem.target - level) * share)
        products[0] = level
        return self._basis.terms.gram(share), products

    @lazy
    def spectrum(self) -> Spectrum:
        return Spectrum(self._equations[0], np.concatenate([[False], ~self._forced]))

    @lazy
    def _likelihood(self) -> tuple[Likelihood, Tracer]:
        objective = Likelihood.of(self._problem, self._basis.terms)
        return objective, Tracer(objective, self._forced)

    @lazy
    def unit(self) -> float:
        """The lambda at which the penalty bends the loss as much as a term of variance 1 does at the null model."""
        if self._problem.least_squares or self._problem.family.measure is None:
            return self._problem.response_scale if self._problem.least_squares else 1.0
        objective, tracer = self._likelihood
        loss = objective.loss
        bend = loss.by_row(loss.likelihood(tracer.null[None]).second(0, 0))[0]
        return abs(loss.sample.mean(bend)) * float(loss.phi(tracer.null)) * self._problem.response_scale

    def _tolerance(self, tracer: Tracer) -> float:
        """In the basis, so that the promised optimality holds for the terms themselves."""
        rotation = self._basis.rotation
        if rotation is None:
            return tracer.tolerance
        shrinkage = np.abs(tracer.null_gradient @ rotation.T).max() / np.abs(tracer.null_gradient).max()
        return float(tracer.tolerance * shrinkage / np.abs(rotation).sum(axis=1).max())

    def trace(self, lambdas: Floats, progress: Progress) -> Trace:
        problem = self._problem
        if problem.least_squares:
            coefficients = self.spectrum.solve(self._equations[1], lambdas / problem.response_scale)[:, None]
            theta: Floats = np.empty((len(lambdas), 0))
        elif problem.family.measure is None:
            kinked = QuantileTracer(problem, self._basis.terms, self._forced)
            l2 = (~self._forced / problem.response_scale)[None]
            found = kinked.trace(ElasticNet(kinked.layout, 0 * l2, l2), lambdas, progress)
            coefficients, theta = np.zeros((len(found.theta), 1, kinked.layout.size)), found.theta
            coefficients[..., [0, *(1 + found.terms)]] = found.coefficients
        else:
            objective, tracer = self._likelihood
            layout = objective.layout
            l2 = np.tile(~self._forced / problem.response_scale, (layout.n_predictors, 1))
            levels = np.concatenate([[4 * lambdas[0] + self.unit], lambdas])
            x = objective.solve(ElasticNet(layout, 0 * l2, l2), levels, tracer.null, self._tolerance(tracer), progress)
            coefficients, theta = layout.coefficients(x), layout.theta(x)
        if self._wide:
            coefficients = self._basis.to_scaled(coefficients)
        return Trace(np.arange(problem.n_terms), coefficients, theta)

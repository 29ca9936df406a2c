"""The loss around one solution, on its active terms: what its degrees of freedom and its errors are made from."""

import numpy as np

from genreg_core.arrays import Bools, Floats
from genreg_core.methods.path import Path
from genreg_core.numerics.threads import lazy
from genreg_core.solvers.basis import Basis, conditioned_basis, rank_of, row_space_basis
from genreg_core.solvers.loss import Loss
from genreg_core.solvers.problem import Problem


class LocalFit:
    """Coordinates are those of a basis of the active terms, in units of the mean negative log-likelihood."""

    def __init__(self, problem: Problem, solution: Path) -> None:
        """`solution` is a path of one."""
        self.solution = solution
        level = 0.0 if solution.lambdas is None else float(solution.lambdas[0])
        ridge = np.zeros(solution.active.shape[1:]) if solution.ridge is None else level * solution.ridge
        # With more terms than rows, ridge is computed in the space that the rows span.
        self._in_row_space = len(solution.terms) > len(problem.sample) and "dense" in solution.details
        self.part = problem.columns(solution.terms)
        self.phi = float(problem.family.phi_rule(problem.sample).value(solution.theta[0, -1:].sum()))
        self._ridge = ridge / self.phi
        self.unpenalized = level == 0

    @lazy
    def basis(self) -> Basis:
        if self._in_row_space:
            return row_space_basis(self.part)
        if self.unpenalized and self.solution.active.all():
            rank = rank_of(self.part)
            if len(rank.kept) == self.part.n_terms:
                return conditioned_basis(self.part, rank)
        return Basis(self.part.terms)

    @lazy
    def eta(self) -> Floats:
        """Predictors x 1 x rows, without the offset."""
        return self.solution.predictors(self.part.matrix)

    @lazy
    def loss(self) -> Loss:
        """Its coefficients are measured from the solution."""
        return Loss(self.basis.terms, self.part.family, self.part.sample, base=self.eta)

    @lazy
    def x(self) -> Floats:
        return np.concatenate([np.zeros(self.loss.layout.n_coefficients), self.solution.theta[0]])

    @lazy
    def _basis_width(self) -> int:
        return self.basis.terms.matrix.n_terms if self._in_row_space else self.part.n_terms

    @lazy
    def ridge(self) -> Floats:
        """The penalty's curvature in each coordinate."""
        layout = self.part.layout.with_terms(self._basis_width)
        if not self._in_row_space:
            return layout.spread(self._ridge)
        return layout.spread(self._ridge.max() * (np.arange(self._basis_width) >= self.part.forced.sum()))

    @lazy
    def curvature(self) -> Floats:
        """The penalty's second derivatives."""
        return np.diag(self.ridge)

    @lazy
    def free(self) -> Bools:
        """The coordinates that were estimated: not zeroed, absent, or resting on a bound."""
        layout = self.part.layout.with_terms(self._basis_width)
        free = layout.spread(np.ones(1) if self._in_row_space else 1.0 * self.solution.active[0])
        layout.coefficients(free)[:, 0] = self.part.intercept
        layout.theta(free)[:] = ~layout.bounded[layout.n_coefficients :] | (self.solution.theta[0] > 0)
        return free > 0

    @lazy
    def gram(self) -> Floats:
        """The weighted mean cross-products of the intercept and the basis."""
        if not self._in_row_space and (not self.unpenalized or self.basis.rotation is None):
            return self.part.moments.normal_equations(self.part.scaling)[0]
        return self.basis.terms.gram(self.part.sample.mass / self.part.sample.mass.sum())

    @lazy
    def hessian(self) -> Floats:
        return self.loss.hessian(self.x)

    def effective_coefficients(self) -> float:
        """The trace of (H + R)^-1 H over the intercepts and the nonzero slopes."""
        count = len(self.free) - len(self.part.layout.parameters)
        free = np.flatnonzero(self.free[:count])
        hessian = self.gram / self.phi if self.part.least_squares else self.hessian
        if not free.size:
            return 0.0
        inverse = np.linalg.inv(hessian[np.ix_(free, free)] + np.diag(self.ridge[free]))
        return float(len(free) - inverse.diagonal() @ self.ridge[free])

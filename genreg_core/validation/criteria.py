"""Information criteria, and the number of parameters that they charge for."""

from dataclasses import dataclass

import numpy as np

from genreg_core.arrays import Floats
from genreg_core.families.base import SCALE
from genreg_core.methods.local import LocalFit
from genreg_core.methods.path import Path
from genreg_core.numerics.threads import in_threads, lazy
from genreg_core.solvers.problem import Problem
from genreg_core.spec import Spec


def parameter_counts(problem: Problem, path: Path, spec: Spec) -> Floats:
    """k for each solution."""
    intercepts = problem.family.n_predictors * (problem.intercept and spec.fixed_intercept is None)
    if "each_degrees_of_freedom" in path.details:
        counts = path.details["each_degrees_of_freedom"] + intercepts
    elif path.ridge is None or problem.family.measure is None:
        counts = path.active.sum(axis=(1, 2)) + intercepts
    else:
        each = in_threads(lambda i: LocalFit(problem, path.solution(i)).effective_coefficients(), range(len(path)))
        counts = np.array(list(each))
    return counts + float(len(problem.family.parameters))


@dataclass(frozen=True)
class Evidence:
    """What a criterion may look at, for each solution of a path on some rows."""

    problem: Problem
    path: Path
    k: Floats
    adaptive: bool = False

    @lazy
    def deviance(self) -> Floats:
        """-2 log-likelihood."""
        return 2 * self.path.neg_log_likelihoods(self.problem)

    @property
    def n(self) -> float:
        return self.problem.sample.count


def aic(fit: Evidence) -> Floats:
    return fit.deviance + 2 * fit.k


def aicc(fit: Evidence) -> Floats:
    return np.where(fit.k < fit.n - 1, aic(fit) + 2 * fit.k * (fit.k + 1) / (fit.n - fit.k - 1), np.nan)


def bic(fit: Evidence) -> Floats:
    return fit.deviance + fit.k * np.log(fit.n)


def eric(fit: Evidence) -> Floats:
    """Hui, Warton and Foster's criterion with nu = 1/2: the weaker the penalty, the more each slope costs."""
    problem, lambdas = fit.problem, fit.path.lambdas
    assert lambdas is not None
    family = problem.family
    phi = family.phi_rule(problem.sample).value(fit.path.theta[:, -1:].sum(axis=1))
    # An adaptive lambda is in the units of the loss. A plain one is per unit of slope, for which the Scale stands.
    reference = np.sqrt(phi) if SCALE in family.parameters and not fit.adaptive else phi
    unpenalized = (
        family.n_predictors * problem.intercept
        + len(family.parameters)
        + fit.path.active[..., problem.forced[fit.path.terms]].sum(axis=(1, 2))
    )
    charge = np.log(np.maximum(reference / np.where(lambdas > 0, lambdas, np.nan), 1))
    return fit.deviance + (fit.k - unpenalized) * charge

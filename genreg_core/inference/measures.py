"""How well a solution fits each set of rows."""

from dataclasses import dataclass

import numpy as np

from genreg_core.fitted import Fitted
from genreg_core.inference.solution import Solution
from genreg_core.methods.likelihood import fit_unpenalized
from genreg_core.numerics.matrix import Dense
from genreg_core.solvers.problem import Problem
from genreg_core.validation.criteria import Evidence, aicc, bic


@dataclass(frozen=True)
class Measures:
    n_rows: int
    sum_of_frequencies: float
    neg_log_likelihood: float
    """For quantile regression, the summed check loss."""
    null_neg_log_likelihood: float
    n_parameters: float
    bic: float
    aicc: float
    generalized_r_square: float


def _intercept_only(problem: Problem) -> Problem:
    empty = Dense(np.empty((len(problem.sample), 0)))
    return Problem(lambda: empty, problem.family, problem.sample, True, np.zeros(0, bool))


def null_losses(fitted: Fitted) -> dict[str, float]:
    """The -LogLikelihood of the intercept-only model, refitted on each set."""
    losses = {}
    for name, problem in fitted.data.problems.items():
        sample, bare = problem.sample, _intercept_only(problem)
        fittable = not sample.is_constant and (problem.family.separable or sample.exact.any())
        losses[name] = float(fit_unpenalized(bare).path.neg_log_likelihoods(bare)[0]) if fittable else np.nan
    return losses


def measures(solution: Solution, set_name: str = "Training") -> Measures:
    fitted = solution.fitted
    problem, null = fitted.data.problems[set_name], fitted.once(null_losses)[set_name]
    evidence = Evidence(problem, solution.path, np.array([solution.n_parameters]))
    loss, count = float(evidence.deviance[0] / 2), problem.sample.count
    if problem.least_squares and fitted.family.link == "Identity":
        r_square = 1 - solution.path.mean_squared_errors(problem)[0] / problem.sample.deviation(problem.target) ** 2
    else:
        r_square = -np.expm1(2 * (loss - null) / count)
        r_square /= -np.expm1(-2 * null / count) if fitted.family.measure == "discrete" else 1
    has_likelihood = 1.0 if fitted.family.measure else np.nan
    return Measures(
        1 + int(np.count_nonzero(np.diff(fitted.data.rows_of(set_name)))),  # a row can be listed for several folds
        float(problem.sample.mass.sum() * fitted.data.weight_unit),
        loss,
        null,
        solution.n_parameters,
        float(bic(evidence)[0] * has_likelihood),
        float(aicc(evidence)[0] * has_likelihood),
        float(r_square * has_likelihood) if np.isfinite(r_square + null) else np.nan,
    )

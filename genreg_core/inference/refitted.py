"""Tests and limits for terms that were chosen elsewhere, from an unpenalized fit that may be separated."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy import sparse, special

from genreg_core.arrays import Floats, Ints
from genreg_core.inference.covariance import covariance_of
from genreg_core.methods.likelihood import fit_terms
from genreg_core.methods.local import LocalFit
from genreg_core.methods.steps.likelihood_model import RUNAWAY_VARIANCE, inverse_root
from genreg_core.numerics.threads import computing
from genreg_core.solvers.loss import Loss
from genreg_core.solvers.newton import MOST_STEPS, newton_steps
from genreg_core.solvers.penalty import ElasticNet
from genreg_core.solvers.problem import Problem

AFFORDABLE_REFITS = 2e8
"""Rows times coefficients cubed. Past this the Wald test stands in for the likelihood ratio, unless separated."""
SETTLED = 1e-8
PINNING = 1e12
"""A lasso weight that holds a slope at zero."""
NEAR_ZERO = 0.05


@dataclass(frozen=True)
class SlopeTests:
    """Arrays of one shape, with an entry for each slope. An untested one has a root of 0 and an infinite error."""

    estimates: Floats
    errors: Floats
    roots: Floats
    """The size of the t ratio, or the square root of the chi-square, against a slope of zero."""
    df: Floats

    @property
    def p_values(self) -> Floats:
        return 2 * special.stdtr(self.df, -self.roots)

    @computing()
    def limits(self, significance: Floats) -> tuple[Floats, Floats]:
        """Limits that leave out zero exactly when the test rejects it.

        Between the estimate and zero they follow a curve that has the likelihood's own curvature at the one and its
        height at the other. Elsewhere they are never narrower than the standard error makes them. Under separation
        that leaves only the sign: from zero to infinity.
        """
        reach, size = -special.stdtrit(self.df, significance / 2), np.abs(self.estimates)
        bend = np.where(self.roots > NEAR_ZERO, 1 / size - 1 / (self.errors * self.roots), 0)
        inward, outward = (1 / np.maximum(1 / (self.errors * reach) + side * bend, 0) for side in (1, -1))
        past_zero = np.maximum(inward, size + self.errors * (reach - self.roots))
        near = np.where(reach < self.roots, np.maximum(size - inward, 0), size - past_zero)
        far = size + np.maximum(outward, self.errors * reach)
        return np.where(self.estimates > 0, near, -far), np.where(self.estimates > 0, far, -near)


def slope_tests(problem: Problem, terms: Ints, wanted: Ints, groups: Ints | None) -> SlopeTests | None:
    """Predictors x the wanted ones among these sorted terms. None where the likelihood has no maximum.

    `groups` numbers from 0 the groups of rows that may depend on each other.
    """
    fitted = fit_terms(problem, terms)
    if not fitted.converged:
        return None
    local, kept = LocalFit(problem, fitted.path), fitted.path.terms
    df = problem.sample.count - len(kept) - problem.intercept if problem.least_squares else np.inf
    covariance = covariance_of(local, sandwich=False, error_df=df if problem.least_squares else None)
    variances = (covariance.coefficients[..., 1:] ** 2).sum(axis=0)
    runaway = fitted.separated & ((variances > RUNAWAY_VARIANCE * local.phi) | covariance.undetermined[:, 1:])
    slopes = local.part.scaling.to_scaled(fitted.path.coefficients[0])[:, 1:]
    # A term that stands in for one that these rows cannot tell from it would be credited with both effects.
    tested = np.isin(kept, wanted) & ~np.isin(
        kept, terms[np.concatenate([[], *fitted.rank.dependent.values()]).astype(int)]
    )
    tested = tested & (runaway | ((variances > 0) & ~covariance.undetermined[:, 1:]))
    errors = np.where(runaway | ~tested, np.inf, np.sqrt(variances))
    roots = np.abs(slopes) / errors
    if not problem.least_squares:
        affordable = len(problem.sample) * (slopes.size + 1) ** 3 < AFFORDABLE_REFITS
        refitted = tested & (runaway | (affordable & (roots > NEAR_ZERO)))
        roots[refitted] = _likelihood_roots(local, np.argwhere(refitted), fitted.separated)
    robust, robust_df = (_sandwich_variances(local), df) if groups is None else _group_variances(local, groups)
    widening = np.sqrt(np.fmax(np.where(runaway, 1, robust / variances), 1))
    tested &= robust_df > 0.99

    def by_wanted(values: Floats, absent: float) -> Floats:
        full = np.full((len(values), len(wanted)), absent)
        full[:, np.isin(wanted, kept)] = np.where(tested, values, absent)[:, np.isin(kept, wanted)]
        return full

    units = local.part.scaling.inverse_scale
    return SlopeTests(
        by_wanted(slopes * units, 0.0),
        by_wanted(errors * widening * units, np.inf),
        by_wanted(roots / widening, 0.0),
        np.full((len(slopes), len(wanted)), max(min(df, robust_df), 1.0)),
    )


def _likelihood_roots(local: LocalFit, places: Ints, separated: bool) -> Floats:
    """For each (predictor, term), from a refit with that slope at zero. A refit that does not settle shows nothing."""
    part = local.part
    loss = Loss(part.terms, part.family, part.sample)
    best = loss.layout.join(part.scaling.to_scaled(local.solution.coefficients[0]), local.solution.theta[0])
    least, roots = loss.value_and_gradient(best)[0], np.zeros(len(places))
    can_separate = part.family.response != "numbers" and not loss.layout.bounded.any()
    for i, (predictor, term) in enumerate(places):
        penalty, start = ElasticNet.none(loss.layout), loss.start() if separated else best.copy()
        pinned = penalty.l1.copy()
        pinned[predictor, term], loss.layout.slopes(start)[predictor, term] = PINNING, 0
        steps = newton_steps(loss, ElasticNet(loss.layout, pinned, penalty.l2), 1.0, start, loss.layout.size)
        for step, hessian in islice(steps, MOST_STEPS):
            if step.decrease < SETTLED:
                statistic = 2 * max(step.value - least, 0)
                if can_separate:  # near separation the likelihood ratio runs high, and the score statistic does not
                    statistic = min(statistic, float(((inverse_root(hessian) @ step.gradient) ** 2).sum()))
                roots[i] = np.sqrt(part.sample.mass.sum() * statistic)
                break
    return roots


def _sandwich_variances(local: LocalFit) -> Floats:
    return (covariance_of(local, sandwich=True).coefficients[..., 1:] ** 2).sum(axis=0)


def _group_variances(local: LocalFit, groups: Ints) -> tuple[Floats, float]:
    """The sandwich over whole groups' summed scores, and its degrees of freedom.

    Terms use those up as far as they differ between the groups rather than within them.
    """
    part, count = local.part, int(groups.max()) + 1
    membership = sparse.csr_array((part.sample.mass, (groups, np.arange(len(groups)))))
    likelihood, terms = local.loss.likelihood(local.x[None]), part.terms.dense()
    if part.family.separable:
        slopes = (local.loss.by_row(likelihood.first(k))[0] for k in range(part.layout.n_predictors))
        scores = np.hstack([membership @ (slope[:, None] * terms) for slope in slopes])
    else:
        scores = membership @ part.family.row_scores(likelihood, terms)
    factor = covariance_of(local, sandwich=False).coefficients
    flat = factor.reshape(len(factor), -1)
    influences = (scores @ flat.T @ flat).reshape(count, *factor.shape[1:])
    totals = membership @ terms
    between = totals.T @ (totals / membership.sum(axis=1)[:, None])
    used = np.trace(np.linalg.pinv(part.terms.gram(part.sample.mass), hermitian=True) @ between)
    df = count - used - (not part.family.has_intercept)
    return (influences[..., 1:] ** 2).sum(axis=0) * count / max(df, 1), float(df)

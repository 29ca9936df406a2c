"""How well a solution predicts, from 0 for a model without effects to 1, on the most independent rows there are."""

from dataclasses import dataclass, replace

import numpy as np

from genreg_core.fitted import Fitted
from genreg_core.inference.checks.scored import HELD_OUT, scored_sets
from genreg_core.inference.measures import measures
from genreg_core.inference.solution import Solution
from genreg_core.methods.likelihood import fit_unpenalized
from genreg_core.preparation.dataset import NO_FOLD


@dataclass(frozen=True)
class Skill:
    set_name: str
    value: float
    """The Generalized RSquare; for a quantile, the share of the check loss that the effects remove."""


def skill(solution: Solution) -> Skill:
    """Of the first that has a figure among Test, Validation, the folds' held-out rows and Training."""
    fitted = solution.fitted
    for name in ("Test", "Validation"):
        if name in fitted.data.problems and np.isfinite(value := _on_set(solution, name)):
            return Skill(name, value)
    if fitted.selection.fold_fits is not None:
        value = _from_criterion(solution) if fitted.family.separable else _from_pooled_folds(solution)
        if np.isfinite(value):
            return Skill(HELD_OUT, value)
    return Skill("Training", _on_set(solution, "Training"))


def _on_set(solution: Solution, name: str) -> float:
    found = measures(solution, name)
    if solution.fitted.family.measure:
        return found.generalized_r_square
    return 1 - found.neg_log_likelihood / (found.null_neg_log_likelihood or np.nan)


def _null_criterion(fitted: Fitted) -> float:
    """The mean loss of the intercept alone on the held-out rows, which count as they do in the folds' curve."""
    folds, bare = fitted.data.folds, fitted.data.problem.columns(np.arange(0))
    if not fitted.validation.one_copy or fitted.spec.fold_group:
        totals = np.bincount(folds - NO_FOLD, bare.sample.mass)
        bare = bare.with_sample(replace(bare.sample, weight=bare.sample.weight / totals[folds - NO_FOLD]))
    bare = bare.with_freq(bare.sample.freq * (folds != NO_FOLD))
    bare.intercept = True
    if bare.sample.is_constant:
        return np.nan
    return float(fit_unpenalized(bare).path.neg_log_likelihoods(bare)[0] / bare.sample.count)


def _from_criterion(solution: Solution) -> float:
    """The validation curve already holds each solution's held-out loss, so no row is read."""
    fitted = solution.fitted
    curve, null = fitted.selection.criterion, fitted.once(_null_criterion)
    loss, least = curve[solution.id], curve[fitted.best]
    if fitted.family.measure is None:
        return float(1 - loss / null)
    if fitted.data.problem.least_squares:  # the curve is linear in the squared error, at the best one's variance
        return float(1 - np.exp(2 * (least - null)) * (1 + 2 * (loss - least)))
    ceiling = -np.expm1(-2 * null) if fitted.family.measure == "discrete" else 1
    return float(-np.expm1(2 * (loss - null)) / ceiling)


def _from_pooled_folds(solution: Solution) -> float:
    """A partial likelihood's curve has no null to compare with, so the held-out predictions are scored together."""
    held = next((scored for scored in scored_sets(solution) if scored.name == HELD_OUT), None)
    if held is None:
        return np.nan
    sample = held.sample
    eta = np.stack([held.eta[0], np.zeros(len(sample)) if sample.offset is None else sample.offset])
    own, null = held.family.log_likelihood(sample, eta[None], np.empty((2, 0))).value @ sample.mass
    return float(-np.expm1(2 * (null - own) / sample.count))

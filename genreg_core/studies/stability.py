"""Stability selection on complementary pairs (Meinshausen and Bühlmann 2010; Shah and Samworth 2013)."""

from dataclasses import dataclass

import numpy as np

from genreg_core.arrays import Bools, Floats, Ints
from genreg_core.errors import InputError
from genreg_core.fitted import Fitted, StudyResult
from genreg_core.methods.method import Request
from genreg_core.progress import Progress
from genreg_core.solvers.problem import Problem
from genreg_core.studies.halves import PAIRS, Halves
from genreg_core.validation.held_out import fit_part, refuse_degenerate

STABILITY = "stability"
MOST_ENSEMBLE_MEMBERS = 15


def has_stability(fitted: Fitted) -> bool:
    return fitted.method.selects and not fitted.data.forced.all()


def _selections(fitted: Fitted, half: Problem, request: Request) -> tuple[Ints, Bools] | None:
    """A half's terms, and solutions x predictors x those terms of what it selects. None if it has no fit."""
    try:
        refuse_degenerate(fitted.data, half, "of one half", "response")
        path = fit_part(fitted.method, half, request)
    except InputError:
        return None
    if "nonzero_share" in path.details:  # nearly every term is in some member of an ensemble, so the members vote
        return path.terms, path.details["nonzero_share"][None] > 0.5
    return path.terms, path.active


def stability_study(fitted: Fitted, progress: Progress) -> StudyResult:
    if not has_stability(fitted):
        raise InputError(f"This {fitted.method_label} fit selects no terms. Choose a method that does.", "method")
    spec = fitted.spec.model_copy(update={"ensemble_size": min(fitted.spec.ensemble_size, MOST_ENSEMBLE_MEMBERS)})
    halves, request = Halves(fitted.data), Request(spec, fitted.design, like=fitted.solutions)

    def of_pair(pair: int) -> list[tuple[Ints, Bools] | None]:
        return [_selections(fitted, half, request) for half in halves.problems(halves.first_freq(pair))]

    # Terms come first, since each half adds to whole rows of this.
    counts = np.zeros((fitted.design.n_terms, len(fitted.solutions), fitted.family.n_predictors), np.uint8)
    failed = 0
    for pair in halves.each(of_pair, progress, "Refitting on halves"):
        for terms, selected in filter(None, pair):
            counts[terms] += selected.transpose(2, 0, 1)
        failed += sum(half is None for half in pair)
    halves.refuse_if_many_failed(failed / (2 * PAIRS))
    terms = np.flatnonzero(counts.any(axis=(1, 2)))
    return {
        "terms": terms,
        "counts": np.ascontiguousarray(counts[terms].transpose(1, 2, 0)),
        "halves": np.array(2 * PAIRS),
        "failed": np.array(failed),
    }


@dataclass(frozen=True)
class Stability:
    """A finished study, over the slopes that some half selects and that are not forced in."""

    slopes: Ints
    """Positions in `Fitted.slope_labels`."""
    counts: Ints
    """Solutions x those slopes: how many halves select each."""
    halves: int
    failed: int
    """Halves without a fit, which count as selecting nothing."""
    candidates: int
    """How many slopes there are to select from."""

    def frequencies(self, solution: int) -> Floats:
        return self.counts[solution] / self.halves

    @property
    def mean_sizes(self) -> Floats:
        """For each solution, how many slopes a half selects on average."""
        return self.counts.sum(axis=1) / self.halves

    def bound(self, mean_size: Floats | float, threshold: Floats | float) -> Floats:
        """On the expected number of false selections among the terms with at least this frequency, above a half."""
        margin = np.where(np.greater(threshold, 0.5), 2 * np.asarray(threshold) - 1, np.nan)
        return np.square(mean_size) / (margin * self.candidates)


def stability_of(fitted: Fitted) -> Stability:
    study, n_predictors = fitted.studies[STABILITY], fitted.family.n_predictors
    free = ~fitted.data.forced & fitted.data.problem.scaling.varying
    kept = free[study["terms"]]
    slopes = (np.arange(n_predictors)[:, None] * fitted.design.n_terms + study["terms"][kept]).ravel()
    counts = study["counts"][..., kept].reshape(len(fitted.solutions), len(slopes))
    return Stability(slopes, counts, int(study["halves"]), int(study["failed"]), max(int(free.sum()), 1) * n_predictors)

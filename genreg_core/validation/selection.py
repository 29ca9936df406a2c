"""Fits a method's path, judges each solution, and picks the best."""

from dataclasses import dataclass, replace

import numpy as np

from genreg_core.arrays import Bools, Floats
from genreg_core.errors import InputError
from genreg_core.methods import METHODS
from genreg_core.methods.method import Request
from genreg_core.methods.path import Path
from genreg_core.preparation.dataset import NO_FOLD, Dataset
from genreg_core.progress import Progress, portion
from genreg_core.validation import VALIDATIONS, Validation
from genreg_core.validation.criteria import Evidence, parameter_counts
from genreg_core.validation.held_out import FoldFits, fold_scores, set_scores

PATIENCE = 10
FIRST_ATTEMPT = 40
CRITERION_ZONES = (4.0, 10.0)
FOLD_ZONES = (1.0, 2.5)


@dataclass(frozen=True)
class Selection:
    title: str
    criterion: Floats
    """For each solution; NaN where it is undefined, and everywhere without validation."""
    eligible: Bools
    best: int
    zone_widths: tuple[float, float] | None = None
    """How far above the best the green and the yellow zone reach."""
    spread: Floats | None = None
    """The standard error over the folds."""
    training: Floats | None = None
    fold_fits: FoldFits | None = None
    notes: tuple[str, ...] = ()

    @property
    def zones(self) -> list[str]:
        green, yellow = self.zone_widths or (-np.inf, -np.inf)
        above = np.where(self.eligible, self.criterion - self.criterion[self.best], np.inf)
        return np.select([above <= green, above <= yellow], ["green", "yellow"], "").tolist()

    def first_shown(self, choice: str, sizes: Floats) -> int:
        """The best solution, or the smallest or largest model in a zone."""
        end, _, zone = choice.partition("_")
        inside = np.flatnonzero(np.isin(self.zones, ["green", zone]))
        if not zone or not inside.size:
            return self.best
        grows = sizes[-1] >= sizes[0]
        return int(inside[0] if (end == "smallest") == grows else inside[-1])


def fit_and_select(data: Dataset, progress: Progress) -> tuple[Path, Selection]:
    validation = VALIDATIONS[data.spec.validation or ""]
    if not data.spec.early_stopping or not (validation.criterion or validation.holds_out):
        return _fit_up_to(data, validation, None, progress)
    limit = FIRST_ATTEMPT
    while True:  # doubling costs at most twice the steps, and needs nothing of the method or the folds
        path, selection = _fit_up_to(data, validation, limit, progress)
        record = np.fmin.accumulate(np.where(selection.eligible, selection.criterion, np.inf))
        stalled = np.flatnonzero((record[PATIENCE:] >= record[:-PATIENCE]) & np.isfinite(record[:-PATIENCE]))
        if stalled.size:
            path, selection = _fit_up_to(data, validation, int(stalled[0]) + PATIENCE + 1, progress)
            return path.noting(f"The path stops early, after {PATIENCE} steps without a better model."), selection
        if len(path) < limit:
            return path, selection
        limit *= 2


def _fit_up_to(data: Dataset, validation: Validation, limit: int | None, progress: Progress) -> tuple[Path, Selection]:
    method, problem = METHODS[data.spec.method], data.problem
    n_folds = int(data.folds.max()) - NO_FOLD
    own_share = max(0.9 / (1 + n_folds), 0.05)
    request = Request(data.spec, data.design, limit=limit, progress=portion(progress, 0, own_share))
    path = method.fit(problem, request)
    path = path.take(slice(limit))
    if validation.criterion:
        progress(own_share, f"Computing {validation.label}")
        evidence = Evidence(problem, path, parameter_counts(problem, path, data.spec), adaptive=data.spec.adaptive)
        return path, select_by_criterion(validation, evidence)
    title = "Scaled -LogLikelihood" if data.family.measure else "Mean Check Loss"
    if n_folds:
        request = replace(request, like=path, progress=portion(progress, own_share, 1))
        scores, repeats, fits = fold_scores(data, method, request, validation.one_copy)
        mean, count = repeats @ scores / repeats.sum(), repeats.sum()
        spread = np.sqrt(repeats @ (scores - mean) ** 2 / (count - 1) / count)
        chosen = _lowest(title, mean, np.isfinite(mean))
        widths = (FOLD_ZONES[0] * float(spread[chosen.best]), FOLD_ZONES[1] * float(spread[chosen.best]))
        return path, replace(chosen, zone_widths=widths, spread=spread, fold_fits=fits)
    if validation.holds_out:
        curve = set_scores(path, data.problems["Validation"])
        if len(path) > 1 and np.ptp(curve) < 1e-12 < np.ptp(path.active.sum(axis=(1, 2))):
            raise InputError(
                f"Every solution scores the same on the validation rows, which say nothing about the slopes of "
                f"'{data.spec.response}': it may have no events there. Split the rows otherwise, or use KFold.",
                "validation",
            )
        training = path.neg_log_likelihoods(problem) / problem.sample.mass.sum()
        return path, replace(_lowest(title, curve, np.isfinite(curve)), training=training)
    return path, Selection("", np.full(len(path), np.nan), np.ones(len(path), bool), len(path) - 1)


def select_by_criterion(validation: Validation, evidence: Evidence) -> Selection:
    assert validation.criterion is not None
    values = validation.criterion(evidence)
    eligible = np.isfinite(values)
    notes: tuple[str, ...] = ()
    if not eligible.any() and len(values) == 1:
        return Selection(validation.label, values, ~eligible, 0)
    modest = eligible & ~_near_saturation(validation, evidence)
    modest[np.argmin(evidence.k)] = eligible[np.argmin(evidence.k)]
    if modest.any():
        if values[eligible].min() < values[modest].min():
            notes = (
                f"{validation.label} is lower for some models that come close to fitting every row exactly. It is not "
                "to be trusted so near saturation, and they were not considered.",
            )
        eligible = modest
    return replace(_lowest(validation.label, values, eligible), zone_widths=CRITERION_ZONES, notes=notes)


def _near_saturation(validation: Validation, evidence: Evidence) -> Bools:
    problem, family, k = evidence.problem, evidence.problem.family, evidence.k
    # Censored rows and certain zeros count in N, but a scale collapses once the other rows alone are fitted exactly.
    rows = float(problem.sample.freq @ family.informative(problem.sample)) if problem.layout.has_scale else 0
    crowded = k > (rows or evidence.n) / 2 if validation.capped or 0 < rows < evidence.n else np.zeros(len(k), bool)
    if family.response == "numbers" or problem.sample.trials is not None:
        return crowded
    # A few dozen terms can classify hundreds of rows perfectly, by chance, long before k comes near N.
    return crowded | (evidence.deviance < k)


def _lowest(title: str, values: Floats, eligible: Bools) -> Selection:
    if not eligible.any():
        raise InputError(
            f"{title} is undefined for every solution, usually because there are too few rows. "
            "Choose another validation method.",
            "validation",
        )
    values = np.where(np.isfinite(values), values, np.nan)
    return Selection(title, values, eligible, int(np.argmin(np.where(eligible, values, np.inf))))

"""Fitted survival curves against those of the data alone, in groups of rising risk."""

import numpy as np
import pandas as pd

from genreg_core.arrays import Bools, Floats
from genreg_core.fitted import Fitted
from genreg_core.inference.checks import survival
from genreg_core.inference.checks.scored import Scored, scored_sets
from genreg_core.inference.checks.survival import Baseline, Steps
from genreg_core.inference.solution import Solution
from genreg_core.report.blocks import Block, NumberKind, Plot, Series, Table
from genreg_core.report.checks.sets import held_out_note, response_title, titled
from genreg_core.report.checks.thinning import along_curve, curve_note

GROUPS = {
    1: {"All rows": 0},
    2: {"Low risk": 0, "High risk": 1},
    3: {"Low risk": 0, "Medium risk": 2, "High risk": 1},
}
"""Names and colours, by how many groups the predictions can tell apart."""
FITTED_TIMES = 150


def has_survival(fitted: Fitted) -> bool:
    return bool(fitted.spec.censor or fitted.spec.response_upper) or fitted.family.measure == "partial"


def survival_curves(solution: Solution) -> list[Block]:
    fitted, sets = solution.fitted, scored_sets(solution)
    cuts, baseline = survival.risk_cuts(sets[0], max(GROUPS)), Baseline.of(sets[0])
    estimator = "Kaplan-Meier" if survival.is_right_censored(fitted.data.sample) else "Turnbull"
    note = f"Steps are {estimator} estimates. Dashed lines are the model's, averaged over each group's rows."
    blocks: list[Block] = []
    rows: dict[str, dict[str, float]] = {}
    for scored in sets:
        series, summaries, longest = _groups(scored, cuts, baseline)
        title, captions = titled("Survival Curves", scored, sets), (note, *curve_note(longest))
        blocks.append(Plot(title, response_title(fitted), "Survival", tuple(series), captions=captions))
        rows |= {titled(name, scored, sets): summary for name, summary in summaries.items()}
    frame = pd.DataFrame.from_dict(rows, orient="index").rename_axis("Risk Group")
    groups = "The groups are thirds of the training rows, by predicted risk. A median that is not reached is blank."
    kinds: dict[str, NumberKind] = {"Rows": "count", "Censored Rows": "count"}
    return [*blocks, Table("Risk Groups", frame, kinds, captions=(groups, *held_out_note(sets)))]


def _times(scored: Scored) -> Floats:
    """Close together where the rows are, and evenly spread besides."""
    sample = scored.sample
    limits = np.concatenate([sample.y, sample.y if sample.upper is None else sample.upper])
    limits = np.unique(limits[np.isfinite(limits)])
    first = limits[0] if scored.family.domain.holds(np.array(-1.0)) else 0.0
    picked = limits[np.linspace(0, len(limits) - 1, FITTED_TIMES).round().astype(int)]
    return np.union1d(np.linspace(first, limits[-1], FITTED_TIMES), picked)


def _groups(
    scored: Scored, cuts: Floats, baseline: Baseline | None
) -> tuple[list[Series], dict[str, dict[str, float]], int]:
    group_of_row, times = np.searchsorted(cuts, survival.risk_scores(scored)), _times(scored)
    series, summaries, longest = [], {}, 0
    for group, (name, colour) in enumerate(GROUPS[len(cuts) + 1].items()):
        members = group_of_row == group
        if not members.any():
            continue
        sample = scored.sample.take(np.flatnonzero(members))
        observed, model = survival.observed_survival(sample), survival.fitted_survival(scored, members, baseline, times)
        last = max(sample.typical.max(), observed.times.max(initial=-np.inf))
        x, y = np.concatenate([times[:1], observed.times, [last]]), np.concatenate([[1.0], observed.survival])
        y = np.append(y, y[-1])
        drawn, longest = along_curve(x, y), max(longest, len(x))
        series.append(Series(name, "steps", x[drawn], y[drawn], colour=colour))
        series.append(Series("", "dashes", times, model, colour=colour))
        summaries[name] = {
            "Rows": sample.count,
            "Censored Rows": float(sample.freq @ ~sample.exact),
            "Observed Median": observed.median,
            "Fitted Median": _fitted_median(scored, members, baseline, Steps(times, model)),
        }
    return series, summaries, longest


def _fitted_median(scored: Scored, members: Bools, baseline: Baseline | None, curve: Steps) -> float:
    """From a finer grid across the step at which the curve falls to a half."""
    end = curve.median
    if np.isnan(end) or end == curve.times[0]:
        return end if baseline else np.nan
    start = curve.times[curve.times < end][-1]
    if baseline is not None:
        times = baseline.times[(baseline.times > start) & (baseline.times <= end)]
        times = times[np.unique(np.linspace(0, len(times) - 1, FITTED_TIMES).round().astype(int))]
        return Steps(times, survival.fitted_survival(scored, members, baseline, times)).median
    times = np.linspace(start, end, FITTED_TIMES)
    return float(np.interp(-0.5, -survival.fitted_survival(scored, members, None, times), times))

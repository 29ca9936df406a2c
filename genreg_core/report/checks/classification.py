"""ROC, precision-recall, lift and calibration curves, for a response of events or of levels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from genreg_core.arrays import Floats, Ints
from genreg_core.fitted import Fitted
from genreg_core.inference.checks.groups import group_edges
from genreg_core.inference.checks.ranking import Ranking
from genreg_core.inference.checks.scored import Scored, scored_sets
from genreg_core.inference.solution import Solution
from genreg_core.report.blocks import Block, Plot, Series, Table
from genreg_core.report.checks.sets import COLOURS, by_set, held_out_note, titled
from genreg_core.report.checks.thinning import along_curve, curve_note

MOST_LEVELS = 8
FEWEST_IN_GROUP = 10
COARSE_GROUPS = 100
CALIBRATION_GROUPS = 10
COARSE_NOTE = f"Rows are grouped, at least {FEWEST_IN_GROUP} together, so that no step shows a single row."
UNIT = np.array([0.0, 1.0])


@dataclass(frozen=True)
class Curve:
    name: str
    colour: int
    ranking: Ranking


def is_categorical(fitted: Fitted) -> bool:
    return fitted.family.response != "numbers"


def _drawn_levels(fitted: Fitted) -> Ints:
    sample = fitted.data.problem.sample
    return np.sort(np.argsort(-np.bincount(sample.y.astype(int), sample.mass), kind="stable")[:MOST_LEVELS])


def _panels(solution: Solution, title: str) -> list[tuple[str, list[Curve], tuple[str, ...]]]:
    """Events share one plot, with a curve for each set. Levels get a plot for each set, with a curve for each level."""
    fitted, sets, levels = solution.fitted, scored_sets(solution), solution.fitted.data.levels
    if fitted.family.response == "events":
        curves = [Curve(scored.name, COLOURS[scored.name], scored.ranking(1)) for scored in sets]
        return [(title, curves, tuple(f"The event is '{level}'." for level in levels[1:]))]
    drawn = fitted.once(_drawn_levels)
    note = "Each curve sets one level against all the others."
    note += f" The {MOST_LEVELS} commonest levels are drawn." * (len(levels) > MOST_LEVELS)
    return [
        (titled(title, one, sets), [Curve(levels[j], i, one.ranking(j)) for i, j in enumerate(drawn)], (note,))
        for one in sets
    ]


def _summary(solution: Solution, title: str, measure: Callable[[Ranking], dict[str, float]], note: str = "") -> Table:
    """For levels, the first measure alone, which the note may name, with a row for each level."""
    fitted, sets = solution.fitted, scored_sets(solution)
    if fitted.family.response == "events":
        return by_set(title, sets, lambda scored: measure(scored.ranking(1)))
    levels = pd.Index(fitted.data.levels, name="Level", dtype=object)
    columns = {one.name: [next(iter(measure(one.ranking(j)).values())) for j in range(len(levels))] for one in sets}
    return Table(title, pd.DataFrame(columns, levels), captions=(*filter(None, [note]), *held_out_note(sets)))


def _cuts(ranking: Ranking, exact: bool) -> Ints:
    return np.arange(len(ranking.events)) if exact else group_edges(ranking.rows, COARSE_GROUPS, FEWEST_IN_GROUP)


def _plots(
    solution: Solution,
    titles: tuple[str, str, str],
    exact: bool,
    trace: Callable[[Ranking, Ints], tuple[Floats, Floats]],
    chance: Callable[[Sequence[Curve]], list[Floats]],
) -> list[Block]:
    """`chance` gives the reference lines: what a model without any skill would draw, at the axis's two ends."""
    plots: list[Block] = []
    for title, curves, notes in _panels(solution, titles[0]):
        series, longest = [Series("", "reference", UNIT, line) for line in chance(curves)], 0
        for curve in curves:
            x, y = trace(curve.ranking, _cuts(curve.ranking, exact))
            if np.isfinite(x).all() and np.isfinite(y).all():
                drawn, longest = along_curve(x, y), max(longest, len(x))
                series.append(Series(curve.name, "line", x[drawn], y[drawn], colour=curve.colour))
            else:
                notes += (f"{curve.name} has no curve, because its rows here are all of one kind.",)
        captions = (*notes, *(curve_note(longest) if exact else (COARSE_NOTE,)))
        plots.append(Plot(title, titles[1], titles[2], tuple(series), captions=captions))
    return plots


def roc(solution: Solution, exact: bool = True) -> list[Block]:
    def trace(ranking: Ranking, cuts: Ints) -> tuple[Floats, Floats]:
        found = ranking.confusion(cuts)
        return 1 - found.specificity, found.sensitivity

    plots = _plots(solution, ("ROC Curve", "1 - Specificity", "Sensitivity"), exact, trace, lambda curves: [UNIT])
    return [*plots, _summary(solution, "AUC", lambda ranking: {"AUC": ranking.auc})]


def precision_recall(solution: Solution, exact: bool = True) -> list[Block]:
    def trace(ranking: Ranking, cuts: Ints) -> tuple[Floats, Floats]:
        """Steps, whose area is the average precision."""
        recall, precision = ranking.confusion(cuts).sensitivity, ranking.confusion(cuts[1:]).precision
        rises = np.flatnonzero(np.diff(recall) != 0)
        return np.column_stack([recall[rises], recall[rises + 1]]).ravel(), np.repeat(precision[rises], 2)

    def chance(curves: Sequence[Curve]) -> list[Floats]:
        return [np.full(2, curves[0].ranking.event_rate)] * (solution.fitted.family.response == "events")

    def measure(ranking: Ranking) -> dict[str, float]:
        return {"Average Precision": ranking.average_precision, "Event Rate": ranking.event_rate}

    plots = _plots(solution, ("Precision-Recall Curve", "Recall (Sensitivity)", "Precision"), exact, trace, chance)
    return [*plots, _summary(solution, "Average Precision", measure)]


def _lift_at(ranking: Ranking, portion: float) -> float:
    """Rows that are tied at the cut count in proportion."""
    cases = ranking.events + ranking.others
    return float(np.interp(portion * cases[-1], cases, ranking.events) / ranking.events[-1] / portion)


def lift(solution: Solution, exact: bool = True) -> list[Block]:
    def trace(ranking: Ranking, cuts: Ints) -> tuple[Floats, Floats]:
        cases = ranking.events + ranking.others
        found = ranking.confusion(cuts[1:])
        return cases[cuts[1:]] / cases[-1], found.precision / ranking.event_rate

    def measure(ranking: Ranking) -> dict[str, float]:
        return {
            f"Lift in Top {share}%": _lift_at(ranking, share / 100)
            if exact or ranking.rows[-1] * share / 100 >= FEWEST_IN_GROUP
            else np.nan
            for share in (10, 25, 50)
        }

    titles = ("Lift Curve", "Portion of Rows, Likeliest First", "Lift")
    table = _summary(solution, "Lift", measure, "The lift in the 10% of rows that are likeliest to have each level.")
    return [*_plots(solution, titles, exact, trace, lambda curves: [np.ones(2)]), table]


def calibration(solution: Solution, exact: bool = True) -> list[Block]:
    plots: list[Block] = []
    for title, curves, notes in _panels(solution, "Calibration"):
        series, top = [], 0.0
        for curve in curves:
            x, y = _calibration_points(curve.ranking, exact)
            series.append(Series("", "line", x, y, colour=curve.colour))
            series.append(Series(curve.name, "points", x, y, colour=curve.colour))
            top = max(top, x.max(), y.max())
        captions = (*notes, "Each point is a group of rows with similar probabilities.")
        diagonal = Series("", "reference", top * UNIT, top * UNIT)
        plots.append(Plot(title, "Predicted Probability", "Observed Share", (diagonal, *series), captions=captions))
    return [*plots, by_set("Probability Errors", scored_sets(solution), _probability_errors)]


def _calibration_points(ranking: Ranking, exact: bool) -> tuple[Floats, Floats]:
    """One row with many trials or a great weight can fill a group, unless single rows are to stay hidden."""
    running = ranking.events + ranking.others
    edges = group_edges(running if exact else ranking.rows, CALIBRATION_GROUPS, FEWEST_IN_GROUP)
    cases = np.diff(running[edges])
    return np.diff(ranking.expected[edges]) / cases, np.diff(ranking.events[edges]) / cases


def _probability_errors(scored: Scored) -> dict[str, float]:
    brier = log_loss = 0.0
    for level, chance in enumerate(scored.probabilities):
        events = scored.cases_of(level)
        brier += events @ (1 - chance) ** 2 + (scored.cases - events) @ chance**2
        log_loss -= events[events > 0] @ np.log(chance[events > 0])
    halved = 2 if len(scored.probabilities) == 2 else 1  # by convention, two levels count only the event
    return {"Brier Score": brier / halved / scored.cases.sum(), "Mean -Log p": log_loss / scored.cases.sum()}

"""Confusion matrices: by a threshold for events, and by the likeliest level otherwise."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from genreg_core.arrays import Floats
from genreg_core.inference.checks.ranking import Confusion
from genreg_core.inference.checks.scored import Scored, scored_sets
from genreg_core.inference.solution import Solution
from genreg_core.report.blocks import Block, NumberKind, Table, Widget
from genreg_core.report.checks.sets import by_set, titled
from genreg_core.report.palette import PALETTE

DEFAULT_THRESHOLD = 0.5
CURVE_THRESHOLDS = 201
RATES = {
    "Sensitivity": "sensitivity",
    "Specificity": "specificity",
    "Precision": "precision",
    "F1": "f1",
    "Misclassification Rate": "misclassification",
}
CURVES = ("Sensitivity", "Specificity", "Precision")


def confusion_matrix(solution: Solution, adjustable: bool = True) -> list[Block]:
    """A threshold that can be moved past one row at a time tells that row's outcome, so not every viewer gets it."""
    if solution.fitted.family.response == "levels":
        return [*_likeliest_tables(solution)]
    tables = threshold_tables(solution, DEFAULT_THRESHOLD)
    widget = Widget("Confusion Matrix", "threshold", {"threshold": DEFAULT_THRESHOLD}, tuple(tables))
    return [widget] if adjustable else [*tables]


def _matrix(sets: Sequence[Scored], levels: Sequence[str], cells: Mapping[str, Floats]) -> Table:
    """The sets stand one beneath another."""
    rows = pd.Index([titled(level, scored, sets) for scored in sets for level in levels], name="Actual", dtype=object)
    columns = [f"Predicted {level}" for level in levels]
    kinds: dict[str, NumberKind] = dict.fromkeys(columns, "count")
    return Table("Confusion Matrix", pd.DataFrame(np.vstack(list(cells.values())), rows, columns), kinds)


def _weight_note(solution: Solution) -> tuple[str, ...]:
    return ("Rows count by their weights, which average 1 in training.",) * bool(solution.fitted.spec.weight)


def _likeliest_tables(solution: Solution) -> list[Table]:
    levels, sets = solution.fitted.data.levels, scored_sets(solution)

    def cells(scored: Scored) -> Floats:
        pairs = scored.sample.y.astype(int) * len(levels) + scored.probabilities.argmax(axis=0)
        return np.bincount(pairs, scored.cases, len(levels) ** 2).reshape(len(levels), -1).astype(float)

    found = {scored.name: cells(scored) for scored in sets}
    rates = by_set(
        "Classification Rates",
        sets,
        lambda scored: {"Misclassification Rate": 1 - found[scored.name].trace() / found[scored.name].sum()},
        captions=("Each row is classed as its likeliest level.", *_weight_note(solution)),
    )
    return [_matrix(sets, levels, found), rates]


def _at(scored: Scored, thresholds: Any) -> Confusion:
    ranking = scored.ranking(1)
    return ranking.confusion(ranking.above(thresholds))


def threshold_tables(solution: Solution, threshold: float) -> list[Table]:
    sets, levels = scored_sets(solution), solution.fitted.data.levels or ("Non-event", "Event")
    found = {scored.name: _at(scored, threshold) for scored in sets}
    rule = f"A row is classed as '{levels[1]}' when that has a probability above {threshold:.15g}."
    rates = by_set(
        "Classification Rates",
        sets,
        lambda scored: {title: getattr(found[scored.name], rate) for title, rate in RATES.items()},
        captions=(rule, *_weight_note(solution)),
    )
    cells = {name: np.array([[c.rejections, c.false_alarms], [c.misses, c.hits]]) for name, c in found.items()}
    return [_matrix(sets, levels, cells), rates]


def threshold_guide(solution: Solution) -> dict[str, Any]:
    """Curves and suggestions for choosing a threshold, from held-out rows where there are any, but never from Test."""
    scored = [one for one in scored_sets(solution) if one.name != "Test"][-1]
    ranking = scored.ranking(1)
    picked = ranking.scores[np.linspace(0, len(ranking.scores) - 1, CURVE_THRESHOLDS).astype(int)]
    thresholds = np.unique([*np.linspace(0, 1, CURVE_THRESHOLDS), *picked, *np.nextafter(picked, 0)])
    found = _at(scored, thresholds)
    return {
        "set": scored.name,
        "x": thresholds,
        "curves": [
            {"name": title, "colour": PALETTE[i], "y": getattr(found, RATES[title])} for i, title in enumerate(CURVES)
        ],
        "best": {measure: ranking.best_threshold(measure) for measure in ("youden", "f1")},
    }

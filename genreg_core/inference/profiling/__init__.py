"""How a solution's prediction changes with each predictor, and which settings give the best one."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd

from genreg_core.arrays import Floats
from genreg_core.errors import InputError
from genreg_core.inference.model import limit_titles
from genreg_core.inference.profiling.search import Search
from genreg_core.inference.profiling.surface import Surface, surface_of
from genreg_core.inference.solution import Solution
from genreg_core.numerics.threads import block_slices, computing

TRACES_AT_ONCE = 24


@dataclass(frozen=True)
class Optimum:
    settings: dict[str, object]
    """A value for each active predictor, and for any offset or exposure."""
    predicted: float
    lower: float
    upper: float
    reached: bool
    """False when a target lies beyond what the data's range allows; the settings then come nearest to it."""


def search(
    surface: Surface, settings: Floats, goal: str | float, outcome: int, held: Sequence[str]
) -> tuple[Floats, bool]:
    """The best settings, and whether they meet the goal."""
    if goal not in ("max", "min") and not (isinstance(goal, Real) and math.isfinite(goal)):
        raise InputError("The goal must be 'max', 'min' or a number to aim at.", "goal")
    fixed = {*surface.active(held), *surface.offsets}
    searcher = Search(surface, outcome)
    found = searcher.best(settings, [place for place in range(len(settings)) if place not in fixed], goal)
    return found, isinstance(goal, str) or searcher.reaches(found, goal)


@computing()
def best_settings(solution: Solution, goal: str | float, level: str | None, hold: Mapping[str, object]) -> Optimum:
    surface = surface_of(solution)
    outcome = surface.outcome(level)
    found, reached = search(surface, surface.settings(hold), goal, outcome, list(hold))
    at = surface.predict(found[None])
    settings: dict[str, object] = {dial.column: dial.shown(x) for dial, x in zip(surface.dials, found, strict=True)}
    return Optimum(
        settings, float(at.value[outcome, 0]), float(at.low[outcome, 0]), float(at.high[outcome, 0]), reached
    )


@computing()
def profile(solution: Solution, given: Mapping[str, object]) -> pd.DataFrame:
    """A row for each point of each curve."""
    surface = surface_of(solution)
    settings, places = surface.settings(given), range(len(surface.dials))
    traces = [
        trace for run in block_slices(len(places), TRACES_AT_ONCE) for trace in surface.traces(settings, places[run])[1]
    ]
    rows = [
        (surface.dials[trace.place].column, surface.dials[trace.place].shown(x), level, *figures)
        for trace in traces
        for outcome, level in enumerate(surface.outcomes or [""])
        for x, *figures in np.column_stack([trace.x, *(v[outcome] for v in vars(trace.prediction).values())]).tolist()
    ]
    titles = ["Predictor", "Value", "Level", "Predicted", *limit_titles(surface.model.spec.significance)]
    return pd.DataFrame(rows, columns=titles).drop(columns=[] if surface.outcomes else ["Level"])

"""The Prediction Profiler: what its widget draws, and the tables and plots that stand in for it."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from genreg_core.arrays import Floats
from genreg_core.fitted import Fitted
from genreg_core.inference.model import limit_titles
from genreg_core.inference.profiling.dials import Choice, Dial
from genreg_core.inference.profiling.surface import MOST_LEVELS_DRAWN, Prediction, Surface, Trace, surface_of
from genreg_core.inference.solution import Solution
from genreg_core.report import formatting
from genreg_core.report.blocks import Block, Plot, Series, Table, Widget
from genreg_core.report.palette import PALETTE
from genreg_core.report.section import Section

TITLE = "Prediction Profiler"
PANELS = 12
DIGITS = 5
MOST_CURVES = len(PALETTE)
BAND_REACH = 0.75
"""A band is cut this many of the curves' ranges beyond them, since a back-transformed limit can be vast."""


class Profile:
    """The curves at some settings. `pinned` are dials to draw beside the most important ones."""

    def __init__(
        self, fitted: Fitted, surface: Surface, settings: Floats, pinned: Sequence[int] = (), outcome: int | None = None
    ) -> None:
        self.fitted, self.surface, self.settings = fitted, surface, settings
        self.outcome = surface.outcome(None) if outcome is None else outcome
        self.places = sorted({*surface.most_important(PANELS).tolist(), *pinned})
        self.at, self.traces = surface.traces(settings, self.places)
        likeliest = np.argsort(-np.nan_to_num(self.at.value[:, 0]), kind="stable")[: MOST_CURVES - 1]
        count = len(self.at.value)
        self.drawn = list(range(count)) if count <= MOST_CURVES else sorted({*likeliest.tolist(), self.outcome})

    @property
    def quantity(self) -> str:
        spec, family, levels = self.fitted.spec, self.fitted.family, self.fitted.data.levels
        if family.measure == "partial":
            return "Relative Hazard"
        if family.response == "levels":
            return f"Probability of {spec.response}"
        if levels:
            return f"Probability that {spec.response} is {levels[-1]}"
        if family.measure is None:
            return f"{spec.quantile:g} Quantile of {spec.response}"
        return f"Predicted {spec.response}" + f" / {spec.trials}" * bool(spec.trials)

    def window(self) -> tuple[float, float]:
        """The vertical range that all the panels share."""
        parts = [self.at, *(trace.prediction for trace in self.traces)]
        value, low, high = (np.hstack([vars(part)[name][self.drawn] for part in parts]) for name in vars(self.at))
        value, limits = value[np.isfinite(value)], np.concatenate([low[np.isfinite(low)], high[np.isfinite(high)]])
        if not value.size:
            return 0.0, 1.0
        own_band = np.nan_to_num(self.at.high - self.at.low, posinf=0)[self.drawn].max()
        reach = BAND_REACH * max(np.ptp(value), min(own_band, 2 * np.abs(value).max()))
        seen = np.concatenate([value, np.clip(limits, value.min() - reach, value.max() + reach)])
        return float(seen.min()), float(seen.max())

    def notes(self, exact: bool) -> list[str]:
        surface, fitted = self.surface, self.fitted
        level = limit_titles(fitted.spec.significance)[0].split()[1]
        notes = [f"Bands are {level} confidence limits for the prediction"] if surface.has_bands else []
        notes = [note + ", and ignore the choice of model" * (len(fitted.solutions) > 1) + "." for note in notes]
        if not surface.dials:
            notes.append("This solution has no active predictor, so its prediction is the same everywhere.")
        if surface.has_bands and surface.untested.any():
            notes.append("There is no band where it would rest on an estimate that has no standard error.")
        if fitted.family.measure == "partial":
            notes.append("The hazard is relative to the starting settings: each mean, and each commonest level.")
        if len(self.places) < len(surface.dials):
            notes.append(
                f"{len(self.places)} of {len(surface.dials):,} active predictors are drawn, chosen by their scaled "
                "estimates. The prediction uses them all."
            )
        if any(isinstance(dial, Choice) and len(dial.by_size) > MOST_LEVELS_DRAWN for dial in self._dials):
            notes.append(f"A plot shows at most the {MOST_LEVELS_DRAWN} commonest levels, and the chosen one.")
        if len(self.drawn) < len(self.at.value):
            notes.append(f"{len(self.drawn)} of the response's {len(self.at.value)} levels are drawn.")
        if not exact:
            notes.append("Ranges are narrower than the data's, so that they show no single row's value.")
        return notes

    @property
    def _dials(self) -> list[Dial]:
        return [self.surface.dials[place] for place in self.places]

    def _names(self) -> list[str]:
        return [self.surface.outcomes[i] for i in self.drawn] if self.surface.outcomes else [""]

    def payload(self, exact: bool) -> dict[str, Any]:
        window = self.window()
        readouts = [
            {"name": name, "colour": colour, **_readout(value[0], low[0], high[0], window)}
            for name, colour, value, low, high in zip(self._names(), PALETTE, *self._drawn(self.at), strict=False)
        ]
        return {
            "quantity": self.quantity,
            "levels": self.surface.outcomes,
            "readouts": readouts,
            "window": window,
            "panels": [self._panel(trace) for trace in self.traces],
            "others": [dial.column for place, dial in enumerate(self.surface.dials) if place not in self.places],
            "notes": self.notes(exact),
        }

    def _drawn(self, prediction: Prediction) -> list[Floats]:
        return [values[self.drawn] for values in (prediction.value, prediction.low, prediction.high)]

    def _panel(self, trace: Trace) -> dict[str, Any]:
        dial, setting = self.surface.dials[trace.place], self.settings[trace.place]
        curves = [
            {"y": y, "low": low, "high": high} for y, low, high in zip(*self._drawn(trace.prediction), strict=True)
        ]
        panel = {"column": dial.column, "curves": curves, "setting": page_value(dial, setting)}
        panel["held"] = trace.place in self.surface.offsets
        if isinstance(dial, Choice):
            levels = [dial.levels[level] for level in np.sort(dial.by_size)]
            return panel | {"labels": [dial.shown(x) for x in trace.x], "levels": levels}
        ranged = {"low": dial.low, "high": dial.high, "step": dial.step, "date": dial.date}
        return panel | ranged | {"x": trace.x, "takesMissing": dial.takes_missing}

    def static_blocks(self, exact: bool) -> tuple[Table | Plot, ...]:
        lower, upper = limit_titles(self.fitted.spec.significance)
        at = {"Predicted": self.at.value[:, 0], lower: self.at.low[:, 0], upper: self.at.high[:, 0]}
        names = pd.Index(self.surface.outcomes or [self.quantity], name="Prediction", dtype=object)
        prediction = Table("Prediction at the Settings", pd.DataFrame(at, names), captions=tuple(self.notes(exact)))
        window = self.window()
        return (self._settings_table(), prediction, *(self._plot(trace, window) for trace in self.traces))

    def _settings_table(self) -> Table:
        rows = []
        for dial, trace in zip(self._dials, self.traces, strict=True):
            values = trace.prediction.value[self.outcome]
            ends = ["", ""] if isinstance(dial, Choice) else [written(dial, dial.low), written(dial, dial.high)]
            rows.append([written(dial, self.settings[trace.place]), *ends, *pd.Series(values).agg(["min", "max"])])
        index = pd.Index([dial.column for dial in self._dials], name="Predictor", dtype=object)
        frame = pd.DataFrame(rows, index, ["Setting", "From", "To", "Lowest Prediction", "Highest Prediction"])
        levels = self.surface.outcomes
        captions = (f"The predictions are the probability of '{levels[self.outcome]}'.",) if levels else ()
        return Table(TITLE, frame, captions=captions)

    def _plot(self, trace: Trace, window: tuple[float, float]) -> Plot:
        dial, setting = self.surface.dials[trace.place], self.settings[trace.place]
        x: Any = [dial.shown(level) for level in trace.x] if isinstance(dial, Choice) else trace.x
        mark: Any = [dial.shown(setting)] * 2 if isinstance(dial, Choice) else np.full(2, setting)
        x_title = dial.column
        if not isinstance(dial, Choice) and dial.date:
            x, mark, x_title = x - dial.low, mark - dial.low, f"{dial.column} (days from {written(dial, dial.low)})"
        series = []
        for colour, (name, y, low, high) in enumerate(zip(self._names(), *self._drawn(trace.prediction), strict=True)):
            series.append(Series(name, "band", x, y, np.clip(low, *window), np.clip(high, *window), colour))
            series.append(Series(name, "line", x, y, colour=colour))
        series.append(Series("", "reference", mark, np.array(window)))
        return Plot(f"Profile of {dial.column}", x_title, self.quantity, tuple(series))


def _readout(value: float, low: float, high: float, window: tuple[float, float]) -> dict[str, Any]:
    """With more digits where the curves vary little beside their size, so that a drag is seen to change them."""
    shared_digits = np.log10(abs(value) / (window[1] - window[0])) if value and window[1] > window[0] else 0
    digits = int(np.clip(np.nan_to_num(shared_digits) + 4, DIGITS, 12))
    text, lower, upper = (formatting.brief(number, digits) for number in (value, low, high))
    return {"y": value, "text": text, "limits": f"{lower} to {upper}" if lower and upper and lower != upper else ""}


def page_value(dial: Dial, setting: float) -> str | float | None:
    """A level by its name, a date as its number of days, and a missing value as None."""
    if isinstance(dial, Choice):
        return dial.shown(setting)
    return None if np.isnan(setting) else float(setting)


def written(dial: Dial, setting: float) -> str:
    value = dial.shown(setting)
    if isinstance(value, float):
        return formatting.brief(value, 6)
    return "Missing" if value is None else value if isinstance(value, str) else str(value).removesuffix(" 00:00:00")


def profiler(solution: Solution, exact: bool = True) -> list[Block]:
    surface = surface_of(solution, exact)
    profile = Profile(solution.fitted, surface, surface.start)
    return [Widget(TITLE, "profiler", profile.payload(exact), profile.static_blocks(exact))]


SECTIONS: tuple[Section, ...] = (
    Section(
        TITLE,
        profiler,
        lambda fitted: bool(fitted.design.columns),
        "Explore",
        shows_rows=True,
        other_tables=("Prediction at the Settings",),
        without_rows=partial(profiler, exact=False),
    ),
)

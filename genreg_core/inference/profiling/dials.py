"""What can be set for each column that a prediction depends on: its range, or its levels, and where it starts."""

import math
from dataclasses import dataclass
from datetime import date
from numbers import Real

import numpy as np
import pandas as pd

from genreg_core.arrays import Floats, Ints
from genreg_core.data.columns import as_numbers
from genreg_core.design.factors import Categorical
from genreg_core.errors import InputError, quoted
from genreg_core.fitted import Fitted
from genreg_core.spec import level_label

HIDDEN_AMONG = 5
"""A coarse range ends where at least this many rows are as extreme."""
COARSE_STEPS = 20
FINE_STEPS = 200


def round_step(span: float, steps: int) -> float:
    """The largest power of ten that cuts the span into at least so many steps."""
    return 10.0 ** math.floor(math.log10(span / steps)) if span > 0 else 1.0


def on_step(count: float, step: float) -> float:
    """So many steps, without the product's rounding error."""
    return round(count * step, -round(math.log10(step)))


@dataclass(frozen=True)
class Range:
    """A setting is a number, or NaN for a missing value."""

    column: str
    low: float
    high: float
    start: float
    date: bool = False
    takes_missing: bool = False

    @property
    def step(self) -> float:
        return round_step(self.high - self.low, FINE_STEPS)

    def shown(self, setting: float) -> float | pd.Timestamp | None:
        if math.isnan(setting):
            return None
        return pd.Timestamp(round(setting * 86_400), unit="s") if self.date else float(setting)

    def read(self, value: object) -> float:
        if self.takes_missing and (value is None or (isinstance(value, float) and math.isnan(value))):
            return math.nan
        if self.date and isinstance(value, str | date | np.datetime64):
            value = as_numbers(pd.to_datetime(pd.Series([value]), errors="coerce", format="ISO8601"))[0]
        slack = 1 / 86_400 if self.date else 0  # a date is shown to the second
        if not isinstance(value, Real) or not self.low - slack <= value <= self.high + slack:  # type: ignore[operator]
            ends = (f"{self.shown(end)}".removesuffix(".0").removesuffix(" 00:00:00") for end in (self.low, self.high))
            kind = "a date" if self.date else "a number"
            raise InputError(f"Set '{self.column}' to {kind} from {' to '.join(ends)}.", "settings")
        return min(max(float(value), self.low), self.high)


@dataclass(frozen=True)
class Choice:
    """A setting is an index into the factor's levels."""

    column: str
    levels: tuple[str, ...]
    by_size: Ints
    """The levels that the training rows have, commonest first."""
    missing: int | None

    @property
    def start(self) -> float:
        return float(self.by_size[0])

    @property
    def options(self) -> Ints:
        """The levels that a search may choose. Being missing is not a choice."""
        known = self.by_size[self.by_size != self.missing]
        return known if known.size else self.by_size

    def shown(self, setting: float) -> str:
        return self.levels[int(setting)]

    def read(self, value: object) -> float:
        if value is None and self.missing is not None:
            return float(self.missing)
        label = level_label(value)
        if label not in self.levels or self.levels.index(label) not in self.by_size:
            known = quoted(self.levels[level] for level in np.sort(self.by_size))
            raise InputError(f"Set '{self.column}' to one of its levels: {known}.", "settings")
        return float(self.levels.index(label))


Dial = Range | Choice


def dial_of(fitted: Fitted, column: str, exact: bool) -> Dial:
    """From the training rows. Unless it is `exact`, a range does not give away any one row's value."""
    known = fitted.once(_known_dials)
    if (column, exact) not in known:
        known[column, exact] = _learn(fitted, column, exact)
    return known[column, exact]


def _known_dials(fitted: Fitted) -> dict[tuple[str, bool], Dial]:
    return {}


def _training(fitted: Fitted) -> tuple[Ints, Floats]:
    return fitted.data.rows_of("Training"), fitted.data.problem.sample.mass


def _learn(fitted: Fitted, column: str, exact: bool) -> Dial:
    factor, (rows, mass) = fitted.design.factor(column), fitted.once(_training)
    if isinstance(factor, Categorical):
        sizes = np.bincount(factor.codes(fitted.data.source)[rows], mass)
        missing = None if factor.missing_level is None else factor.levels.index(factor.missing_level)
        return Choice(column, factor.levels, np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)], missing)
    values = fitted.data.source.numbers(column)[rows]
    if factor.fill is not None:
        values, mass = values[~np.isnan(values)], mass[~np.isnan(values)]
    if not values.size:
        return Range(column, 0.0, 0.0, math.nan, factor.date, True)
    mean = float(values @ mass / mass.sum())
    low, high = (float(values.min()), float(values.max())) if exact else _coarse_range(values, mean)
    if column in (fitted.spec.exposure, fitted.spec.offset) and column not in fitted.design.columns:
        neutral = float(column == fitted.spec.exposure)  # which turns the prediction into a rate
        low, high = min(low, neutral), max(high, neutral)
    step = 1.0 if factor.date and high - low > COARSE_STEPS else round_step(high - low, FINE_STEPS)
    start = min(max(on_step(round(mean / step), step), low), high)
    return Range(column, low, high, start, factor.date, factor.fill is not None)


def _coarse_range(values: Floats, mean: float) -> tuple[float, float]:
    low, high = mean - values.std(), mean + values.std()  # as the estimates tell already
    if len(values) >= 2 * HIDDEN_AMONG:
        ends = [HIDDEN_AMONG - 1, -HIDDEN_AMONG]
        inner = np.partition(values, ends)[ends]
        low, high = inner if inner[0] < inner[1] else (low, high)
    step = round_step(high - low, COARSE_STEPS)
    if low == high:
        return mean, mean
    return on_step(math.ceil(low / step - 1e-9), step), on_step(math.floor(high / step + 1e-9), step)

"""What a table's columns look like: a glance at all of them, and a closer look at one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api import types

from genreg_core.arrays import Floats, Ints
from genreg_core.data.cells.text_column import spelling_key
from genreg_core.data.columns import Kind, as_levels, as_numbers, default_kind, is_date

GLANCE_BARS = 8
GLANCE_CELLS = 2_000_000
PROFILE_BARS = 24


@dataclass(frozen=True)
class Glance:
    name: str
    kind: Kind
    missing: int
    bars: tuple[float, ...]
    """A histogram, or the commonest levels, as fractions of the tallest bar. Large tables are sampled for it."""


def glance(table: pd.DataFrame) -> list[Glance]:
    """Every column's type, missing count and shape, quickly enough for tens of thousands of columns."""
    dtypes = table.dtypes.tolist()
    kinds = {dtype: default_kind(dtype) for dtype in set(dtypes)}
    plain = {dtype: kind == "continuous" and types.is_numeric_dtype(dtype) for dtype, kind in kinds.items()}
    numeric = np.array([plain[dtype] for dtype in dtypes], dtype=bool)
    sample = _sample(table)
    counts = np.zeros((len(dtypes), GLANCE_BARS))
    counts[numeric] = _histograms(sample.iloc[:, numeric].to_numpy(dtype=float, na_value=np.nan))
    for position in np.flatnonzero(~numeric):
        column = sample.iloc[:, position]
        measured = kinds[dtypes[position]] == "continuous"
        counts[position] = _histograms(as_numbers(column)[:, None])[0] if measured else _commonest(column)
    bars = (counts / counts.max(axis=1, keepdims=True, initial=1)).tolist()
    missing = table.isna().sum().tolist()
    return [
        Glance(name, kinds[dtype], count, tuple(heights))
        for name, dtype, count, heights in zip(table.columns.tolist(), dtypes, missing, bars, strict=True)
    ]


def _sample(table: pd.DataFrame) -> pd.DataFrame:
    most = int(np.clip(GLANCE_CELLS // max(table.shape[1], 1), 100, 20_000))
    return table if len(table) <= most else table.iloc[np.sort(np.random.default_rng(0).choice(len(table), most))]


def _histograms(values: Floats) -> Ints:
    """Equal-width counts for each column of a matrix, in one pass."""
    finite = np.isfinite(values)
    # Halved, so that the range of the largest floats does not overflow.
    halves = np.where(finite, values / 2, np.nan)
    low, high = np.fmin.reduce(halves, axis=0, initial=np.inf), np.fmax.reduce(halves, axis=0, initial=-np.inf)
    shares = np.nan_to_num((halves - low) / np.where(high > low, high - low, 1))
    bins = np.minimum(shares * GLANCE_BARS, GLANCE_BARS - 1).astype(int) + GLANCE_BARS * np.arange(values.shape[1])
    return np.bincount(bins[finite], minlength=GLANCE_BARS * values.shape[1]).reshape(-1, GLANCE_BARS)


def _commonest(column: pd.Series) -> Ints:
    codes = column.array.factorize()[0]
    return np.sort(np.bincount(codes[codes >= 0], minlength=GLANCE_BARS))[::-1][:GLANCE_BARS]


@dataclass(frozen=True)
class NumberProfile:
    missing: int
    """Empty cells, and those that hold no finite number."""
    statistics: dict[str, float | str]
    counts: tuple[int, ...]


def profile_numbers(column: pd.Series) -> NumberProfile:
    """A column read as numbers. Dates are summarised as dates."""
    numbers = as_numbers(column)
    numbers = numbers[np.isfinite(numbers)]
    if not len(numbers):
        return NumberProfile(len(column), {}, ())
    low, median, high = np.quantile(numbers, [0, 0.5, 1]).tolist()
    statistics: dict[str, float | str] = {"Minimum": low, "Median": median, "Maximum": high}
    if is_date(column.dtype):
        dates = (column.min(), column.median(), column.max())
        statistics = {name: str(date.date()) for name, date in zip(statistics, dates, strict=True)}
    elif len(numbers) > 1:
        with np.errstate(over="ignore", invalid="ignore"):
            statistics |= {"Mean": float(numbers.mean()), "Std Dev": float(numbers.std(ddof=1))}
    # A few whole numbers get a bar each; equal-width bins would leave gaps between them.
    few_whole = high - low < 2 * PROFILE_BARS and bool((numbers == np.round(numbers)).all())
    bars = int(high - low) + 1 if few_whole else PROFILE_BARS
    shares = (numbers / 2 - low / 2) / (high / 2 - low / 2 or 1)
    return NumberProfile(len(column) - len(numbers), statistics, tuple(np.histogram(shares, bars, (0, 1))[0].tolist()))


@dataclass(frozen=True)
class LevelProfile:
    missing: int
    counts: dict[str, int]
    """The rows at each level, in the model's order."""

    def spelling_merges(self) -> dict[str, str]:
        """For levels that are spelled nearly alike, each rarer spelling and the commonest one."""
        commonest: dict[str, str] = {}
        for level in sorted(self.counts, key=lambda level: -self.counts[level]):
            commonest.setdefault(spelling_key(level) or level, level)
        return {level: kept for level in self.counts if (kept := commonest[spelling_key(level) or level]) != level}


def profile_levels(
    column: pd.Series, order: Sequence[str] = (), merge: Mapping[str, str] | None = None
) -> LevelProfile:
    levels = as_levels(column, order, merge)
    missing, *counts = np.bincount(levels.codes + 1, minlength=len(levels.labels) + 1).tolist()
    return LevelProfile(missing, dict(zip(levels.labels, counts, strict=True)))

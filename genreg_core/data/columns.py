"""A table's columns as the model sees them: found by name, and read as numbers or as levels."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from itertools import filterfalse
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api import types

from genreg_core.arrays import Floats, Ints
from genreg_core.errors import InputError, quoted
from genreg_core.spec import level_label

Kind = Literal["continuous", "categorical", "ordinal"]
MOSTLY_NUMBERS = 0.8
FEWEST_DISTINCT_NUMBERS = 8
_DIGIT_RUNS = re.compile(r"(\d{1,30})")


def except_for(columns: tuple[str, ...], unwanted: Collection[str]) -> tuple[str, ...]:
    return tuple(filterfalse(unwanted.__contains__, columns)) if unwanted else columns


class ColumnFinder:
    """Matches names to columns whatever their case or padding, when that is unambiguous."""

    def __init__(self, columns: Iterable[str]) -> None:
        self._columns = dict.fromkeys(columns)

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        by_key: dict[str, list[str]] = {}
        for column in self._columns:
            by_key.setdefault(_loose(column), []).append(column)
        return by_key

    def knows(self, names: Iterable[str]) -> bool:
        """Whether all are spelled exactly."""
        return all(map(self._columns.__contains__, names))

    def __call__(self, name: str, field: str | None = None) -> str:
        if name in self._columns:
            return name
        matches = self._by_key.get(_loose(name), [])
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise InputError(f"'{name}' could mean the columns {quoted(matches)}. Spell one of them exactly.", field)
        close = get_close_matches(name, list(self._columns), n=1)
        remedy = f"Did you mean '{close[0]}'?" if close else f"Its columns are {quoted(self._columns)}."
        raise InputError(f"The table has no column '{name}'. {remedy}", field)


def _loose(name: str) -> str:
    return " ".join(name.split()).casefold()


def is_date(dtype: Any) -> bool:
    return bool(types.is_datetime64_any_dtype(dtype))


def default_kind(dtype: Any) -> Kind:
    if isinstance(dtype, pd.CategoricalDtype):
        return "ordinal" if dtype.ordered else "categorical"
    if types.is_bool_dtype(dtype):
        return "categorical"
    measured = types.is_numeric_dtype(dtype) or is_date(dtype) or types.is_timedelta64_dtype(dtype)
    return "continuous" if measured else "categorical"


def as_numbers(column: pd.Series) -> Floats:
    """The column as floats, NaN where it holds no number. Dates count days from 1970-01-01."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiub":
        return np.asarray(column, dtype=float)
    if is_date(column.dtype):
        column = column - pd.Timestamp(0, unit="s", tz=column.dt.tz)
    if types.is_timedelta64_dtype(column.dtype):
        column = column / pd.Timedelta(days=1)
    elif not types.is_numeric_dtype(column.dtype):
        codes, distinct = pd.factorize(column)
        numbers = pd.to_numeric(pd.Series(distinct, dtype=object), errors="coerce").to_numpy(float, na_value=np.nan)
        return np.append(numbers, np.nan)[codes]
    return np.asarray(column.to_numpy(dtype=float, na_value=np.nan))


def stray_cells(column: pd.Series) -> Ints:
    """The positions of the few words in a text column that otherwise holds measurements."""
    if default_kind(column.dtype) == "continuous" or isinstance(column.dtype, pd.CategoricalDtype):
        return np.empty(0, dtype=int)
    numbers, present = as_numbers(column), column.notna().to_numpy()
    is_number = ~np.isnan(numbers)
    measured = is_number.sum() >= MOSTLY_NUMBERS * present.sum()
    if not measured or len(pd.unique(numbers[is_number])) < FEWEST_DISTINCT_NUMBERS:
        return np.empty(0, dtype=int)
    return np.flatnonzero(present & ~is_number)


@dataclass(frozen=True)
class Levels:
    labels: tuple[str, ...]
    codes: Ints
    """Each row's index into the labels; -1 where it is missing."""


def as_levels(column: pd.Series, order: Sequence[str] = (), merge: Mapping[str, str] | None = None) -> Levels:
    """The column's levels: those in `order` first, the rest as the file orders them or else naturally."""
    file_ordered = isinstance(column.dtype, pd.CategoricalDtype)
    codes, distinct = pd.factorize(column, sort=file_ordered)
    values = distinct.astype(str) if is_date(distinct.dtype) else distinct
    names = [level_label(value) for value in values.tolist()]
    if merge:
        names = [merge.get(name, name) for name in names]
    present = dict.fromkeys(name for name in names if name.strip())
    rest = present if file_ordered else sorted(present, key=natural_key)
    labels = tuple(dict.fromkeys([*(level for level in order if level in present), *rest]))
    index = {label: position for position, label in enumerate(labels)}
    return Levels(labels, np.array([*(index.get(name, -1) for name in names), -1], dtype=np.int32)[codes])


def natural_key(label: str) -> tuple[Any, ...]:
    """Sorts numbers by value and before text, and text ignoring case, with 'B2' before 'B10'."""
    try:
        if np.isfinite(number := float(label)):
            return (0, number, label)
    except ValueError:
        pass
    parts = _DIGIT_RUNS.split(label.casefold())
    return (1, [int(part) if odd % 2 else part for odd, part in enumerate(parts)], label)

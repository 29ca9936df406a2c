"""A table that remembers each column it has converted."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from genreg_core.arrays import Bools, Floats, Ints
from genreg_core.data.columns import Levels, as_levels, as_numbers
from genreg_core.errors import InputError, quoted
from genreg_core.numerics.threads import even_slices, free_cores, in_threads, lazy
from genreg_core.spec import level_label

TALL_FROM_ROWS = 50_000


def as_table(table: Any) -> pd.DataFrame:
    """A caller's DataFrame with text for column names, and one type in each column."""
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"Expected a pandas DataFrame, not {type(table).__name__}. Read a file with read_table first.")
    table = table.copy(deep=False)
    if not types.is_string_dtype(table.columns):
        table.columns = pd.Index([str(name) for name in table.columns], dtype=str)
    if not table.columns.is_unique:
        repeated = table.columns[table.columns.duplicated()].unique()
        raise InputError(f"More than one column is named {quoted(repeated)}. Rename them.")
    for name in table.columns[table.dtypes.to_numpy() == np.dtype(object)]:
        table[name] = _typed(table[name])
    return table


def _typed(column: pd.Series) -> pd.Series:
    held = types.infer_dtype(column, skipna=True)
    if held in ("integer", "floating", "mixed-integer-float", "decimal"):
        return pd.to_numeric(column).astype(float)
    if held in ("date", "datetime"):
        return pd.to_datetime(column, utc=True).dt.tz_localize(None)
    return (column if held == "string" else column.map(level_label, na_action="ignore")).astype("str")


class Source:
    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table
        self._numbers: dict[str, Floats] = {}
        self._levels: dict[str, Levels] = {}
        self._last_scan: tuple[Sequence[str], list[str]] = ((), [])
        self._last_block: tuple[Sequence[str], Floats] = ((), np.empty((len(table), 0)))

    def __len__(self) -> int:
        return len(self.table)

    @lazy
    def names(self) -> list[str]:
        return self.table.columns.tolist()

    @lazy
    def _positions(self) -> dict[str, int]:
        return dict(zip(self.names, range(len(self.names)), strict=True))

    @lazy
    def other_types(self) -> dict[str, Any]:
        """The columns that are not plain numbers, with their types. Usually few, however wide the table."""
        dtypes = self.table.dtypes.to_numpy()
        suspects = np.flatnonzero(dtypes != np.dtype(float))
        return {self.names[i]: dtypes[i] for i in suspects if dtypes[i].kind not in "iuf"}

    def select(self, columns: Sequence[str]) -> pd.DataFrame:
        """Shares the table's memory where the columns are neighbours."""
        positions = np.fromiter(map(self._positions.__getitem__, columns), int, len(columns))
        if positions.size and (np.diff(positions) == 1).all():
            return self.table.iloc[:, positions[0] : positions[-1] + 1]
        return self.table.iloc[:, positions]

    def numbers(self, column: str) -> Floats:
        if column not in self._numbers:
            self._numbers[column] = as_numbers(self.table[column])
        return self._numbers[column]

    def levels(self, column: str) -> Levels:
        if column not in self._levels:
            self._levels[column] = as_levels(self.table[column])
        return self._levels[column]

    def missing(self, column: str) -> Bools:
        return self.levels(column).codes < 0 if column in self.other_types else np.isnan(self.numbers(column))

    @property
    def _tall(self) -> bool:
        """Columns are long enough to be worth taking one by one, which needs no copy of them all."""
        return len(self) >= TALL_FROM_ROWS

    def block(self, columns: Sequence[str]) -> Floats:
        """Rows x columns of numbers. A wide table's last one is kept, since checking and fitting ask for the same."""
        known, block = self._last_block
        if known != columns:
            if self.other_types.keys().isdisjoint(columns):
                block = self.select(columns).to_numpy(dtype=float)
            else:
                block = np.array([as_numbers(self.table[column]) for column in columns]).T
            if not self._tall:
                self._last_block = (columns, block)
        return block

    def ends(self, columns: Sequence[str]) -> Floats:
        """The first and the last row of plain numeric columns."""
        if self._tall:
            return Source(self.table.iloc[[0, -1]]).select(columns).to_numpy(dtype=float, na_value=np.nan)
        return self.block(columns)[[0, -1]]

    def fill(self, target: Floats, places: Ints, columns: Sequence[str], rows: slice | Ints) -> None:
        """Copy these rows of numeric columns into those columns of the target."""
        if not self._tall:
            target[:, places] = self.block(columns)[rows]
            return
        for place, column in zip(places, columns, strict=True):
            target[:, place] = as_numbers(self.table[column])[rows]

    def not_finite(self, columns: Sequence[str]) -> list[str]:
        """Those of the numeric columns that hold a missing or an infinite value."""
        if self._last_scan[0] != columns:
            if self._tall:
                series = [self.table[column] for column in columns]
                shares = even_slices(len(series), free_cores())
                totals = np.concatenate(list(in_threads(lambda share: _totals(series[share]), shares)))
            else:
                totals = np.ones(len(self)) @ self.block(columns)
            self._last_scan = (columns, [columns[i] for i in np.flatnonzero(~np.isfinite(totals)).tolist()])
        return self._last_scan[1]


def _totals(columns: Sequence[pd.Series]) -> Floats:
    """NaN or infinite exactly where a column holds such a value, or one too large to square."""
    return np.array([numbers @ numbers for numbers in map(as_numbers, columns)])

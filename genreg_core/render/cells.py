"""A table's cells as text, for every renderer that shows them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pandas.api.types import infer_dtype

from genreg_core.arrays import Bools, Ints
from genreg_core.report import formatting
from genreg_core.report.blocks import Table

MOST_STATIC_ROWS = 200
_WITHOUT_NUMBERS = ("string", "empty", "boolean", "categorical")


def headings(table: Table) -> list[str]:
    return [str(table.frame.index.name or ""), *map(str, table.frame.columns)]


def raw_rows(table: Table, positions: Ints | None = None) -> list[list[Any]]:
    """Rows of plain Python values, each starting with its label."""
    frame = table.frame if positions is None else table.frame.take(positions)
    cells = frame.to_numpy(dtype=object).tolist()
    return [[label, *row] for label, row in zip(frame.index.tolist(), cells, strict=True)]


def formatted(table: Table, rows: Sequence[Sequence[Any]]) -> list[list[str]]:
    column_kinds = [table.kinds.get(name) for name in table.frame.columns]

    def format_row(label: Any, *values: Any) -> list[str]:
        row_kind = table.kinds.get(label, "number")
        cells = map(formatting.cell, values, [kind or row_kind for kind in column_kinds])
        return [formatting.cell(label), *cells]

    return [format_row(*row) for row in rows]


def right_aligned(table: Table) -> list[bool]:
    """For the labels and then each column, whether it holds any numbers."""
    frame = table.frame
    numeric = [
        infer_dtype(frame.iloc[:, position]) not in _WITHOUT_NUMBERS if dtype.kind == "O" else dtype.kind in "fiu"
        for position, dtype in enumerate(frame.dtypes)
    ]
    return [False, *numeric]


def dimmed_rows(table: Table) -> Bools:
    return np.asarray(table.dimmed, dtype=bool) if len(table.dimmed) else np.zeros(len(table.frame), dtype=bool)


def static_rows(table: Table) -> tuple[Ints, tuple[str, ...]]:
    """The rows and captions to show where nothing scrolls: a long table leaves out its zeroed rows, and says so."""
    dimmed = dimmed_rows(table)
    if len(dimmed) <= MOST_STATIC_ROWS or not dimmed.any():
        return np.arange(len(dimmed)), table.captions
    return np.flatnonzero(~dimmed), (f"Zeroed rows not listed: {dimmed.sum():,}.", *table.captions)

"""What a format's reader hands back, and the steps that all of them share on the way to a DataFrame."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from genreg_core.data.cells.column import Column
from genreg_core.data.cells.conventions import Conventions
from genreg_core.data.cells.conversion import convert_columns
from genreg_core.data.columns import ColumnFinder
from genreg_core.data.layout.header import Header
from genreg_core.data.layout.names import unique_names
from genreg_core.data.layout.rows import drop_empty_rows, drop_footer, drop_repeated_headers
from genreg_core.data.layout.totals import drop_totals
from genreg_core.data.options import ReadOptions
from genreg_core.data.sizes import check_shape
from genreg_core.errors import InputError, counted


@dataclass
class Contents:
    columns: dict[str, Column]
    notes: list[str]
    settled: dict[str, Any] = field(default_factory=dict)
    """The options that apply to this format beyond the general ones, as they were given or found."""
    sheets: Sequence[str] = ()


@dataclass
class Grid:
    """The written cells below a header, from a text file or a sheet."""

    header: Header
    cells: pa.Table
    """A column for each name: strings, or floats where a large file had only plain numbers."""
    conventions: Conventions
    assumptions: list[str]
    complete: bool
    """False when only the start of the file was read."""
    blank_lines: int = 0


def text_column_names(names: Iterable[str], options: ReadOptions) -> set[str]:
    find = ColumnFinder(names)
    return {find(name, "text_columns") for name in options.text_columns}


def check_has_rows(rows: int) -> None:
    if not rows:
        raise InputError("The file has column names but no rows of data below them.", "header_row")


def read_grid(grid: Grid) -> Contents:
    conventions, options = grid.conventions, grid.conventions.options
    table, empty_rows = drop_empty_rows(grid.cells)
    notes = list(grid.header.notes)
    if empty_rows := empty_rows + grid.blank_lines:
        notes.append(f"Skipped {counted(empty_rows, 'empty row')}.")
    table, repeats = drop_repeated_headers(table, grid.header.written)
    table, footer = drop_footer(table) if grid.complete else (table, [])
    check_has_rows(table.num_rows)
    table, naming = _name_columns(table, grid.header.names)
    table, totals = drop_totals(table, conventions) if grid.complete else (table, [])
    check_shape(table.num_rows, table.num_columns)
    return Contents(
        convert_columns(table, conventions, text_column_names(table.column_names, options)),
        [*notes, *repeats, *footer, *totals, *naming, *grid.assumptions],
        {
            "header_row": grid.header.row,
            "decimal": conventions.decimal,
            "day_first": conventions.day_first if conventions.day_order_known else None,
        },
    )


def _name_columns(table: pa.Table, written: Sequence[str]) -> tuple[pa.Table, list[str]]:
    """Name the columns, leaving out those that have neither a name nor a value."""
    columns = list(zip_longest(written, table.columns, fillvalue=""))
    kept = [position for position, (name, cells) in enumerate(columns) if name or _has_values(cells)]
    if not kept:
        raise InputError("The file is empty.")
    names, notes = unique_names([columns[position][0] for position in kept])
    if gaps := kept[-1] - kept[0] + 1 - len(kept):
        notes.append(f"Skipped {counted(gaps, 'empty column')}.")
    return pa.table([columns[position][1] for position in kept], names=names), notes


def _has_values(cells: pa.ChunkedArray) -> bool:
    if cells.type != pa.string():
        return True
    return cells.null_count < len(cells) and bool(pc.any(pc.match_substring_regex(cells, r"[^\s\x00\x1a]")).as_py())

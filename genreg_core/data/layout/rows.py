"""Rows below the header that are not data: empty ones, repeats of the header, and remarks at the foot."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from genreg_core.arrays import Ints
from genreg_core.data.cells.column import as_mask
from genreg_core.data.cells.words import CellKind, cell_kind, excerpt, tidy
from genreg_core.data.layout.header import SAMPLED_COLUMNS
from genreg_core.errors import counted, listing

LONGEST_FOOTER = 30
_FOOTNOTE = re.compile(r"(#|//|```|©|[*†]+ ?\w|\(\d+ rows?|(source|notes?|quelle)\b.*:).*|.*\w:|[-=]{3,}", re.I | re.S)
_SENTENCE = re.compile(r".*\w: .*|(\S+ ){3,}.*", re.DOTALL)


def rows_of(table: pa.Table, start: int, count: int) -> list[list[str]]:
    """Some rows as tidy text, as far as the sampled columns reach."""
    columns = (table.column(at).slice(start, count) for at in range(min(table.num_columns, SAMPLED_COLUMNS)))
    return [list(map(_spell, row)) for row in zip(*(cells.to_pylist() for cells in columns), strict=True)]


def _spell(cell: str | float | None) -> str:
    # With so many digits, the point cannot be taken for a thousands separator.
    return f"{cell:.16e}" if isinstance(cell, float) else tidy(cell or "")


def drop_rows(table: pa.Table, rows: Sequence[int] | Ints) -> pa.Table:
    keep = np.ones(table.num_rows, dtype=bool)
    keep[rows] = False
    kept = int(keep.sum())
    return table.slice(0, kept) if keep[:kept].all() else table.filter(keep)


def drop_empty_rows(table: pa.Table) -> tuple[pa.Table, int]:
    """The table without them, and how many lay among the data."""
    empty = _rows_equal_to(table, [""] * table.num_columns)
    trailing = empty == np.arange(table.num_rows - len(empty), table.num_rows)
    return drop_rows(table, empty), int((~trailing).sum())


def drop_repeated_headers(table: pa.Table, header: Sequence[str]) -> tuple[pa.Table, list[str]]:
    """Files that were joined end to end repeat their header."""
    words = sum(cell_kind(cell.strip()) is CellKind.WORD for cell in header[:SAMPLED_COLUMNS])
    repeats = _rows_equal_to(table, [cell.strip() for cell in header]) if words >= 2 else np.empty(0, dtype=int)
    if not len(repeats):
        return table, []
    return drop_rows(table, repeats), [f"Skipped {counted(len(repeats), 'repeat')} of the header among the rows."]


def _rows_equal_to(table: pa.Table, cells: Sequence[str]) -> Ints:
    """Each column narrows the candidates, so the usual table is settled by its first."""
    rows = np.arange(table.num_rows)
    cheapest_first = sorted(zip(table.columns, cells, strict=False), key=lambda pair: pair[0].type == pa.string())
    for column, cell in cheapest_first:
        if len(rows) < table.num_rows:
            column = column.slice(rows[0], rows[-1] - rows[0] + 1).take(rows - rows[0])
        if column.type != pa.string():
            rows = rows[:0] if cell else rows[as_mask(column.is_null())]
        elif column.null_count < len(column) or cell:
            rows = rows[as_mask(pc.equal(pc.utf8_trim_whitespace(column).fill_null(""), cell))]
        if not len(rows):
            break
    return rows


def drop_footer(table: pa.Table) -> tuple[pa.Table, list[str]]:
    """Remove the lines of text that follow the data, such as 'Source: ...'."""
    rows = rows_of(table, max(0, table.num_rows - 2 * LONGEST_FOOTER), 2 * LONGEST_FOOTER)
    kinds = [[cell_kind(cell) for cell in column] for column in zip(*rows[: (len(rows) + 1) // 2], strict=True)]
    holds_values = [column.count(CellKind.VALUE) > column.count(CellKind.WORD) for column in kinds]
    remarks: list[str] = []
    for row in reversed(rows[(len(rows) + 1) // 2 :]):
        if not _is_remark(row, holds_values):
            break
        remarks.insert(0, next(filter(None, row)))
    if not remarks:
        return table, []
    note = f"Skipped {counted(len(remarks), 'row')} of text below the table: {listing(map(excerpt, remarks))}."
    return table.slice(0, table.num_rows - len(remarks)), [note]


def _is_remark(row: list[str], holds_values: list[bool]) -> bool:
    filled = [position for position, cell in enumerate(row) if cell]
    if not filled or cell_kind(first := row[filled[0]]) is not CellKind.WORD:
        return False
    if len(filled) == 1 and len(row) > 1:
        return bool(holds_values[filled[0]] or _FOOTNOTE.fullmatch(first) or _SENTENCE.fullmatch(first))
    has_values = any(cell_kind(row[position]) in (CellKind.VALUE, CellKind.CODE) for position in filled)
    if has_values:
        return first.endswith(":") and len(filled) == 2 < len(row)
    return any(holds_values) and bool(_FOOTNOTE.fullmatch(first))

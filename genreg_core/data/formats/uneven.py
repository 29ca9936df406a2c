"""Rows of a text file that have more or fewer cells than its header."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from genreg_core.data.cells.words import CellKind, cell_kind, excerpt, tidy
from genreg_core.data.layout.header import Header
from genreg_core.data.layout.rows import LONGEST_FOOTER
from genreg_core.data.options import LABELS, import_option
from genreg_core.errors import InputError, counted, listing


def even_out(cells: pa.Table, uneven: dict[int, list[str]], width: int, header: Header, separator: str) -> pa.Table:
    """Give every row one cell for each name, and put the uneven rows back in their places."""
    total = cells.num_rows + len(uneven)
    even = np.delete(np.arange(total), list(uneven)) if uneven else np.arange(total)
    for column in cells.columns[width:]:
        if (row := pc.index(pc.match_substring_regex(column, r"\S"), True).as_py()) >= 0:
            raise _too_long(int(even[row]), [str(cell[row].as_py() or "") for cell in cells.columns], width)
    foot, last_even = total - LONGEST_FOOTER, even.max(initial=0)
    short = [row for row, written in uneven.items() if len(written) < width and _is_data(written, row > last_even)]
    if cells.num_columns < width and any(header.names[cells.num_columns :]):
        short = sorted([*short, *even.tolist()])
    _report_short_rows([row for row in short if any(header.names[len(uneven.get(row, [])) :])], header, separator)
    columns = [*cells.columns[:width], *[pa.nulls(cells.num_rows, pa.string())] * (width - cells.num_columns)]
    table = pa.table(columns, names=[str(position) for position in range(width)])
    if not uneven:
        return table
    rows = [_fitted(row, written, width, row >= foot) for row, written in uneven.items()]
    restored = pa.table([pa.array(column, pa.string()) for column in zip(*rows, strict=True)], schema=table.schema)
    table = pa.concat_tables([table, restored])
    return table if min(uneven) == cells.num_rows else table.take(np.argsort(np.append(even, list(uneven))))


def _is_data(written: list[str], below_the_table: bool) -> bool:
    kinds = {cell_kind(tidy(cell)) for cell in written} - {CellKind.BLANK}
    return CellKind.VALUE in kinds if below_the_table else bool(kinds)


def _fitted(row: int, written: list[str], width: int, near_the_end: bool) -> list[str | None]:
    if any(map(tidy, written[width:])):
        if not near_the_end or CellKind.VALUE in map(cell_kind, map(tidy, written[:width])) or " " not in written[0]:
            raise _too_long(row, written, width)
        written = [" ".join(written)]  # A remark below the table, split at its own punctuation.
    return [cell or None for cell in written[:width]] + [None] * (width - len(written))


def _too_long(row: int, written: list[str], width: int) -> InputError:
    return InputError(
        f"Row {row + 1} has {len(written)} cells, but the header has {width}: {listing(map(excerpt, written))}. "
        "Put quotes around any cell that holds the separator, or set "
        f"{import_option('separator')} or {LABELS['header_row']} (header_row).",
        "separator",
    )


def _report_short_rows(rows: list[int], header: Header, separator: str) -> None:
    if not rows:
        return
    where = f"{counted(len(rows), 'row')} with fewer cells than the header, starting at row {rows[0] + 1}"
    if separator == " ":
        raise InputError(
            f"The file has {where}, and spaces do not show which cell is missing. Write NA in the gaps, "
            "or save the file as CSV.",
            "separator",
        )
    header.notes.append(f"The file has {where}. The cells at their ends were taken as missing.")

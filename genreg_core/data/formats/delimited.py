"""CSV, TSV and other text. Arrow splits it into strings; their types are settled afterwards."""

import csv
import re
from collections import Counter
from collections.abc import Callable
from io import StringIO
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from genreg_core import limits
from genreg_core.data.cells.words import CellKind, cell_kind, excerpt, tidy
from genreg_core.data.contents import Contents, Grid, check_has_rows, read_grid
from genreg_core.data.formats.dialect import NO_SEPARATOR, Head, lines_of, read_head, split_rows, to_utf8
from genreg_core.data.input_file import InputFile, refusing_damage
from genreg_core.data.layout.header import Header, find_header
from genreg_core.data.layout.rows import LONGEST_FOOTER
from genreg_core.data.options import ReadOptions
from genreg_core.data.sizes import check_shape
from genreg_core.errors import InputError, counted, listing

PREVIEW_BYTES = 2**23
_NOT_A_TABLE = re.compile(rb'\s*(<(!doctype|html|\?xml|table|meta)\b|\[?\s*\{\s*"[^"\n]*"\s*:)', re.IGNORECASE)


def read_delimited(source: InputFile, options: ReadOptions, rows: int | None) -> Contents:
    raw = source.read() if rows is None else source.read(PREVIEW_BYTES + 1)
    complete = rows is None or len(raw) <= PREVIEW_BYTES
    data, encoding = to_utf8(raw if complete else _whole_characters(raw), options.encoding)
    del raw
    if _NOT_A_TABLE.match(data[:1000]):
        raise InputError("The file holds HTML, XML or JSON, not a plain table. Save it as CSV or as an Excel workbook.")
    head = read_head(data, options)
    grid = _read_grid(data, head, find_header(head.rows, options.header_row), complete)
    del data
    contents = read_grid(grid, options)
    if options.encoding is None and encoding == "cp1252":
        contents.notes.append("The text was read as Windows-1252. If letters look wrong, set the option encoding.")
    contents.settled |= {"separator": grid.separator, "encoding": encoding}
    return contents


def _whole_characters(start: bytes) -> bytes:
    """Cut after two ASCII bytes at an even offset, which ends a character in every usual encoding."""
    end = len(start) // 2 * 2
    while end > 2 and not start[end - 2 : end].isascii():
        end -= 2
    return start[:end]


def _read_grid(data: bytes, head: Head, header: Header, complete: bool) -> Grid:
    separator = head.separator
    sample = [row for row in head.rows[header.first_data :] if any(map(tidy, row))]
    check_has_rows(len(sample))
    usual_width = Counter(map(len, sample)).most_common(1)[0][0]
    _allow_for_row_names(header, sample)
    width = len(header.names) or max(usual_width, len(sample[0]))
    start = head.ends[header.first_data - 1] if header.first_data else 0
    end = _end_of_text(data) if complete else max(data.rfind(b"\n"), data.rfind(b"\r"), start)
    lines = _count_lines(data, start, end)
    _check_estimate(lines, len(sample) / max(1, _count_lines(data, start, head.ends[-1])), max(width, usual_width))
    body = memoryview(data)[start:end]
    if separator == " " or f'{separator} "'.encode() in data[start : head.ends[-1]]:
        body = memoryview(_without_padding(bytes(body), separator))
    with refusing_damage("delimited text"):
        cells, uneven = _split(body, separator, usual_width)
    surplus = max(0, lines - cells.num_rows - len(uneven))
    last_line = data[max(start, data.rfind(b"\n", start, end)) : end] if uneven else b""
    if last_line.count(b'"') % 2 or (surplus and data.find(b'"', start) >= 0 and _spans_lines(cells, uneven)):
        surplus = 0
        if complete:
            _check_quotes(bytes(body), separator, _count_lines(data, 0, start) - 1)
    if not complete:
        uneven.pop(cells.num_rows + len(uneven) - 1, None)
    cells = _even_out(cells, uneven, width, header, separator)
    return Grid(header, cells, complete, None if separator == NO_SEPARATOR else separator, surplus)


def _end_of_text(data: bytes) -> int:
    tail = data[-4096:]
    return len(data) - len(tail) + len(tail.rstrip(b"\r\n \x00\x1a"))


def _count_lines(data: bytes, start: int, end: int) -> int:
    return 1 + max(data.count(ending, start, end) if ending in data else 0 for ending in (b"\n", b"\r"))


def _check_estimate(lines: int, rows_per_line: float, width: int) -> None:
    """Refuse before parsing. The margin leaves a table right at the limit to the exact count afterwards."""
    rows = round(lines * max(rows_per_line, 0.25))
    if rows > 1.01 * min(limits.ROWS, limits.CELLS / width) + LONGEST_FOOTER:
        check_shape(rows, width, about=True)


def _allow_for_row_names(header: Header, sample: list[list[str]]) -> None:
    """R's write.table puts a name before each row and none above that column."""
    if not header.names or any(len(row) != len(header.names) + 1 for row in sample):
        return
    first = [row[0] for row in sample]
    numbered = all(cell.isdecimal() and len(cell) < 16 for cell in first) and all(
        int(before) < int(after) for before, after in pairwise(first)
    )
    named = len(set(first)) == len(first) and all(cell_kind(cell) is CellKind.WORD for cell in first)
    if (numbered or named) and any(row[-1].strip() for row in sample):
        header.names.insert(0, "Row name")
        header.notes.append("The header is one name short, so the first column was taken as row names, as R writes.")


def _without_padding(body: bytes, separator: str) -> bytes:
    """Rewrite cells that are aligned with spaces, which Arrow cannot skip."""
    text = StringIO()
    csv.writer(text, delimiter=separator).writerows(split_rows(lines_of(body, len(body)), separator))
    return text.getvalue().encode()


def _split(body: memoryview, separator: str, width: int) -> tuple[pa.Table, dict[int, list[str]]]:
    """The rows that have `width` cells, and by position those that do not."""
    try:
        return _parse(body, separator, width), {}
    except pa.ArrowInvalid:
        uneven: dict[int, list[str]] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        uneven[row.number - 1] = next(csv.reader([row.text], delimiter=separator), [])
        return "skip"

    return _parse(body, separator, width, set_aside), uneven


def _parse(
    body: memoryview, separator: str, width: int, on_uneven: Callable[[arrow_csv.InvalidRow], str] | None = None
) -> pa.Table:
    names = [str(position) for position in range(width)]
    # Only a single thread knows the number of an uneven row, and only a single block holds a row of any length.
    block = min(len(body) + 1, 2**31 - 1) if on_uneven else max(2**22, 2000 * width)
    return arrow_csv.read_csv(
        pa.BufferReader(pa.py_buffer(body)),
        arrow_csv.ReadOptions(column_names=names, use_threads=on_uneven is None, block_size=block),
        arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=True, invalid_row_handler=on_uneven),
        arrow_csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True, check_utf8=False
        ),
    )


def _spans_lines(cells: pa.Table, uneven: dict[int, list[str]]) -> bool:
    every_cell = pa.chunked_array([chunk for column in cells.columns for chunk in column.chunks], pa.string())
    every_uneven = pa.array([cell for row in uneven.values() for cell in row], pa.string())
    return any(pc.any(pc.match_substring(part, end)).as_py() for part in (every_cell, every_uneven) for end in "\n\r")


def _check_quotes(body: bytes, separator: str, lines_above: int) -> None:
    """A quote that is never closed would swallow the rows below it into one cell."""
    reader = csv.reader(lines_of(body, len(body)), delimiter=separator, strict=True)
    line = 0
    try:
        for _ in reader:
            line = reader.line_num
    except csv.Error:
        raise InputError(
            f'Line {lines_above + line + 1} of the file opens a quotation mark (") that does not close at the end of '
            "its cell. Remove the mark, or close it."
        ) from None


def _even_out(cells: pa.Table, uneven: dict[int, list[str]], width: int, header: Header, separator: str) -> pa.Table:
    """Give every row one cell for each name, and put the uneven rows back in their places."""
    total = cells.num_rows + len(uneven)
    even = np.delete(np.arange(total), list(uneven)) if uneven else np.arange(total)
    for column in cells.columns[width:]:
        if (row := pc.index(pc.match_substring_regex(column, r"\S"), True).as_py()) >= 0:
            raise _too_long(int(even[row]), [cell[row].as_py() or "" for cell in cells.columns], width)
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
        "Put quotes around any cell that holds the separator, or set the option separator or header_row.",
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

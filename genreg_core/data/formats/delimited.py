"""CSV, TSV and other text files."""

import re
from collections import Counter
from itertools import pairwise

from genreg_core import limits
from genreg_core.data.cells.conventions import Conventions, find_conventions
from genreg_core.data.cells.numbers import plain_pattern
from genreg_core.data.cells.words import MISSING_CODES, CellKind, cell_kind, tidy
from genreg_core.data.contents import Contents, Grid, check_has_rows, read_grid
from genreg_core.data.formats.dialect import NO_SEPARATOR, Head, read_head
from genreg_core.data.formats.encodings import to_utf8, whole_characters
from genreg_core.data.formats.splitting import Body
from genreg_core.data.formats.uneven import even_out
from genreg_core.data.input_file import InputFile, refusing_damage
from genreg_core.data.layout.header import Header, find_header
from genreg_core.data.layout.rows import LONGEST_FOOTER
from genreg_core.data.options import ReadOptions, import_option
from genreg_core.data.sizes import check_shape
from genreg_core.errors import InputError

PREVIEW_BYTES = 2**22
LARGE_BYTES = 2**22
"""From this size on, columns of measurements are parsed straight to floats."""
MOST_TYPED_COLUMNS = 2000
"""Arrow indexes the missing codes anew for each typed column, which on more would cost more than it saves."""
_NOT_A_TABLE = re.compile(rb'\s*(<(!doctype|html|\?xml|table|meta)\b|\[?\s*\{\s*"[^"\n]*"\s*:)', re.IGNORECASE)


def read_delimited(source: InputFile, options: ReadOptions, rows: int | None) -> Contents:
    raw = source.view()
    complete = rows is None or len(raw) <= PREVIEW_BYTES
    data, encoding = to_utf8(raw if complete else whole_characters(raw[:PREVIEW_BYTES]), options.encoding)
    if _NOT_A_TABLE.match(data[:1000]):
        raise InputError("The file holds HTML, XML or JSON, not a plain table. Save it as CSV or as an Excel workbook.")
    head = read_head(data, options)
    contents = read_grid(_read_grid(data, head, options, complete))
    if options.encoding is None and encoding == "cp1252":
        contents.notes.append(
            f"The text was read as Windows-1252. If letters look wrong, set {import_option('encoding')}."
        )
    contents.settled |= {"separator": None if head.separator == NO_SEPARATOR else head.separator, "encoding": encoding}
    return contents


def _read_grid(data: memoryview, head: Head, options: ReadOptions, complete: bool) -> Grid:
    check_shape(0, max(map(len, head.rows), default=0))
    header = find_header(head.rows, options.header_row)
    sample = [row for row in head.rows[header.first_data :] if any(map(tidy, row))]
    check_has_rows(len(sample))
    _allow_for_row_names(header, sample)
    usual_width = Counter(map(len, sample)).most_common(1)[0][0]
    width = len(header.names) or max(usual_width, len(sample[0]))
    conventions, notes = find_conventions(sample, head.separator, options)
    body = Body(data, head, header.first_data, complete)
    _check_estimate(body.lines, len(sample) / body.sampled_lines, max(width, usual_width))
    with refusing_damage("delimited text"):
        measured = _measured_columns(sample, width, conventions) if len(data) >= LARGE_BYTES else []
        cells, uneven = body.split(usual_width, measured, conventions)
        blank_lines = body.account_for_lines(cells, uneven)
    if not complete:
        uneven.pop(cells.num_rows + len(uneven) - 1, None)
    if measured and any(not MISSING_CODES.isdisjoint(row[at] for at in measured) for row in sample):
        notes.append("Among numbers, codes such as NA were read as missing.")
    cells = even_out(cells, uneven, width, header, head.separator)
    return Grid(header, cells, conventions, notes, complete, blank_lines)


def _measured_columns(sample: list[list[str]], width: int, conventions: Conventions) -> list[int]:
    """The columns that start with plain numbers, some with a decimal mark: those cannot be codes such as 007."""
    if width > MOST_TYPED_COLUMNS or conventions.options.text_columns or len(set(map(len, sample))) > 1:
        return []
    plain = re.compile(plain_pattern(conventions.decimal))
    columns = list(zip(*sample, strict=True))[:width]
    return [
        position
        for position, cells in enumerate(columns)
        if all(plain.match(cell) or not cell or cell in MISSING_CODES for cell in cells)
        and any(conventions.decimal in cell and cell not in MISSING_CODES for cell in cells)
    ]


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

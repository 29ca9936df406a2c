"""Excel and OpenDocument workbooks. Their cells are spelled out, then read like those of a text file."""

import re
import zipfile
from datetime import date, time, timedelta
from itertools import islice
from typing import IO, Any

import pyarrow as pa
from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from genreg_core import limits
from genreg_core.data.cells.conventions import find_conventions
from genreg_core.data.contents import Contents, Grid, read_grid
from genreg_core.data.input_file import BLOCK_BYTES, ZIP_SIGNATURE, InputFile, refusing_damage
from genreg_core.data.layout.header import SAMPLED_ROWS, find_header
from genreg_core.data.options import ReadOptions
from genreg_core.data.sizes import check_shape, check_unpacked_size
from genreg_core.errors import InputError, counted, quoted
from genreg_core.spec import level_label

BYTES_PER_CELL = 32
"""What calamine allocates for every cell of the rectangle around a sheet's contents, empty or not."""

_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s(?:[^<>]*?\s)?r=["']([A-Za-z]{1,7})(\d{1,10})["'][^<>]*(?<!/)>""")
_COULD_BE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_MARKED_NUMBER = re.compile(r"\D{0,5}\d[\d\s']{0,20}[.,]\d.{0,30}")


def read_workbook(source: InputFile, options: ReadOptions, rows: int | None) -> Contents:
    with refusing_damage("a workbook"), source.open() as stream:
        if source.read(4) == ZIP_SIGNATURE:
            _check_archive(stream)
        stream.seek(0)
        with CalamineWorkbook.from_filelike(stream) as workbook:
            names = [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            sheet = _load(workbook, _named(options.sheet, names)) if options.sheet else _largest(workbook, names)
            most_rows = None if rows is None else (options.header_row or 0) + 10 * SAMPLED_ROWS + rows
            cells, notes = _cells(sheet, most_rows)
    if options.sheet is None and len(names) > 1:
        others = quoted(name for name in names if name != sheet.name)
        notes.insert(0, f"Read the sheet '{sheet.name}', which has the largest table. The workbook also has {others}.")
    complete = most_rows is None or len(cells) < most_rows
    contents = read_grid(_grid(cells, options, complete))
    return Contents(contents.columns, notes + contents.notes, contents.settled | {"sheet": sheet.name}, names)


def _check_archive(stream: IO[bytes]) -> None:
    """Refuse a workbook that would exhaust the memory, which calamine would answer by ending the process."""
    with zipfile.ZipFile(stream) as archive:
        check_unpacked_size(sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            with archive.open(member) as part:  # Reading to the end also exposes a member that lied about its size.
                rows, columns = _extent(part)
            if rows * columns * BYTES_PER_CELL > limits.UNPACKED_BYTES:
                raise InputError(
                    f"A sheet spreads over {rows:,} rows and {columns:,} columns; the limit for a workbook is "
                    f"{limits.UNPACKED_BYTES // BYTES_PER_CELL:,} cells. Delete any stray cells far from the table, "
                    "or save it as CSV."
                )


def _extent(part: IO[bytes]) -> tuple[int, int]:
    rows, letters, overlap = 0, set[bytes](), b""
    while block := part.read(BLOCK_BYTES):
        if found := _FILLED_CELL.findall(overlap + block):
            columns, numbers = zip(*found, strict=True)
            letters.update(columns)
            rows = max(rows, *map(int, set(numbers)))
        overlap = block[-1000:]
    return rows, max(map(_column_number, letters), default=0)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters.upper())))


def _named(wanted: str, names: list[str]) -> str:
    matches = [name for name in names if name == wanted] or [
        name for name in names if name.strip().casefold() == wanted.strip().casefold()
    ]
    if not matches and wanted.isdecimal() and 1 <= float(wanted) <= len(names):
        return names[int(wanted) - 1]
    if not matches:
        raise InputError(f"The workbook has no sheet '{wanted}'. Its sheets are {quoted(names)}.", "sheet")
    return matches[0]


def _load(workbook: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return workbook.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return workbook.get_sheet_by_name(name, load_merged_cells=False)


def _merged_ranges(sheet: CalamineSheet) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    try:
        return sheet.merged_cell_ranges or []
    except MergedCellsNotSupported:
        return []


def _largest(workbook: CalamineWorkbook, names: list[str]) -> CalamineSheet:
    if not names:
        raise InputError("The workbook has no sheet of cells.")
    if len(names) == 1:
        return _load(workbook, names[0])
    visible = {sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible}

    def size(sheet: CalamineSheet) -> tuple[bool, int]:
        counts = [len(row) - row.count("") for row in sheet.iter_rows()] if sheet.height else []
        # A line with a single cell counts for little: a long page of notes is not a table.
        filled = sum(count if count > 1 else count / 100 for count in counts)
        return sheet.name in visible and filled > 0, round(100 * filled)

    return max((_load(workbook, name) for name in names), key=size)


def _cells(sheet: CalamineSheet, most_rows: int | None) -> tuple[list[list[Any]], list[str]]:
    """The rows from the sheet's first, so that row numbers are those that the user sees."""
    if sheet.start is None:
        raise InputError(f"The sheet '{sheet.name}' is empty. Choose another.", "sheet")
    check_shape(0, sheet.width)
    top, left = sheet.start
    rows: list[list[Any]] = sheet.to_python(nrows=most_rows)
    filled = 0
    for (first, column), (last, _) in _merged_ranges(sheet):
        if 0 <= first - top < len(rows) and 0 <= column - left < sheet.width:
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
                filled += 1
    notes = [f"A cell merged down several rows gave its value to each ({counted(filled, 'cell')})."] if filled else []
    return [[""] * sheet.width] * top + rows, notes


def _grid(rows: list[list[Any]], options: ReadOptions, complete: bool) -> Grid:
    head = [list(map(_spell, row)) for row in rows[: _head_length(rows, options)]]
    header = find_header(head, options.header_row)
    body = rows[header.first_data :]
    marked = list(islice(filter(_has_marked_text, body), SAMPLED_ROWS))
    conventions, notes = find_conventions(list(map(_as_typed, body[:SAMPLED_ROWS] + marked)), None, options)
    spell = _spell_unambiguously if marked or conventions.decimal == "," else _spell
    columns = [pa.array([spell(row[at]) or None for row in body], pa.string()) for at in range(len(rows[0]))]
    return Grid(header, pa.table(columns, names=[str(at) for at in range(len(columns))]), conventions, notes, complete)


def _head_length(rows: list[list[Any]], options: ReadOptions) -> int:
    first_used = next((index for index, row in enumerate(rows) if row.count("") < len(row)), 0)
    return max(first_used, options.header_row or 0) + SAMPLED_ROWS


def _has_marked_text(row: list[Any]) -> bool:
    return any(type(cell) is str and _MARKED_NUMBER.fullmatch(cell) for cell in row)


def _as_typed(row: list[Any]) -> list[str]:
    """The row without its stored fractions, which say nothing about the decimal mark of its text."""
    return ["" if isinstance(cell, float) and not cell.is_integer() else _spell(cell) for cell in row]


def _spell(cell: Any) -> str:
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(abs(cell).total_seconds(), 60)
        return f"{'-' * (cell < timedelta())}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    return cell.isoformat() if isinstance(cell, date | time) else level_label(cell)


def _spell_unambiguously(cell: Any) -> str:
    """Among cells typed with decimal commas, a stored 1.234 must not pass for a thousand."""
    text = _spell(cell)
    return f"{text}0" if isinstance(cell, float) and _COULD_BE_THOUSANDS.fullmatch(text) else text

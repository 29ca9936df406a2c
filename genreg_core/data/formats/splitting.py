"""Split the rows below a text file's header into cells, with Arrow's reader."""

import csv
from collections.abc import Callable
from contextlib import suppress
from io import StringIO
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from genreg_core import limits
from genreg_core.data.cells.conventions import Conventions
from genreg_core.data.formats.dialect import Head, lines_of, split_rows
from genreg_core.errors import InputError

BLOCK_BYTES = 2**20
Uneven = dict[int, list[str]]
"""By position, the rows that do not have the usual number of cells."""


class Body:
    """The text below the header. If it is not `complete`, it ends with the last line end."""

    def __init__(self, data: memoryview, head: Head, first_row: int, complete: bool) -> None:
        start = head.ends[first_row - 1] if first_row else 0
        self._separator, self._complete = head.separator, complete
        self._lines_above = _survey(data[:start])[0] - 1
        self._text = _trimmed(data[start:], complete)
        self.lines, self._quoted = _survey(self._text)
        self.sampled_lines = _survey(data[start : head.ends[-1]])[0]
        self._padded = head.separator == " " or f'{head.separator} "'.encode() in bytes(data[start : head.ends[-1]])

    def split(self, width: int, measured: list[int], conventions: Conventions) -> tuple[pa.Table, Uneven]:
        """The rows that have `width` cells, and the others. Each attempt is slower and bears more than the last."""
        if self._padded:
            self._remove_padding()
        if measured:
            with suppress(pa.ArrowInvalid):
                return self._parse_measured(width, measured, conventions), {}
        with suppress(pa.ArrowInvalid):
            return self._parse([pa.string()] * width, null_values=[""], strings_can_be_null=True), {}
        uneven: Uneven = {}

        def set_aside(row: arrow_csv.InvalidRow) -> str:
            if row.actual_columns > limits.COLUMNS:
                return "error"
            uneven[row.number - 1] = next(csv.reader([row.text], delimiter=self._separator), [])
            return "skip"

        return self._parse([pa.string()] * width, set_aside, null_values=[""], strings_can_be_null=True), uneven

    def account_for_lines(self, cells: pa.Table, uneven: Uneven) -> int:
        """The number of blank lines, once sure that no line went missing inside an unclosed quotation."""
        surplus = max(0, self.lines - cells.num_rows - len(uneven))
        ends_open = bool(uneven) and bytes(self._text[-BLOCK_BYTES:]).splitlines()[-1].count(b'"') % 2
        if not (ends_open or (surplus and self._quoted and _spans_lines(cells, uneven))):
            return surplus
        if self._complete:
            self._check_quotes()
        return 0

    def _remove_padding(self) -> None:
        """Rewrite cells that are aligned with spaces, which Arrow cannot skip."""
        text = StringIO()
        rows = split_rows(lines_of(self._text, len(self._text)), self._separator)
        csv.writer(text, delimiter=self._separator).writerows(rows)
        self._text = memoryview(text.getvalue().encode())

    def _parse_measured(self, width: int, measured: list[int], conventions: Conventions) -> pa.Table:
        types = [pa.string()] * width
        for position in measured:
            types[position] = pa.float64()
        codes = conventions.missing_among_values.to_pylist()
        return self._parse(types, null_values=codes, decimal_point=conventions.decimal)

    def _parse(
        self,
        types: list[pa.DataType],
        on_uneven: Callable[[arrow_csv.InvalidRow], str] | None = None,
        **conversion: Any,
    ) -> pa.Table:
        names = [str(position) for position in range(len(types))]
        # Only a single thread knows the number of an uneven row, and only a single block holds a row of any length.
        block = min(len(self._text) + 1, 2**31 - 1) if on_uneven else max(BLOCK_BYTES, 1000 * len(types))
        return arrow_csv.read_csv(
            pa.BufferReader(pa.py_buffer(self._text)),
            arrow_csv.ReadOptions(column_names=names, use_threads=on_uneven is None, block_size=block),
            arrow_csv.ParseOptions(
                delimiter=self._separator, newlines_in_values=self._quoted, invalid_row_handler=on_uneven
            ),
            arrow_csv.ConvertOptions(check_utf8=False, column_types=dict(zip(names, types, strict=True)), **conversion),
        )

    def _check_quotes(self) -> None:
        reader = csv.reader(lines_of(self._text, len(self._text)), delimiter=self._separator, strict=True)
        line = 0
        try:
            for _ in reader:
                line = reader.line_num
        except csv.Error:
            raise InputError(
                f'Line {self._lines_above + line + 1} of the file opens a quotation mark (") that does not close at '
                "the end of its cell. Remove the mark, or close it."
            ) from None


def _trimmed(text: memoryview, complete: bool) -> memoryview:
    tail = bytes(text[-4096:] if complete else text)
    kept = len(tail.rstrip(b"\r\n \x00\x1a")) if complete else max(tail.rfind(b"\n"), tail.rfind(b"\r"))
    return text[: len(text) - len(tail) + kept]


def _survey(text: memoryview) -> tuple[int, bool]:
    """The number of lines, and whether there is any quotation mark."""
    feeds = returns = 0
    quoted = False
    for start in range(0, len(text), BLOCK_BYTES // 4):
        block = np.frombuffer(text[start : start + BLOCK_BYTES // 4], np.uint8)
        feeds += int(np.count_nonzero(block == ord("\n")))
        returns += int(np.count_nonzero(block == ord("\r")))
        quoted = quoted or bool((block == ord('"')).any())
    return 1 + max(feeds, returns), quoted


def _spans_lines(cells: pa.Table, uneven: Uneven) -> bool:
    chunks = [chunk for column in cells.columns if column.type == pa.string() for chunk in column.chunks]
    chunks.append(pa.array([cell for row in uneven.values() for cell in row], pa.string()))
    return any(pc.any(pc.match_substring(pa.chunked_array(chunks), ending)).as_py() for ending in "\n\r")

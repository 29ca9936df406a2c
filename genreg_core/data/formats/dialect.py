"""How a text file splits into rows and cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from genreg_core.data.cells.words import CellKind, cell_kind
from genreg_core.data.layout.header import SAMPLED_COLUMNS, SAMPLED_ROWS
from genreg_core.data.options import ReadOptions
from genreg_core.data.sizes import check_shape

SEPARATORS = "\t;|, "
"""In order of preference: a comma or a space is the likeliest to stand inside a cell."""
NO_SEPARATOR = "\x1f"
HEAD_BYTES = 2**25
ENOUGH_BYTES = 2**20
FEWEST_ROWS = 12
SPACE_HANDICAP = 0.3
"""Spaces split titles and tab-separated rows too, so they must do clearly better to count as the separator."""

_LINE = re.compile(rb"[^\r\n]+(?:\r\n|\r|\n)?|\r\n|\r|\n")
_DECLARED_SEPARATOR = re.compile(rb'"?sep=([\t -~])"?[\t,;]*[\r\n]', re.IGNORECASE)

# The csv module's own limit on a cell, 128 kB, is shorter than one line of a wide table.
csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))


@dataclass(frozen=True)
class Head:
    """The first rows of a text file, split at one separator."""

    separator: str
    rows: list[list[str]]
    ends: list[int]
    """The byte at which each row ends."""


def lines_of(data: memoryview, end: int, ends: list[int] | None = None) -> Iterator[str]:
    for line in _LINE.finditer(data, 0, end):
        if ends is not None:
            ends.append(line.end())
        yield line[0].decode(errors="ignore")  # The end may cut a character in two.


def split_rows(lines: Iterator[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def read_head(data: memoryview, options: ReadOptions) -> Head:
    skipped = max(0, (options.header_row or 0) - 1)
    declared = _DECLARED_SEPARATOR.match(data)
    if separator := options.separator or (declared and declared[1].decode()):
        return _head(data, separator, skipped)
    lines = _head(data, NO_SEPARATOR, skipped)
    if _is_one_column(lines.rows[skipped:]):
        return lines
    start = bytes(data[: lines.ends[-1]])
    heads = [_head(data, separator, skipped) for separator in SEPARATORS if separator.encode() in start]
    merits = [_merit(head, skipped) - SPACE_HANDICAP * (head.separator == " ") for head in heads]
    return heads[merits.index(max(merits))] if max(merits, default=0) > 0 else lines


def _head(data: memoryview, separator: str, skipped: int) -> Head:
    head, line_ends = Head(separator, [], []), [0]
    used = 0
    for row in split_rows(lines_of(data, HEAD_BYTES, line_ends), separator):
        head.rows.append(row)
        head.ends.append(line_ends[-1])
        used += bool(row) and len(head.rows) > skipped
        if used >= SAMPLED_ROWS or (used >= FEWEST_ROWS and line_ends[-1] > ENOUGH_BYTES and len(row) > 1):
            break
        if len(head.rows) > skipped + 500 * SAMPLED_ROWS or (
            separator == NO_SEPARATOR and line_ends[-1] > ENOUGH_BYTES
        ):
            break
    if separator != " ":
        check_shape(0, max(map(len, head.rows), default=0))
    return head


def _is_one_column(lines: list[list[str]]) -> bool:
    """A name above numbers such as 1,5 or dates such as Jan 5, 2024, whose commas separate nothing."""
    cells = [line[0].strip() for line in lines if line and line[0].strip()]
    if len(cells) < 2:
        return not cells
    named_once = not any(separator in cells[0] for separator in SEPARATORS.strip(" "))
    return named_once and all(cell_kind(cell) in (CellKind.VALUE, CellKind.CODE) for cell in cells[1:])


def _merit(head: Head, skipped: int) -> float:
    """How well a separator splits the rows into equal numbers of clean cells; 0 if not at all."""
    rows = [row for row in head.rows[skipped:] if any(row)]
    if not rows:
        return 1  # Nothing but this separator.
    split = [row for row in rows if len(row) > 1]
    if not split or (len(split) < 0.3 * len(rows) and len(rows[0]) == 1):
        return 0
    width, alike = Counter(map(len, split)).most_common(1)[0]
    cells = [cell.strip() for row in split[-20:] for cell in row[:SAMPLED_COLUMNS] if cell.strip()] or [""]
    kinds = [cell_kind(cell) for cell in cells]
    if head.separator == " " and (alike < 0.6 * len(rows) or CellKind.VALUE not in kinds or not _has_top(rows, width)):
        return 0
    others = set(SEPARATORS) - {head.separator, " "}
    clean = sum(kind is not CellKind.WORD or others.isdisjoint(cell) for cell, kind in zip(cells, kinds, strict=True))
    return (alike + len(split)) / len(rows) + clean / len(cells) + kinds.count(CellKind.VALUE) / len(cells)


def _has_top(rows: list[list[str]], width: int) -> bool:
    """Cells such as '5 mg' split at a space too, but the name above them does not split to match."""
    names = (row for row in rows if len(row) >= max(2, width - 1) and CellKind.VALUE not in map(cell_kind, row[:1]))
    return len(rows[0]) == width or next(names, None) is not None

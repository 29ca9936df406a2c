"""How a text file is written: its encoding and its separator."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from charset_normalizer import from_bytes

from genreg_core.data.cells.words import CellKind, cell_kind
from genreg_core.data.layout.header import SAMPLED_COLUMNS, SAMPLED_ROWS
from genreg_core.data.options import ReadOptions
from genreg_core.data.sizes import check_shape
from genreg_core.errors import InputError

ENCODINGS = ("utf_8", "utf_16", "cp1252")
SEPARATORS = "\t;|, "
"""In order of preference: a comma or a space is the likeliest to stand inside a cell."""
NO_SEPARATOR = "\x1f"
HEAD_BYTES = 2**25
ENOUGH_BYTES = 2**20
FEWEST_ROWS = 12

_LINE = re.compile(rb"[^\r\n]+(?:\r\n|\r|\n)?|\r\n|\r|\n")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")
_DECLARED_SEPARATOR = re.compile(rb'"?sep=([\t -~])"?[\t,;]*[\r\n]', re.IGNORECASE)

# The csv module's own limit on a cell, 128 kB, is shorter than one line of a wide table.
csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))


def to_utf8(raw: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text as UTF-8 without a byte-order mark, and the encoding that it was in."""
    if encoding is None:
        # No threshold: a table is not prose, and symbols that look like a mess to the library are normal in it.
        matches = from_bytes(raw, cp_isolation=list(ENCODINGS), threshold=float("inf"), preemptive_behaviour=False)
        encoding = next((name for name in ENCODINGS for match in matches if name in match.could_be_from_charset), None)
    if encoding is None:
        raise _not_text()
    encoding = codecs.lookup(encoding).name
    try:
        data = raw if encoding == "utf-8" and raw.isascii() else raw.decode(encoding).encode()
    except UnicodeError as error:
        raise InputError(f"The file is not {encoding} text ({error}). Choose another encoding.", "encoding") from None
    start = data[:4096]
    if len(_CONTROL.findall(start)) > 2 + len(start) // 10:
        raise _not_text()
    return data.removeprefix(codecs.BOM_UTF8), encoding


def _not_text() -> InputError:
    return InputError(
        "The file is neither a known kind of table nor text in UTF-8, UTF-16 or Windows-1252. If it is text, set the "
        "option encoding (such as shift_jis or utf-16-le), or save it as CSV in UTF-8.",
        "encoding",
    )


@dataclass(frozen=True)
class Head:
    """The first rows of a text file, split at one separator."""

    separator: str
    rows: list[list[str]]
    ends: list[int]
    """The byte at which each row ends."""


def lines_of(data: bytes, end: int, ends: list[int] | None = None) -> Iterator[str]:
    for line in _LINE.finditer(data, 0, end):
        if ends is not None:
            ends.append(line.end())
        yield line[0].decode(errors="ignore")  # The end may cut a character in two.


def split_rows(lines: Iterator[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def read_head(data: bytes, options: ReadOptions) -> Head:
    skipped = max(0, (options.header_row or 0) - 1)
    declared = _DECLARED_SEPARATOR.match(data)
    if separator := options.separator or (declared and declared[1].decode()):
        return _head(data, separator, skipped)
    lines = _head(data, NO_SEPARATOR, skipped)
    if _is_one_column(lines.rows[skipped:]):
        return lines
    start = data[: lines.ends[-1]]
    heads = [_head(data, separator, skipped) for separator in SEPARATORS if separator.encode() in start]
    best = max(heads, key=lambda head: _merit(head, skipped), default=None)
    return best if best and _merit(best, skipped) else lines


def _head(data: bytes, separator: str, skipped: int) -> Head:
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
    cells = [cell.strip() for row in split[-20:] for cell in row[:SAMPLED_COLUMNS]]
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

"""Find the column names among a file's first rows, below any titles and above any units."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise, zip_longest

from genreg_core.data.cells.numbers import is_sign, parse_number
from genreg_core.data.cells.words import CellKind, cell_kind, excerpt, tidy
from genreg_core.data.options import import_option
from genreg_core.errors import InputError, counted, listing

SAMPLED_ROWS = 200
SAMPLED_COLUMNS = 100
LONG_PREAMBLE = 4

_REMARK = re.compile(r"(#|//|```|sep=).+|.*:|```")
_RULE = re.compile(r":?[-=]{3,}:?")
_ROUGH_NUMBER = re.compile(r"[-<>≤≥~= ]*[.,]?\d")
_UNIT = re.compile(
    r"[(\[].*[)\]]|in .{1,12}|[-%#°]|°?[CFK]|.{1,6}/.{1,6}|units?|counts?|years?|yrs?|months?|days?|hours?|min|sec"
    r"|[kcmnµμuMG]?(m[23²³]?|g|s|l|L|Pa|V|A|W|Hz|N|J|mol|bar)|h|t|lbs?|oz|ft|in|mph|psi|ppm|ppb|rpm|mmHg|pcs"
)


@dataclass
class Header:
    row: int
    """Counted from 1; 0 when the file has no names."""
    first_data: int
    """The index of the first row of data."""
    names: list[str]
    """As the file gives them: some may be empty or repeated."""
    written: list[str] = field(default_factory=list)
    """The header row's own cells, by which a repeat of it further down is known."""
    notes: list[str] = field(default_factory=list)


class _Sample:
    """The first rows, with each cell's kind, and the columns that hold numbers or dates."""

    def __init__(self, rows: Sequence[Sequence[str]]) -> None:
        self.rows = [[tidy(cell) for cell in row[:SAMPLED_COLUMNS]] for row in rows]
        self.kinds = [[cell_kind(cell) for cell in row] for row in self.rows]
        self.filled = [sum(map(bool, row)) for row in self.rows]
        self.with_text = [index for index, count in enumerate(self.filled) if count]
        self.used = self._past_long_preamble()
        self.full = sorted(self.filled[index] for index in self.used)[3 * len(self.used) // 4] if self.used else 0
        wide = [index for index in self.used if self.is_wide(index)]
        later = zip_longest(*(self.kinds[index] for index in wide[len(wide) // 2 :]))
        self.value_columns = [
            column
            for column, kinds in enumerate(later)
            if kinds.count(CellKind.VALUE) >= max(1, kinds.count(CellKind.WORD))
        ]

    def _past_long_preamble(self) -> list[int]:
        """Instruments list their settings first, sometimes on more lines than the table has."""
        rows = self.with_text
        top = next((position for position, index in enumerate(rows) if self.filled[index] > 2), 0)
        below = [self.filled[index] > 2 for index in rows[top + 1 :]]
        is_table = below and 2 * sum(below) > len(below) and CellKind.VALUE not in self.kinds[rows[top]]
        return rows[top:] if is_table and top >= LONG_PREAMBLE else rows

    def is_wide(self, index: int) -> bool:
        return 2 * self.filled[index] > self.full

    def is_remark(self, index: int) -> bool:
        """A comment, or a line such as 'Operator: | Kim'."""
        return bool(_REMARK.fullmatch(next(filter(None, self.rows[index]), "")))

    def over_values(self, index: int, kind: CellKind) -> list[str]:
        """A row's cells of one kind, in the columns of values."""
        row, kinds = self.rows[index], self.kinds[index]
        return [row[column] for column in self.value_columns if column < len(row) and kinds[column] is kind]

    def is_labels(self, index: int) -> bool:
        return len(self.over_values(index, CellKind.WORD)) >= max(1, len(self.over_values(index, CellKind.VALUE)))

    def has_a_level(self, index: int) -> bool:
        """Whether one of a row's words recurs below it, as a level does and a name does not."""
        row, later = self.rows[index], self.rows[index + 1 :]
        words = [column for column, kind in enumerate(self.kinds[index]) if kind is CellKind.WORD]
        return any(other[column : column + 1] == [row[column]] for column in words for other in later)

    def names_every_value_column(self, index: int) -> bool:
        return len(self.over_values(index, CellKind.WORD)) == len(self.value_columns)


def find_header(rows: Sequence[Sequence[str]], header_row: int | None) -> Header:
    """`rows` are the file's first rows, empty ones included; `header_row` is the user's choice, if any."""
    if header_row == 0:
        return Header(0, 0, [])
    if header_row is not None and not (header_row <= len(rows) and any(map(tidy, rows[header_row - 1]))):
        raise InputError(f"Row {header_row} of the file is empty, so it cannot be the header.", "header_row")
    start = header_row - 1 if header_row else 0
    sample = _Sample([[]] * start + list(rows[start:]))
    if not sample.used:
        first = next((index for index, row in enumerate(rows) if any(map(tidy, row))), None)
        if first is None:
            raise InputError("The file is empty.")
        return _header_at(rows, first)  # The table lies to the right of the sampled columns.
    index, named = (start, True) if header_row else _locate(sample)
    if named:
        header = _header_at(rows, index)
        top = _join_header_rows(header, rows, sample)
    else:
        advice = f"If the first row holds names, set {import_option('header_row')}."
        header = Header(0, index, [], notes=[f"The file has no header, so its columns were numbered. {advice}"])
        top = index
    if not header_row and named and sample.kinds[index].count(CellKind.VALUE) > sample.filled[index] / 2:
        header.notes.append(
            f"Row {header.row} of the file was taken as the column names, though it holds numbers or dates. "
            f"If it is data, set {import_option('header_row')} to 0."
        )
    if above := [next(filter(None, sample.rows[row])) for row in sample.with_text if row < top]:
        header.notes.insert(0, f"Skipped {counted(len(above), 'row')} above the table: {listing(map(excerpt, above))}.")
    return header


def _header_at(rows: Sequence[Sequence[str]], index: int) -> Header:
    return Header(index + 1, index + 1, [tidy(cell) for cell in rows[index]], list(rows[index]))


def _locate(sample: _Sample) -> tuple[int, bool]:
    """The row of names, or else the first row of data; and which of the two it is."""
    rows = _table_rows(sample)
    data = next(
        (i for i in rows if sample.is_wide(i) and not sample.is_labels(i) and not _is_leading_remark(sample, i)), None
    )
    above = [index for index in rows if data is None or index < data]
    if above:
        best = _likeliest_names(sample, above)
        words = len(sample.over_values(best, CellKind.WORD))
        if data is None or (sample.is_wide(best) and words) or (words >= 2 and not sample.is_remark(best)):
            return best, True
        if words and not sample.rows[best][0] and best == above[-1] and not _could_be_names(sample, data):
            return best, True
        if sample.filled[best] >= sample.full:
            return best, True
    assert data is not None
    return data, _could_be_names(sample, data)


def _is_leading_remark(sample: _Sample, index: int) -> bool:
    """Cells such as '#1' or '#N/A' can begin rows of data too, but then the rows below are no wider."""
    first = next(filter(None, sample.rows[index]))
    return sample.is_remark(index) and (first.endswith(":") or sample.filled[index] < sample.full)


def _table_rows(sample: _Sample) -> list[int]:
    """The rows from the table's top on, past a block of details that could pass for data, such as 'Runs | 12'."""
    for position, index in enumerate(sample.used[1 : len(sample.used) // 2 + 1], 1):
        if sample.filled[index] < sample.full or not sample.names_every_value_column(index):
            continue
        earlier = sample.used[:position]
        if any(sample.rows[row] == sample.rows[index] for row in earlier):
            break
        if _are_details(sample, earlier, index):
            return sample.used[position:]
    return sample.used


def _are_details(sample: _Sample, earlier: list[int], names: int) -> bool:
    set_apart = not sample.filled[names - 1]
    narrower = all(sample.filled[row] < sample.filled[names] for row in earlier)
    if not sample.value_columns:
        return set_apart and narrower
    if not any(sample.is_wide(row) and sample.names_every_value_column(row) for row in earlier):
        return set_apart or narrower
    keys_and_values = all(sample.filled[row] <= 2 and sample.kinds[row][0] is CellKind.WORD for row in earlier)
    return set_apart and keys_and_values


def _likeliest_names(sample: _Sample, candidates: list[int]) -> int:
    """The fullest row. Of equals, the first of the last block: details stand apart above it, and units right below."""

    def merit(index: int) -> tuple[int, bool, int]:
        words = sample.filled[index] - sample.kinds[index].count(CellKind.VALUE)
        runs = sum(1 for cell, _ in groupby(sample.rows[index]) if cell)
        return words if sample.is_labels(index) else 0, not sample.is_remark(index), runs

    merits = {index: merit(index) for index in candidates}
    top = max(merits.values())
    best = [index for index in candidates if merits[index] == top]
    return max(index for index in best if index - 1 not in best)


def _could_be_names(sample: _Sample, index: int) -> bool:
    """Whether a row that resembles data is names after all: years, wavelengths, or words above words."""
    if not sample.value_columns or sample.over_values(index, CellKind.WORD):
        return True
    values = sample.over_values(index, CellKind.VALUE)
    if len(set(values)) < len(values) or sample.over_values(index, CellKind.CODE) or sample.has_a_level(index):
        return False
    row, words = sample.rows[index], CellKind.WORD in sample.kinds[index]
    numbers = [number.with_point for number in map(parse_number, values) if number]
    if not numbers:
        return len(values) >= 3 or words
    steps = {round(after - before, 6) for before, after in pairwise(numbers)}
    in_order = all(step > 0 for step in steps) or all(step < 0 for step in steps)
    if words or not row[0]:
        return all(number.is_integer() for number in numbers) or (in_order and len(numbers) >= 4)
    counted_from_zero = numbers == list(range(max(2, len(numbers))))
    return counted_from_zero or (len(numbers) >= 4 and len(steps) == 1) or (len(numbers) >= 10 and in_order)


def _join_header_rows(header: Header, rows: Sequence[Sequence[str]], sample: _Sample) -> int:
    """Take in a row of group names above the header and rows of units below it. Returns the header's top row."""
    index = top = header.row - 1
    above = index - 1
    if above >= 0 and sample.filled[above] >= 2 and not sample.is_remark(above) and _need_groups(header.names, sample):
        joined = _grouped(rows[above], header.names)
        if len(set(joined) - {""}) > len(set(header.names) - {""}):
            header.names, top = joined, above
            header.notes.append(f"Rows {index} and {index + 1} of the file were joined to make the column names.")
    while (below := header.first_data) < len(sample.rows) - 1 and _is_subheading(sample, below):
        cells = list(filter(None, sample.rows[below]))
        is_rule = all(map(_RULE.fullmatch, cells))
        if below == index + 1 and not (is_rule or _are_units(cells)) and _need_groups(header.names, sample):
            header.names = _grouped(header.names, rows[below])
            header.notes.append(f"Rows {below} and {below + 1} of the file were joined to make the column names.")
        elif not is_rule:
            header.notes.append(f"Skipped a row of units or labels below the header: {listing(map(excerpt, cells))}.")
        header.first_data += 1
    return top


def _is_subheading(sample: _Sample, index: int) -> bool:
    cells, words = list(filter(None, sample.rows[index])), sample.over_values(index, CellKind.WORD)
    if cells and all(cell == "-" or _RULE.fullmatch(cell) for cell in cells):
        return True
    if CellKind.VALUE in sample.kinds[index] or not words or any(map(_ROUGH_NUMBER.match, words)):
        return False
    if _are_units(words):
        return True
    return len(set(words)) >= max(2, len(words) // 2) and not sample.has_a_level(index)


def _are_units(cells: list[str]) -> bool:
    return 2 * sum(bool(_UNIT.fullmatch(cell)) or is_sign(cell) for cell in cells) >= len(cells)


def _need_groups(names: list[str], sample: _Sample) -> bool:
    """Whether names fall short alone: some are repeated, or are missing above cells that are filled."""
    repeated = any(count > 1 for name, count in Counter(names).items() if name)
    last_rows = sample.rows[len(sample.rows) // 2 + 1 :]
    return repeated or any(cell and not name for row in last_rows for name, cell in zip(names, row, strict=False))


def _grouped(upper: Sequence[str], lower: Sequence[str]) -> list[str]:
    """Names from two rows. A group's name reaches right over its columns, and joins those that need it."""
    lower = [tidy(cell) for cell in lower]
    counts, names, group = Counter(lower), [], ""
    for above, name in zip_longest(map(tidy, upper), lower, fillvalue=""):
        group = above or group
        names.append(above if not name else f"{group} {name}".strip() if counts[name] > 1 else name)
    return names

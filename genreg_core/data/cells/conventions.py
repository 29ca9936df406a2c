"""What a file as a whole says about its decimal mark and its order of day and month."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import Literal

import pyarrow as pa

from genreg_core.data.cells.dates import Date, parse_date
from genreg_core.data.cells.numbers import Number, parse_number
from genreg_core.data.cells.words import MISSING_CODES, SPREADSHEET_ERRORS
from genreg_core.data.layout.header import SAMPLED_COLUMNS
from genreg_core.data.options import ReadOptions, import_option

Mark = Literal[".", ","]


@dataclass(frozen=True)
class Conventions:
    """These settle only what a column's own cells leave open, such as 1,234 or 01/02/2024."""

    options: ReadOptions
    decimal: Mark = "."
    day_first: bool = False
    day_order_known: bool = False

    @cached_property
    def missing_among_values(self) -> pa.Array:
        return pa.array(["", *MISSING_CODES, *self.options.missing_values], pa.string())

    @cached_property
    def missing_among_words(self) -> pa.Array:
        return pa.array(["", *SPREADSHEET_ERRORS, *self.options.missing_values], pa.string())

    @cached_property
    def missing_numbers(self) -> list[float]:
        """The user's codes as numbers, so that -999 also matches -999.00."""
        numbers = filter(None, map(parse_number, self.options.missing_values))
        return [number.value(self.decimal) for number in numbers]


def find_conventions(
    rows: Sequence[Sequence[str]], separator: str | None, options: ReadOptions
) -> tuple[Conventions, list[str]]:
    """Settle the conventions from the first rows of data, with notes on what was assumed."""
    sampled = zip_longest(*(row[:SAMPLED_COLUMNS] for row in rows), fillvalue="")
    columns = [list(filter(None, map(str.strip, dict.fromkeys(cells)))) for cells in sampled]
    decimal, notes = (options.decimal, []) if options.decimal else _find_decimal(columns, separator)
    day_first = options.day_first
    if day_first is None:
        day_first = proven_day_order(date for cells in columns for date in _dates_in(cells))
    assumed = decimal == "," or separator == ";"
    return Conventions(options, decimal, assumed if day_first is None else day_first, day_first is not None), notes


def proven_day_order(dates: Iterable[Date]) -> bool | None:
    """Whether the day comes first, going by the dates that can be read in only one way."""
    votes = Counter(date.month_first is None for date in dates if None in (date.month_first, date.day_first))
    return votes[True] > votes[False] if votes else None


def proven_mark(numbers: Iterable[Number]) -> Mark | None:
    votes = Counter(number.mark for number in numbers)
    return None if votes["."] == votes[","] else "." if votes["."] > votes[","] else ","


def _dates_in(cells: Sequence[str]) -> list[Date]:
    return list(filter(None, map(parse_date, cells))) if any(map(parse_date, cells[:5])) else []


def _find_decimal(columns: Sequence[Sequence[str]], separator: str | None) -> tuple[Mark, list[str]]:
    votes: Counter[Mark] = Counter()
    unsettled: list[dict[str, Number]] = []
    for cells in columns:
        numbers = {cell: number for cell in cells if (number := parse_number(cell))}
        if 2 * len(numbers) < len(set(cells) - MISSING_CODES):
            continue
        if mark := proven_mark(numbers.values()):
            votes[mark] += 1
        elif any(number.ambiguous for number in numbers.values()):
            unsettled.append(numbers)
    if separator == ",":
        votes["."] += sum(_ambiguous_mark(numbers) == "." and not _looks_grouped(numbers) for numbers in unsettled)
    if votes[","] > votes["."] or (votes[","] == votes["."] > 0 and separator == ";"):
        return ",", ["Numbers were read with a decimal comma."]
    if votes["."] or separator == ",":
        return ".", []
    if not unsettled:
        return "," if separator == ";" else ".", []
    return _assume_decimal(unsettled, separator)


def _assume_decimal(unsettled: list[dict[str, Number]], separator: str | None) -> tuple[Mark, list[str]]:
    """Choose for a file in which every number with a point or comma is like 1,234. Grouping gets its own note later."""
    for numbers in unsettled:
        if _looks_grouped(numbers):
            return "," if _ambiguous_mark(numbers) == "." else ".", []
    mark = _ambiguous_mark(unsettled[0])
    beside_whole_numbers = any(not number.ambiguous for numbers in unsettled for number in numbers.values())
    if separator != ";" and (mark == "," or not beside_whole_numbers):
        return ".", []
    example = next(cell for cell, number in unsettled[0].items() if number.ambiguous)
    return mark, [
        f"In numbers such as '{example}', '{mark}' was taken as the decimal mark. "
        f"If it separates thousands, set {import_option('decimal')} to the other mark."
    ]


def _ambiguous_mark(numbers: dict[str, Number]) -> Mark:
    return "," if any(number.ambiguous and "," in cell for cell, number in numbers.items()) else "."


def _looks_grouped(numbers: dict[str, Number]) -> bool:
    """Beside whole hundreds such as 987, a cell such as 1.234 is more likely a thousand than a one."""
    hundreds = sum(not number.ambiguous and 100 <= abs(number.with_point) < 1000 for number in numbers.values())
    return hundreds >= 2 and sum(number.ambiguous for number in numbers.values()) >= 2

"""A column of numbers: at Arrow's speed when they are plain, else spelling by spelling."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from genreg_core.arrays import Bools, Floats
from genreg_core.data.cells.column import Column, Distinct, as_mask, without
from genreg_core.data.cells.conventions import Conventions, proven_mark
from genreg_core.data.cells.numbers import LONGEST_NUMBER, Number, is_sign, parse_number, plain_pattern
from genreg_core.data.cells.text_column import as_str, read_words
from genreg_core.data.cells.words import NONE_WORDS, excerpt
from genreg_core.data.columns import FEWEST_DISTINCT_NUMBERS, MOSTLY_NUMBERS
from genreg_core.data.options import import_option
from genreg_core.errors import counted, name_rows
from genreg_core.spec import level_label

EXACT_INTEGERS = 2**53
_SENTINELS = (-99.0, -999.0, -9999.0, -99999.0)


def number_column(values: Floats, conventions: Conventions, coded: Bools | None = None) -> Column:
    """Floats as a column, of integers if all are whole. `coded` marks the cells that spelled out a missing value."""
    remarks = {}
    if conventions.missing_numbers:
        values = np.where(np.isin(values, conventions.missing_numbers), np.nan, values)
    if coded is not None and coded.any():
        rows = name_rows(np.flatnonzero(coded))
        remarks["codes for missing values"] = f"has a code that was read as missing in {rows}."
    low, high = np.fmin.reduce(values, initial=0.0), np.fmax.reduce(values, initial=0.0)
    if low == -np.inf or high == np.inf:
        remarks["infinite values"] = f"is infinite in {name_rows(np.flatnonzero(np.isinf(values)))}."
    if low in _SENTINELS and not ((values > low) & (values < low / 10)).any():
        remarks["numbers that may mean missing"] = (
            f"holds {low:.0f} in {counted(int((values == low).sum()), 'row')}, which was read as a number. "
            f"If it means missing, add it to {import_option('missing_values')}."
        )
    whole = max(-low, high) < EXACT_INTEGERS and _all_whole(values[:16]) and _all_whole(values)
    return Column(values.astype(np.int64) if whole else values, remarks)


def _all_whole(values: Floats) -> bool:
    return bool((np.rint(values) == values).all())


def read_plain_numbers(columns: Sequence[pa.ChunkedArray], conventions: Conventions) -> list[Column] | None:
    """Read several columns in one pass, or none of them unless all hold only plain numbers and missing codes."""
    if not columns:
        return []
    cells = pa.chunked_array([chunk for column in columns for chunk in column.chunks], pa.string())
    # A cast that fails on every cell is slow, so try a few first.
    if _cast(without(cells.slice(0, 50), conventions.missing_among_values)[0], conventions.decimal) is None:
        return None
    cells, coded = without(cells, conventions.missing_among_values)
    values = _cast(cells, conventions.decimal)
    if values is None or _may_be_codes(cells, values):
        return None
    table, codes = values.reshape(len(columns), -1), coded.reshape(len(columns), -1)
    if np.isnan(table).all(axis=1).any():
        return None
    return [number_column(numbers, conventions, where) for numbers, where in zip(table, codes, strict=True)]


def _cast(cells: pa.ChunkedArray, decimal: str) -> Floats | None:
    if decimal == ",":
        if pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        cells = pc.replace_substring(cells, ",", ".")
    try:
        return np.asarray(cells.cast(pa.float64()).to_numpy())
    except pa.ArrowInvalid:
        return None


def _may_be_codes(cells: pa.ChunkedArray, values: Floats) -> bool:
    """Whether a float could lose something: a leading zero, or digits past the sixteenth."""
    sizes = np.abs(values)
    return bool((sizes >= EXACT_INTEGERS).any() or (as_mask(pc.starts_with(cells, "0")) & (sizes >= 1)).any())


@dataclass
class Parsed:
    """The distinct cells of a column as numbers; NaN where a cell is none."""

    distinct: Distinct
    values: Floats
    missing: Bools
    remarks: dict[str, str] = field(default_factory=dict)

    @property
    def is_number(self) -> Bools:
        return ~np.isnan(self.values)

    @property
    def measured(self) -> bool:
        """Whether there are too many different numbers for them to be levels."""
        return len(np.unique(self.values[self.is_number])) >= FEWEST_DISTINCT_NUMBERS


def parse_cells(cells: pa.ChunkedArray, conventions: Conventions) -> Parsed:
    distinct = Distinct.of(cells)
    missing = as_mask(pc.is_in(distinct.cells, conventions.missing_among_values))
    plain = as_mask(pc.match_substring_regex(distinct.cells, plain_pattern(conventions.decimal))) & ~missing
    numbers = _parse_each(distinct, ~plain & ~missing)
    decimal = conventions.decimal
    if any(number.mark not in ("", decimal) for number in numbers.values()):
        # This column may not follow the file, so its plain-looking cells need a second look too.
        plain[:] = False
        numbers = _parse_each(distinct, ~missing)
        decimal = conventions.options.decimal or proven_mark(numbers.values()) or decimal
    values = np.full(len(plain), np.nan)
    values[plain] = _cast(pa.chunked_array([distinct.cells.filter(plain)]), conventions.decimal)
    values[list(numbers)] = [number.value(decimal) for number in numbers.values()]
    parsed = Parsed(distinct, values, missing)
    _settle_unit(parsed, numbers)
    _remark_on_spellings(parsed, numbers, decimal, conventions)
    return parsed


def _parse_each(distinct: Distinct, chosen: Bools) -> dict[int, Number]:
    cells = zip(np.flatnonzero(chosen).tolist(), distinct.cells.filter(chosen).to_pylist(), strict=True)
    return {position: number for position, cell in cells if (number := parse_number(cell))}


def _settle_unit(parsed: Parsed, numbers: dict[int, Number]) -> None:
    """Keep the numbers that are in the column's own unit. The others are no more comparable than words."""
    units = np.full(len(parsed.values), "", dtype=object)
    units[list(numbers)] = [number.unit for number in numbers.values()]
    counts = Counter(number.unit for number in numbers.values() if number.unit)
    if not counts:
        return
    unit = counts.most_common(1)[0][0]
    bare, marked = parsed.is_number & (units == ""), units == unit
    mostly_marked = marked.sum() > bare.sum()
    if unit == "%":
        # 0.4 beside 38% is a fraction, but 40 beside it could be either.
        fractions = bare & (np.abs(parsed.values) <= 1)
        kept = marked | fractions if mostly_marked or (fractions == bare).all() else bare
    elif is_sign(unit):
        kept = marked | bare
    else:
        # A few doses such as '5 mg' and '10 mg' are levels, and so are seats such as 12A and 12B.
        is_unit = parsed.measured and marked.sum() >= MOSTLY_NUMBERS * parsed.is_number.sum()
        kept = marked | bare if is_unit else bare
    parsed.values[~kept] = np.nan
    if (kept & marked).any():
        parsed.remarks["units"] = (
            "holds percentages, which were read as fractions: 38% is 0.38."
            if unit == "%"
            else f"was read as numbers, without the unit {excerpt(unit)}."
        )


def _remark_on_spellings(parsed: Parsed, numbers: dict[int, Number], decimal: str, conventions: Conventions) -> None:
    def reading(position: int) -> str:
        cell = excerpt(parsed.distinct.cells[position].as_py())
        return f"{cell} was read as {level_label(float(parsed.values[position]))}"

    is_number = parsed.is_number
    kept = {position: number for position, number in numbers.items() if is_number[position]}
    if bracketed := [position for position, number in kept.items() if number.bracketed]:
        parsed.remarks["numbers in brackets"] = f"has negative numbers in brackets: {reading(bracketed[0])}."
    if conventions.options.decimal:
        return
    grouped = [
        position
        for position, number in kept.items()
        if abs(number.value(decimal)) > min(abs(number.with_point), abs(number.with_comma))
    ]
    if grouped:
        parsed.remarks["thousands separators"] = (
            f"has thousands separators: {reading(grouped[0])}. "
            f"If that is a decimal mark, set {import_option('decimal')}."
        )
    if conventions.decimal == "." and (commas := [at for at, number in kept.items() if number.mark == ","]):
        parsed.remarks["decimal commas"] = (
            f"has decimal commas, unlike the rest of the file: {reading(commas[0])}. "
            f"If the cells are lists, add the column to {import_option('text_columns')}."
        )


def read_numbers(cells: pa.ChunkedArray, conventions: Conventions) -> Column | None:
    """Tidied cells as numbers, or as text where numbers would lose something. None if they are simply words."""
    parsed = parse_cells(cells, conventions)
    distinct, is_number = parsed.distinct, parsed.is_number
    if not np.isfinite(parsed.values).any():
        return None
    if parsed.measured:
        parsed.missing |= distinct.among(NONE_WORDS)
    stray = ~is_number & ~parsed.missing
    if (column := _read_digit_strings(parsed, stray)) is not None:
        return column
    if not stray.any():
        coded = parsed.missing & ~distinct.among([""])
        column = number_column(parsed.values[distinct.codes], conventions, coded[distinct.codes])
        return Column(column.values, parsed.remarks | column.remarks)
    mostly_numbers = distinct.count(is_number) >= distinct.count(stray)
    if not mostly_numbers and not parsed.measured:
        return None
    column = _respelled(parsed, conventions) if mostly_numbers and parsed.measured else read_words(cells, conventions)
    column.remarks["numbers mixed with words"] = (
        f"holds numbers, but also {distinct.describe(stray)}, so it was kept as text. "
        f"If it should be numeric, correct those cells or add them to {import_option('missing_values')}."
    )
    return column


def _respelled(parsed: Parsed, conventions: Conventions) -> Column:
    """Text in which the numbers are plain, so that they still count if the user calls the column continuous."""
    spellings = [
        cell if np.isnan(value) else level_label(value)
        for cell, value in zip(parsed.distinct.cells.to_pylist(), parsed.values.tolist(), strict=True)
    ]
    missing = parsed.missing | np.isin(parsed.values, conventions.missing_numbers)
    cells = pa.array(spellings, pa.string(), mask=missing)
    return Column(as_str(cells.take(parsed.distinct.codes)), parsed.remarks)


def _read_digit_strings(parsed: Parsed, stray: Bools) -> Column | None:
    """Codes such as 007 and 19-digit serial numbers, kept whole. None if floats would lose nothing."""
    cells, codes = parsed.distinct.cells, parsed.distinct.codes
    digits = as_mask(pc.match_substring_regex(cells, r"^-?[0-9]+$")) & parsed.is_number
    if (digits != parsed.is_number).any():
        return None
    if (padded := as_mask(pc.match_substring_regex(cells, r"^0[0-9]")) & digits).any():
        example, reason = cells.filter(padded)[0].as_py(), "leading zeros"
    elif example := next(filter(_loses_digits, cells.filter(np.abs(parsed.values) >= EXACT_INTEGERS).to_pylist()), ""):
        if digits.all() and np.abs(parsed.values).max() < 2**63:
            return Column(cells.cast(pa.int64()).to_numpy()[codes])
        reason = "more digits than a number keeps"
    else:
        return None
    remark = f"has {reason}, as in {excerpt(example)}, so it was kept as text. Make it continuous if it is a quantity."
    remarks = {"codes made of digits": remark}
    if stray.any():
        remarks["numbers mixed with words"] = f"holds digits, but also {parsed.distinct.describe(stray)}."
    return Column(as_str(pc.if_else(parsed.missing, None, cells).take(codes)), remarks)


def _loses_digits(cell: str) -> bool:
    return len(cell) > LONGEST_NUMBER or Decimal(repr(float(cell))) != Decimal(cell)

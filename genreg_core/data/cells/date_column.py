"""A column of dates, or of durations."""

from collections.abc import Sequence
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa

from genreg_core.data.cells.column import Column, Distinct, without
from genreg_core.data.cells.conventions import Conventions, proven_day_order
from genreg_core.data.cells.dates import CENTURY_PIVOT, Date, parse_date, parse_duration
from genreg_core.data.cells.text_column import read_words
from genreg_core.data.cells.words import NONE_WORDS, excerpt
from genreg_core.data.options import import_option

_MOMENT = pa.timestamp("us")


def read_dates(cells: pa.ChunkedArray, conventions: Conventions) -> Column | None:
    present, _ = without(cells, conventions.missing_among_values)
    if (column := _read_iso(present)) is not None:
        return column
    distinct = Distinct.of(present)
    spellings = distinct.cells.to_pylist()
    dates = [parse_date(cell) for cell in spellings]
    found = {cell: date for cell, date in zip(spellings, dates, strict=True) if date}
    day_first, remarks = _day_order(found, conventions)
    if any(date.short_year for date in found.values()):
        remarks["two-digit years"] = f"has two-digit years, read as 19{CENTURY_PIVOT} to 20{CENTURY_PIVOT - 1}."
    if any(date.zoned for date in found.values()):
        remarks["time zones"] = "gives time zones, so its times were converted to UTC."
    moments = [date.value(day_first) if date else None for date in dates]
    return _assemble(cells, distinct, moments, _MOMENT, remarks, conventions)


def read_durations(cells: pa.ChunkedArray, conventions: Conventions) -> Column | None:
    distinct = Distinct.of(without(cells, conventions.missing_among_values)[0])
    lengths = [parse_duration(cell) for cell in distinct.cells.to_pylist()]
    remarks = {"times": "was read as hours, minutes and seconds; a model counts it in days."}
    return _assemble(cells, distinct, lengths, pa.duration("us"), remarks, conventions)


def _read_iso(cells: pa.ChunkedArray) -> Column | None:
    try:
        cells.slice(0, 100).cast(_MOMENT)  # A cast that fails on every cell is slow, so try a few first.
        return Column(cells.cast(_MOMENT).to_numpy())
    except pa.ArrowInvalid:
        return None


def _day_order(dates: dict[str, Date], conventions: Conventions) -> tuple[bool, dict[str, str]]:
    if conventions.options.day_first is not None:
        return conventions.options.day_first, {}
    if (proven := proven_day_order(dates.values())) is not None:
        return proven, {}
    example = next((cell for cell, date in dates.items() if date.ambiguous), None)
    if example is None:
        return conventions.day_first, {}
    day_first = conventions.day_first or (dates[example].dotted and not conventions.day_order_known)
    remark = (
        f"does not show whether the day or the month comes first. {excerpt(example)} was read as "
        f"{dates[example].value(day_first):%d %B %Y}; if that is wrong, "
        f"change {import_option('day_first')}."
    )
    return day_first, {"dates that could be read either way": remark}


def _assemble(
    cells: pa.ChunkedArray,
    distinct: Distinct,
    values: Sequence[datetime | timedelta | None],
    kind: pa.DataType,
    remarks: dict[str, str],
    conventions: Conventions,
) -> Column | None:
    read = np.array([value is not None for value in values])
    stray = ~read & ~distinct.among(["", *NONE_WORDS])
    if not stray.any():
        return Column(pa.array(values, kind).take(distinct.codes).to_numpy(zero_copy_only=False), remarks)
    if distinct.count(read) < distinct.count(stray):
        return None
    column = read_words(cells, conventions)
    column.remarks["dates mixed with other cells"] = (
        f"holds dates or times, but also {distinct.describe(stray)}, so it was kept as text. "
        f"Correct those cells, or add them to {import_option('missing_values')}."
    )
    return column

"""Writes cells to a workbook so that text is only ever text."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from io import BytesIO
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter

from genreg_core.report import formatting

MOST_ROWS, MOST_COLUMNS = 1_048_576, 16_384
HEADING = {"bold": True, "bottom": 1, "bg_color": "#eef0f4"}


@contextmanager
def new_workbook(file: BytesIO) -> Iterator[Any]:
    """Built in memory, so that no temporary file holds a user's data."""
    with xlsxwriter.Workbook(
        file, {"in_memory": True, "default_date_format": "yyyy-mm-dd", "remove_timezone": True}
    ) as book:
        yield book


def write_cell(sheet: Any, row: int, column: int, value: object, style: Any = None) -> None:
    """XlsxWriter's own `write` would make a formula of '=1+1' and a link of an address."""
    if isinstance(value, float) and not math.isinf(value):  # most cells, so they are not kept waiting
        if not math.isnan(value):
            sheet.write_number(row, column, value, style)
    elif isinstance(value, bool | np.bool_):
        sheet.write_boolean(row, column, bool(value), style)
    elif isinstance(value, Real) and math.isfinite(value):
        sheet.write_number(row, column, value, style)
    elif isinstance(value, datetime) and value is not pd.NaT:
        sheet.write_datetime(row, column, value, style)
    elif (text := formatting.cell(value)).startswith("<r>") and text.endswith("</r>"):
        # Older XlsxWriters copy such a string into the file as markup, unless it is given in pieces.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], *[style] * (style is not None))
    elif text:
        sheet.write_string(row, column, text, style)

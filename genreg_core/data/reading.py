"""Read a file, whatever its format, into a typed table."""

from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from genreg_core.data.cells.column import column_notes
from genreg_core.data.contents import Contents
from genreg_core.data.formats.signatures import reader_for
from genreg_core.data.input_file import open_file
from genreg_core.data.options import ReadOptions, parse_options

EXTENSIONS = (
    *(".csv", ".tsv", ".tab", ".txt", ".dat", ".gz", ".bz2", ".xz", ".zip"),
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    *(".parquet", ".sas7bdat", ".xpt", ".sav", ".zsav", ".por", ".dta", ".jmp"),
)
"""For a file chooser. The format itself is told from the content."""
MOST_SEPARATE_COLUMNS = 60
_GENERAL_OPTIONS = ("missing_values", "text_columns")


@dataclass(frozen=True)
class Preview:
    table: pd.DataFrame
    """The first rows."""
    options: ReadOptions
    """As given, or else as found in the file."""
    applicable: tuple[str, ...]
    """The options that mean something for this format."""
    sheets: tuple[str, ...]
    notes: tuple[str, ...]


def read_table(source: str | PathLike[str] | bytes, *, name: str | None = None, **options: Any) -> pd.DataFrame:
    """Read a table from a path or from a file's bytes.

    The options are the fields of ReadOptions. Whatever was skipped or assumed is listed in the result's
    `attrs["notes"]`. A file that cannot be read raises InputError.
    """
    return _frame(_read(source, name, parse_options(options), None))


def preview(source: str | PathLike[str] | bytes, *, name: str | None = None, rows: int = 50, **options: Any) -> Preview:
    """What `read_table` would make of a file, judging a large one by its start."""
    given = parse_options(options)
    contents = _read(source, name, given, max(1, rows))
    frame = _frame(contents)
    return Preview(
        frame.head(rows),
        given.model_copy(update=contents.settled),
        tuple(option for option in ReadOptions.model_fields if option in (*contents.settled, *_GENERAL_OPTIONS)),
        tuple(contents.sheets),
        tuple(frame.attrs["notes"]),
    )


def _read(source: str | PathLike[str] | bytes, name: str | None, options: ReadOptions, rows: int | None) -> Contents:
    opened = open_file(source, name)
    return reader_for(opened)(opened, options, rows)


def _frame(contents: Contents) -> pd.DataFrame:
    # Copying joins the columns into blocks: wasted time for a tall table, but pandas is slow on thousands of blocks.
    frame = pd.DataFrame(
        {name: _writable(column.values) for name, column in contents.columns.items()},
        copy=len(contents.columns) > MOST_SEPARATE_COLUMNS,
    )
    frame.attrs["notes"] = contents.notes + column_notes(contents.columns)
    return frame


def _writable(values: Any) -> Any:
    """Arrow lends its memory read-only, and the caller may want to edit the table."""
    return values.copy() if isinstance(values, np.ndarray) and not values.flags.writeable else values

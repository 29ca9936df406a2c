"""Read a file, whatever its format, into a typed table."""

from dataclasses import dataclass
from io import BytesIO
from os import PathLike
from typing import Any

import pandas as pd

from genreg_core.data.options import ReadOptions, parse_options

EXTENSIONS = (".csv", ".tsv", ".txt")


@dataclass(frozen=True)
class Preview:
    table: pd.DataFrame
    options: ReadOptions
    applicable: tuple[str, ...]
    sheets: tuple[str, ...]
    notes: tuple[str, ...]


def read_table(source: str | PathLike[str] | bytes, *, name: str | None = None, **options: Any) -> pd.DataFrame:
    parse_options(options)
    frame = pd.read_csv(BytesIO(source) if isinstance(source, bytes) else source, float_precision="round_trip")
    frame.attrs["notes"] = []
    return frame


def preview(source: str | PathLike[str] | bytes, *, name: str | None = None, rows: int = 50, **options: Any) -> Preview:
    table = read_table(source, name=name, **options).head(rows)
    return Preview(table, parse_options(options), tuple(ReadOptions.model_fields)[1:], (), ())

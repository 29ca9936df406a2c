"""Naming and reading an uploaded file."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

import genreg_core as gr
from dashboard.store.records import Problem
from genreg_core.data.options import parse_options
from genreg_core.errors import InputError


def source_file(filename: str) -> str:
    suffix = re.search(r"\.[A-Za-z0-9]{1,10}\Z", filename)
    return f"source{suffix[0].lower() if suffix else ''}"


def checked(options: dict[str, Any]) -> dict[str, Any]:
    return parse_options(options).model_dump(exclude_defaults=True)


def read_or_explain(source: Path, name: str, options: dict[str, Any]) -> tuple[pd.DataFrame, Problem | None]:
    valid = checked(options)
    try:
        return gr.read_table(source, name=name, **valid), None
    except InputError as error:
        if error.field is None:
            raise
        return pd.DataFrame(), Problem(message=str(error), field=error.field)

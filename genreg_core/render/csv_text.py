"""CSV that a spreadsheet opens without running any of the user's text as a formula."""

import re

import pandas as pd

_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r\n]")
_PLAIN_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def defused(value: object) -> object:
    """Text that would start a formula gets the apostrophe that tells a spreadsheet it is text."""
    if isinstance(value, str) and _FORMULA_START.match(value) and not _PLAIN_NUMBER.fullmatch(value):
        return f"'{value}"
    return value


def safe_csv(frame: pd.DataFrame) -> str:
    """The frame at full precision. Its index is the first column if it has a name, as in report tables."""
    named_index = any(name is not None for name in frame.index.names)
    safe = frame.reset_index(drop=not named_index, allow_duplicates=True)
    for position, dtype in enumerate(safe.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype) and dtype.kind not in "Mm":
            # An object array keeps whole numbers among the text whole, which Series.map would not.
            cells = [defused(value) for value in safe.iloc[:, position].to_numpy(dtype=object)]
            safe.isetitem(position, pd.Series(cells, dtype=object))
    header = [defused(str(name)) for name in safe.columns]
    return safe.to_csv(index=False, header=header, lineterminator="\r\n")

"""A column of words."""

import unicodedata
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from genreg_core import limits
from genreg_core.data.cells.column import Column, as_mask, without
from genreg_core.data.cells.conventions import Conventions
from genreg_core.data.cells.words import MISSING_CODES, excerpt, tidy
from genreg_core.data.options import import_option
from genreg_core.errors import listing

_STR = pd.StringDtype("pyarrow", na_value=np.nan)
_TRUTHS = {"true": "True", "false": "False"}


def as_str(cells: Any) -> Any:
    """Arrow strings as a pandas array of dtype str, without passing through Python objects."""
    return pd.arrays.ArrowStringArray(cells, dtype=_STR)


def tidy_cells(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if all(map(_is_visible_ascii, cells.chunks)):
        return cells
    cells = pc.utf8_trim_whitespace(cells)
    if pc.all(pc.ascii_is_printable(cells), min_count=0).as_py():
        return cells
    encoded = cells.combine_chunks().dictionary_encode()
    tidied = pa.array([tidy(cell) for cell in encoded.dictionary.to_pylist()], cells.type)
    return pa.chunked_array([tidied.take(encoded.indices)])


def _is_visible_ascii(chunk: pa.Array) -> bool:
    """A glance at the raw bytes spares identifiers and dates a pass over every cell."""
    text = np.frombuffer(chunk.buffers()[2] or b"", np.uint8)
    return bool(text.min(initial=ord("!")) >= ord("!") and text.max(initial=0) <= ord("~"))


def read_words(cells: pa.ChunkedArray, conventions: Conventions) -> Column:
    """Tidied cells as text. NA and None are levels here: a region may be NA and a coating None."""
    cells, _ = without(cells, conventions.missing_among_words)
    # A column whose first cells alone outnumber the levels of any factor is not worth hashing whole.
    distinct = cells.slice(0, 2 * limits.LEVELS).unique()
    if len(distinct) > limits.LEVELS:
        return Column(as_str(cells))
    if len(cells) > 2 * limits.LEVELS:
        distinct = cells.unique()
    levels = [level for level in distinct.to_pylist() if level is not None]
    return Column(as_str(cells), _level_remarks(levels))


def read_truths(cells: pa.ChunkedArray, conventions: Conventions) -> Column | None:
    """True and false in one spelling, since spreadsheets, R and Python each save them in another case."""
    cells, _ = without(cells, conventions.missing_among_values)
    lowered = pc.ascii_lower(cells)
    if not set(lowered.unique().to_pylist()) <= {None, *_TRUTHS}:
        return None
    return truth_column(pc.equal(lowered, "true"))


def truth_column(flags: pa.ChunkedArray) -> Column:
    if flags.null_count:
        return Column(as_str(pc.if_else(flags, _TRUTHS["true"], _TRUTHS["false"])))
    return Column(as_mask(flags))


def parse_truth(cell: str) -> str | None:
    return _TRUTHS.get(cell.lower())


def spelling_key(level: str) -> str:
    """What is left without case, spacing and a final period."""
    return "".join(unicodedata.normalize("NFKC", level).casefold().split()).rstrip(".")


def _level_remarks(levels: list[str]) -> dict[str, str]:
    remarks = {}
    if codes := [level for level in levels if level in MISSING_CODES and level.strip("-\u2013\u2014*")]:
        remarks["levels that may mean missing"] = (
            f"holds text, so {listing(map(excerpt, codes))} was kept as a level. "
            f"If it means missing, add it to {import_option('missing_values')}."
        )
    spellings: dict[str, list[str]] = defaultdict(list)
    for level in levels:
        spellings[spelling_key(level)].append(level)
    if alike := [" / ".join(map(excerpt, group)) for key, group in spellings.items() if key and len(group) > 1]:
        remarks["levels that are spelled nearly alike"] = (
            f"has levels that differ only in case, spacing or a final period: {listing(alike)}. "
            "They were kept apart. If they mean the same, merge them (merge_levels)."
        )
    return remarks

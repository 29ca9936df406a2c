"""Columns from the formats that store their own types, brought to the few types that GenReg works with."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from genreg_core.data.cells.column import Column
from genreg_core.data.cells.conventions import Conventions
from genreg_core.data.cells.number_column import EXACT_INTEGERS, number_column
from genreg_core.data.cells.text_column import as_str, read_words, tidy_cells, truth_column
from genreg_core.data.cells.words import excerpt, tidy
from genreg_core.data.columns import FEWEST_DISTINCT_NUMBERS
from genreg_core.data.contents import Contents, check_has_rows, text_column_names
from genreg_core.data.layout.names import unique_names
from genreg_core.data.options import ReadOptions, import_option
from genreg_core.data.sizes import check_shape
from genreg_core.errors import InputError, listing, quoted
from genreg_core.spec import level_label

Labels = Mapping[Any, str]


def read_typed(
    table: pa.Table, options: ReadOptions, labels: Mapping[str, Labels] | None = None, ordinal: Collection[str] = ()
) -> Contents:
    """`labels` gives the value labels by column, and `ordinal` names the columns whose labels are ordered."""
    check_shape(table.num_rows, table.num_columns)
    check_has_rows(table.num_rows)
    names, notes = unique_names(table.column_names)
    keep_text, conventions = text_column_names(names, options), Conventions(options)
    columns, unusable = {}, []
    for name, stored_name, cells in zip(names, table.column_names, table.columns, strict=True):
        column = _convert(cells, conventions)
        if column is None:
            unusable.append(name)
        elif name in keep_text:
            columns[name] = Column(pd.Series(column.values).map(level_label, na_action="ignore").astype("str").array)
        elif labels and labels.get(stored_name):
            columns[name] = _labelled(column, labels[stored_name], stored_name in ordinal, options)
        else:
            columns[name] = column
    if not columns:
        raise InputError("The file has no column of numbers, dates or text.")
    if unusable:
        notes.append(f"Skipped the columns that hold lists, records or raw bytes: {quoted(unusable)}.")
    return Contents(columns, notes)


def _convert(cells: pa.ChunkedArray, conventions: Conventions) -> Column | None:
    kind = cells.type
    if pa.types.is_dictionary(kind):
        return _from_dictionary(cells, conventions)
    if pa.types.is_boolean(kind):
        return truth_column(cells)
    if pa.types.is_integer(kind) or (pa.types.is_decimal(kind) and kind.scale == 0):
        return _from_integers(cells, conventions)
    if pa.types.is_decimal(kind):
        cells = cells.cast(pa.string())  # Arrow's direct cast to float is not correctly rounded.
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind) or pa.types.is_null(kind):
        return number_column(cells.cast(pa.float64()).to_numpy(), conventions)
    if pa.types.is_date(kind) or pa.types.is_timestamp(kind):
        return Column(cells.cast(pa.timestamp("us"), safe=False).to_numpy())
    if pa.types.is_time(kind):
        cells = cells.cast(pa.time64("us"), safe=False).cast(pa.int64())
    if pa.types.is_time(kind) or pa.types.is_duration(kind):
        return Column(cells.cast(pa.duration("us"), safe=False).to_numpy())
    try:
        text = cells.cast(pa.large_string())
        text.validate(full=True)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None
    return read_words(tidy_cells(text), conventions)


def _from_integers(cells: pa.ChunkedArray, conventions: Conventions) -> Column:
    low, high = (int(bound or 0) for bound in pc.min_max(cells).as_py().values())
    if max(-low, high) < EXACT_INTEGERS:
        return number_column(cells.cast(pa.int64()).cast(pa.float64()).to_numpy(), conventions)
    if not cells.null_count and max(-low, high) < 2**63:
        return Column(cells.cast(pa.int64()).to_numpy())
    remark = "has more digits than a number keeps, so it was kept as text. Make it continuous if it is a quantity."
    return Column(as_str(cells.cast(pa.string())), {"codes made of digits": remark})


def _from_dictionary(cells: pa.ChunkedArray, conventions: Conventions) -> Column | None:
    encoded = cells.unify_dictionaries().combine_chunks()
    encoded.validate(full=True)
    levels = _convert(pa.chunked_array([encoded.dictionary]), conventions)
    if levels is None:
        return None
    # Tidying can make two levels one, and a missing-value code can remove one.
    codes, categories = pd.factorize(levels.values)
    rows = np.append(codes, -1)[encoded.indices.cast(pa.int64()).fill_null(-1).to_numpy()]
    return Column(pd.Categorical.from_codes(rows, categories, ordered=cells.type.ordered), levels.remarks)


def _labelled(column: Column, labels: Labels, ordered: bool, options: ReadOptions) -> Column:
    """The column as its labels, in the order of their codes."""
    by_code = {level_label(code).strip(): tidy(str(label)) for code, label in labels.items()}
    rows, distinct = pd.factorize(column.values, sort=True)
    codes = [level_label(value) for value in distinct.tolist()]
    used = [code for code in codes if by_code.get(code)]
    if not used:
        return column
    if len(codes) - len(used) >= FEWEST_DISTINCT_NUMBERS and pd.api.types.is_numeric_dtype(distinct.dtype):
        column.remarks["labels on only some values"] = (
            f"has labels for only some values ({listing(f'{code} is {excerpt(by_code[code])}' for code in used)}), so "
            f"it was read as numbers. Add any that mean missing to {import_option('missing_values')}."
        )
        return column
    names = [by_code.get(code) or code for code in codes]
    counts = Counter(names)
    names = [f"{name} ({code})" if counts[name] > 1 else name for name, code in zip(names, codes, strict=True)]
    values = pd.Categorical.from_codes(rows, names, ordered=ordered)
    return Column(values.remove_categories([name for name in names if name in options.missing_values]))

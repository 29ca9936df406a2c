"""Give each column of written cells its type."""

from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import numpy as np
import pyarrow as pa

from genreg_core.data.cells.column import Column, without
from genreg_core.data.cells.conventions import Conventions
from genreg_core.data.cells.date_column import read_dates, read_durations
from genreg_core.data.cells.dates import parse_date, parse_duration
from genreg_core.data.cells.number_column import number_column, read_numbers, read_plain_numbers
from genreg_core.data.cells.numbers import parse_number
from genreg_core.data.cells.text_column import parse_truth, read_truths, read_words, tidy_cells
from genreg_core.data.cells.words import MISSING_CODES

CELLS_IN_A_BATCH = 100_000
SAMPLED_CELLS = 32
WORTH_TRYING = 0.1
"""A type is tried on the whole column when at least this share of its sample has that type."""

Reader = Callable[[pa.ChunkedArray, Conventions], Column | None]
_READERS: list[tuple[Callable[[str], object], Reader]] = [
    (parse_date, read_dates),
    (parse_number, read_numbers),
    (parse_duration, read_durations),
    (parse_truth, read_truths),
]


def convert_columns(table: pa.Table, conventions: Conventions, keep_text: Collection[str]) -> dict[str, Column]:
    """Convert a table of written cells. Short columns go in batches, since each call into Arrow has its overhead."""
    cells = dict(zip(table.column_names, table.columns, strict=True))
    names = [name for name in cells if name not in keep_text]
    size = max(1, CELLS_IN_A_BATCH // max(1, table.num_rows))
    batches = [[cells[name] for name in names[start : start + size]] for start in range(0, len(names), size)]
    # Arrow frees the interpreter lock, but threads only pay when its calls are long.
    with ThreadPoolExecutor(pa.cpu_count() if size == 1 else 1) as pool:
        converted = chain.from_iterable(pool.map(lambda batch: _convert_batch(batch, conventions), batches))
        columns = dict(zip(names, converted, strict=True))
    return {name: columns.get(name) or read_words(tidy_cells(cells[name]), conventions) for name in cells}


def _convert_batch(batch: Sequence[pa.ChunkedArray], conventions: Conventions) -> list[Column]:
    written = [cells for cells in batch if cells.type == pa.string()]
    converted = iter(read_plain_numbers(written, conventions) or [_convert(cells, conventions) for cells in written])
    return [
        next(converted) if cells.type == pa.string() else number_column(cells.to_numpy(), conventions)
        for cells in batch
    ]


def _convert(cells: pa.ChunkedArray, conventions: Conventions) -> Column:
    cells = tidy_cells(cells)
    sample = _sample(cells, conventions)
    if not sample:
        column = read_words(cells, conventions)
        if column.values.isna().all():
            return Column(np.full(len(cells), np.nan), {"no values": "has no values."})
        return column
    for recognise, read in _READERS:
        if sum(recognise(cell) is not None for cell in sample) < WORTH_TRYING * len(sample):
            continue
        if read is read_numbers and (plain := read_plain_numbers([cells], conventions)):
            return plain[0]
        if (converted := read(cells, conventions)) is not None:
            return converted
    return read_words(cells, conventions)


def _sample(cells: pa.ChunkedArray, conventions: Conventions) -> set[str]:
    """Some distinct cells from all along the column, other than missing ones."""
    absent = {None, "", *conventions.options.missing_values}
    sample = _spread(cells) - absent - MISSING_CODES
    return sample or _spread(without(cells, conventions.missing_among_values)[0].drop_null())


def _spread(cells: pa.ChunkedArray) -> set[str]:
    if len(cells) > SAMPLED_CELLS:
        positions = np.arange(SAMPLED_CELLS) * (len(cells) - 1) // (SAMPLED_CELLS - 1)
        if len(cells) > CELLS_IN_A_BATCH:  # Taking would first join the chunks.
            return {cells[position].as_py() for position in positions.tolist()}
        cells = cells.take(positions)
    return set(cells.to_pylist())

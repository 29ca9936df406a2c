"""Parquet files."""

import re

import pyarrow as pa
from pyarrow import parquet

from genreg_core.data.contents import Contents
from genreg_core.data.formats.typed import read_typed
from genreg_core.data.input_file import InputFile, refusing_damage
from genreg_core.data.options import ReadOptions
from genreg_core.data.sizes import check_shape, check_unpacked_size

ROWS_AT_A_TIME = 8192
_PANDAS_INDEX = re.compile(r"__index_level_\d+__")


def read_parquet(source: InputFile, options: ReadOptions, rows: int | None) -> Contents:
    with refusing_damage("Parquet"), source.open() as stream:
        file = parquet.ParquetFile(stream, pre_buffer=False)
        metadata = file.metadata
        check_shape(metadata.num_rows, metadata.num_columns)
        check_unpacked_size(sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups)))
        table = _read_rows(file, rows)
        # pandas saves an unnamed index too. Numbers there are only the rows' old positions.
        positions = [f.name for f in table.schema if _PANDAS_INDEX.fullmatch(f.name) and pa.types.is_integer(f.type)]
        return read_typed(table.drop_columns(positions), options)


def _read_rows(file: parquet.ParquetFile, rows: int | None) -> pa.Table:
    """Read in batches, because repeated strings take far more room than the file declares."""
    batches, size = [], 0
    for batch in file.iter_batches(rows or ROWS_AT_A_TIME, use_threads=False):
        size += batch.get_total_buffer_size()
        check_unpacked_size(size)
        batches.append(batch)
        if rows:
            break
    return pa.Table.from_batches(batches, file.schema_arrow)

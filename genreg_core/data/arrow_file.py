"""A typed table as an Arrow file, which is as quick to write and read as the disk."""

from typing import IO

import pandas as pd
import pyarrow as pa


def write_arrow(table: pd.DataFrame, file: IO[bytes]) -> None:
    """Keeps the columns and their types, but neither the index nor `attrs`."""
    rest = table.copy(deep=False)
    rest.attrs = {}
    columns: dict[str, pa.Array | pa.ChunkedArray] = {}
    for dtype in ("float64", "int64"):  # Column by column through pandas, 20,000 of them would take two seconds.
        plain = (rest.dtypes == dtype).to_numpy()
        columns.update(zip(rest.columns[plain], map(pa.array, rest.loc[:, plain].to_numpy().T), strict=True))
        rest = rest.loc[:, ~plain]
    others = pa.Table.from_pandas(rest, preserve_index=False)
    columns.update(zip(rest.columns, others.columns, strict=True))
    arrow = pa.table({name: columns[name] for name in table.columns}, metadata=others.schema.metadata)
    with pa.ipc.new_file(file, arrow.schema) as writer:
        writer.write_table(arrow)


def read_arrow(content: bytes) -> pd.DataFrame:
    return pa.ipc.open_file(content).read_pandas()

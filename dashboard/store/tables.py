"""A typed table as an Arrow file, which is as quick as the disk. An uncompressed zip around it adds a checksum."""

import json
from pathlib import Path
from typing import TYPE_CHECKING
from zipfile import BadZipFile, ZipFile

from dashboard.store.records import damage

if TYPE_CHECKING:
    import pandas as pd

ROWS = "table.arrow"
ATTRIBUTES = "attributes.json"


def save_table(table: "pd.DataFrame", path: Path) -> None:
    import pyarrow as pa

    plain = table.copy(deep=False)
    plain.attrs = {}  # pandas would copy them for each of perhaps 20,000 columns.
    arrow = pa.Table.from_pandas(plain, preserve_index=False)
    with ZipFile(path, "w") as archive:
        archive.writestr(ATTRIBUTES, json.dumps(table.attrs))
        with archive.open(ROWS, "w", force_zip64=True) as file, pa.ipc.new_file(file, arrow.schema) as writer:
            writer.write_table(arrow)


def load_table(path: Path) -> "pd.DataFrame":
    import pyarrow as pa

    try:
        with ZipFile(path) as archive:
            table = pa.ipc.open_file(archive.read(ROWS)).read_pandas()
            table.attrs = json.loads(archive.read(ATTRIBUTES))
    except (OSError, EOFError, ValueError, KeyError, RuntimeError, BadZipFile):
        raise damage("This analysis's saved table") from None
    return table

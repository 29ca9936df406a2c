"""A typed table as an Arrow file, which is as quick to write and read as the disk."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

from dashboard.store.records import damage

if TYPE_CHECKING:
    import pandas as pd

ATTRIBUTES = b"genreg.attributes"


def save_table(table: "pd.DataFrame", path: Path) -> None:
    import pyarrow as pa

    plain = table.copy(deep=False)
    plain.attrs = {}
    arrow = pa.Table.from_pandas(plain, preserve_index=False)
    metadata = {**arrow.schema.metadata, ATTRIBUTES: json.dumps(table.attrs)}
    arrow = arrow.replace_schema_metadata(metadata)
    with path.open("wb") as file, pa.ipc.new_file(file, arrow.schema) as writer:
        writer.write_table(arrow)


def load_table(path: Path) -> "pd.DataFrame":
    import pyarrow as pa

    try:
        with pa.OSFile(str(path)) as file:
            arrow = pa.ipc.open_file(file).read_all()
        arrow.validate(full=True)
        table = arrow.to_pandas()
        table.attrs = json.loads(arrow.schema.metadata[ATTRIBUTES])
    except (OSError, ValueError, KeyError, TypeError):
        raise damage("This analysis's saved table") from None
    return table

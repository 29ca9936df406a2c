"""An analysis's typed table on the disk. The uncompressed zip around it adds a checksum."""

import json
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import pandas as pd

from dashboard.store.records import damage
from genreg_core.data.arrow_file import read_arrow, write_arrow

ROWS = "table.arrow"
ATTRIBUTES = "attributes.json"


def save_table(table: pd.DataFrame, path: Path) -> None:
    with ZipFile(path, "w") as archive:
        archive.writestr(ATTRIBUTES, json.dumps(table.attrs))
        with archive.open(ROWS, "w", force_zip64=True) as file:
            write_arrow(table, file)


def load_table(path: Path) -> pd.DataFrame:
    try:
        with ZipFile(path) as archive:
            table = read_arrow(archive.read(ROWS))
            table.attrs = json.loads(archive.read(ATTRIBUTES))
    except (OSError, EOFError, ValueError, KeyError, RuntimeError, BadZipFile):
        raise damage("This analysis's saved table") from None
    return table

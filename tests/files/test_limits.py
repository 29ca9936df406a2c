"""A file past a limit is refused by name, before its cells are parsed."""

import gzip
import zipfile
from io import BytesIO

import openpyxl
import pandas as pd
import pyreadstat
import pytest

from genreg_core import InputError, limits, read_table
from genreg_core.data.formats.splitting import Body

TABLE = pd.DataFrame({"x": range(200), "y": 0.5, "note": "long " * 40})


def saved(extension, folder):
    path = folder / f"table.{extension}"
    writers = {
        "csv": lambda: TABLE.to_csv(path, index=False),
        "xlsx": lambda: TABLE.to_excel(path, index=False),
        "parquet": lambda: TABLE.to_parquet(path),
        "sav": lambda: pyreadstat.write_sav(TABLE, path),
    }
    writers[extension]()
    return path


@pytest.mark.parametrize("extension", ["csv", "xlsx", "parquet", "sav"])
@pytest.mark.parametrize(
    ("limit", "size", "noun"), [("ROWS", 200, "rows"), ("COLUMNS", 3, "columns"), ("CELLS", 600, "cells")]
)
def test_a_table_may_reach_a_limit_but_not_pass_it(extension, limit, size, noun, tmp_path, monkeypatch):
    path = saved(extension, tmp_path)
    monkeypatch.setattr(limits, limit, size)
    assert read_table(path).shape == (200, 3)
    monkeypatch.setattr(limits, limit, size - 1)
    with pytest.raises(InputError, match=f"{size} {noun}; the limit is {size - 1}"):
        read_table(path)


def test_too_many_rows_are_refused_unparsed(monkeypatch):
    monkeypatch.delattr(Body, "split")
    with pytest.raises(InputError, match="rows; the limit is 5,000,000"):
        read_table(b"x,y\n" + b"1,2\n" * 6_000_000)


def test_a_large_file_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 1000)
    with pytest.raises(InputError, match="larger than the limit"):
        read_table(saved("csv", tmp_path))


@pytest.mark.parametrize("extension", ["xlsx", "parquet", "sav"])
def test_unpacked_size(extension, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 20_000)
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read_table(saved(extension, tmp_path))


def test_compressed_bombs(monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 100_000)
    content, archive = b"x\n" + b"1\n" * 100_000, BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        writer.writestr("table.csv", content)
    for packed in (gzip.compress(content), archive.getvalue()):
        with pytest.raises(InputError, match="unpacks to more than the limit"):
            read_table(packed)


def test_a_stray_cell_in_the_far_corner_of_a_sheet():
    book, stream = openpyxl.Workbook(), BytesIO()
    book.active["A1"], book.active["XFD1048576"] = "x", 1
    book.save(stream)
    with pytest.raises(InputError, match="1,048,576 rows and 16,384 columns"):
        read_table(stream.getvalue())

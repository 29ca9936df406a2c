"""Each format and encoding, written by another library and read back."""

import bz2
import datetime as dt
import gzip
import json
import lzma
import zipfile
from decimal import Decimal
from io import BytesIO

import jmp_convert
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
from pyarrow import parquet

from genreg_core import InputError, read_table
from genreg_core.data.formats import delimited
from genreg_core.data.reading import preview

TABLE = pd.DataFrame(
    {
        "size": [1.234, np.nan, -3e-9],
        "runs": [1, 20, 300],
        "lot": ["Größe", "B", "None"],
        "day": pd.to_datetime(["2024-01-02", "2024-03-04", "2024-05-06"]).as_unit("us"),
    }
)
CSV = TABLE.to_csv(index=False).encode()


def zipped(members):
    stream = BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def workbook(merge=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        if merge:
            sheet.merge_cells(merge)
    stream = BytesIO()
    book.save(stream)
    return stream.getvalue()


WRITERS = {
    "xlsx": lambda path: TABLE.to_excel(path, index=False),
    "ods": lambda path: TABLE.to_excel(path, index=False, engine="odf"),
    "parquet": lambda path: TABLE.set_axis([7, 3, 5]).to_parquet(path),
    "sav": lambda path: pyreadstat.write_sav(TABLE, path),
    "zsav": lambda path: pyreadstat.write_sav(TABLE, path, compress=True),
    "dta": lambda path: pyreadstat.write_dta(TABLE, path),
    "xpt": lambda path: pyreadstat.write_xport(TABLE, path),
    "gz": lambda path: path.write_bytes(gzip.compress(CSV)),
    "bz2": lambda path: path.write_bytes(bz2.compress(CSV)),
    "xz": lambda path: path.write_bytes(lzma.compress(CSV)),
    "zip": lambda path: path.write_bytes(zipped({"table.csv": CSV, "__MACOSX/._table.csv": b"\0"})),
    "xls": lambda path: TABLE.to_csv(path, sep="\t", index=False),
}


@pytest.mark.parametrize("extension", WRITERS)
def test_a_format_reads_the_same_from_a_path_from_bytes_and_in_a_preview(extension, tmp_path):
    path = tmp_path / f"table.{extension}"
    WRITERS[extension](path)
    pd.testing.assert_frame_equal(read_table(path), TABLE, check_exact=True)
    pd.testing.assert_frame_equal(read_table(path.read_bytes()), TABLE, check_exact=True)
    pd.testing.assert_frame_equal(preview(path, rows=2).table, TABLE.head(2))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["é", "µ", "°", "Größe ±§¶", "€ £", "“ÄÖÜ”…", "Temp (°C)"])
def test_encodings(encoding, name):
    assert list(read_table(f"{name},y\n1,2\n".encode(encoding))) == [name, "y"]


def test_another_encoding_must_be_named():
    content = "名前,値\n、あ,1\n".encode("shift_jis")
    with pytest.raises(InputError, match=r"set Encoding in the import options \(encoding\)") as refusal:
        read_table(content)
    assert refusal.value.field == "encoding"
    assert list(read_table(content, encoding="shift_jis")) == ["名前", "値"]
    with pytest.raises(InputError, match="not utf-8 text"):
        read_table(content, encoding="utf8")


def test_the_largest_table_is_the_default_sheet():
    content = workbook(Notes=[[f"Remark {n}"] for n in range(20)], Data=[["x", "y"], [1, 2]], Empty=[])
    table = read_table(content)
    assert table.to_dict("list") == {"x": [1], "y": [2]}
    assert "'Data'" in table.attrs["notes"][0]
    assert len(read_table(content, sheet="notes")) == len(read_table(content, sheet=1)) == 19
    for sheet, message in [("Empty", "is empty"), ("Other", "Its sheets are 'Notes', 'Data' and 'Empty'")]:
        with pytest.raises(InputError, match=message):
            read_table(content, sheet=sheet)


def test_thousands_typed_as_text_beside_stored_numbers():
    table = read_table(workbook(Data=[["n", "x"], [197, 1.234], ["1.680", 2.5], [264, 1.125], ["3.582", 4]]))
    assert table.to_dict("list") == {"n": [197, 1680, 264, 3582], "x": [1.234, 2.5, 1.125, 4]}


def test_a_sheet_as_people_keep_it():
    rows = [
        [],
        [None, "Weekly log"],
        [None, "lot", "mass", "ok", "took"],
        [None, "A", 1.234, True, dt.time(1, 30)],
        [None, None, "2,5", False, dt.timedelta(hours=30)],
        [None, "B", "#N/A", True, dt.time(0, 0, 5)],
        [None, "Total", 3.734],
    ]
    shown = preview(workbook("B4:B5", Log=rows))
    assert (shown.options.sheet, shown.options.header_row, shown.sheets) == ("Log", 3, ("Log",))
    assert "separator" not in shown.applicable
    assert shown.table["lot"].tolist() == ["A", "A", "B"]
    np.testing.assert_array_equal(shown.table["mass"], [1.234, 2.5, np.nan])
    assert shown.table["ok"].tolist() == [True, False, True]
    assert shown.table["took"].dt.total_seconds().tolist() == [5400, 108_000, 5]


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_value_labels_become_levels_in_the_order_of_their_codes(write, tmp_path):
    codes = pd.DataFrame({"dose": [3, 1, 2, 4, np.nan] * 2, "age": [*range(20, 29), 99]})
    labels = {"dose": {1: "low", 2: "mid", 3: "high", 9: "unused"}, "age": {99: "refused"}}
    write(codes, tmp_path / "coded", variable_value_labels=labels)
    table = read_table(tmp_path / "coded")
    assert table["dose"].cat.categories.tolist() == ["low", "mid", "high", "4"]
    assert table["dose"].cat.codes.tolist() == [2, 0, 1, 3, -1] * 2
    assert table["age"].tolist() == codes["age"].tolist()
    assert "99 is 'refused'" in table.attrs["notes"][0]
    assert np.isnan(read_table(tmp_path / "coded", missing_values=99)["age"][9])


def test_jmp_value_labels(monkeypatch):
    # Only JMP writes its format, so the library's documented result stands in for a file.
    field = pa.field("sex", pa.float64(), metadata={"jmp:value_labels": json.dumps({"1": "M", "2": "F"})})
    monkeypatch.setattr(jmp_convert, "read_jmp", lambda path: pa.table([[2.0, 1.0]], schema=pa.schema([field])))
    sex = read_table(b"\xff\xff\0\0")["sex"]
    assert (sex.tolist(), sex.cat.categories.tolist()) == (["F", "M"], ["M", "F"])


def test_parquet_types_are_brought_to_the_usual_few():
    stored = {
        "small": pa.array([1, None], pa.int8()),
        "huge": pa.array([2**64 - 1, 1], pa.uint64()),
        "money": pa.array([Decimal("0.10"), Decimal("19.99")]),
        "date": pa.array([dt.date(2024, 1, 2), None]),
        "grade": pa.DictionaryArray.from_arrays([1, 0], ["low", "high"], ordered=True),
        "lists": pa.array([[1], [2]]),
    }
    stream = BytesIO()
    parquet.write_table(pa.table(stored), stream)
    table = read_table(stream.getvalue())
    assert table.dtypes.astype(str).tolist() == ["float64", "str", "float64", "datetime64[us]", "category"]
    assert (table["huge"][0], table["money"].tolist()) == (str(2**64 - 1), [0.1, 19.99])
    assert table["grade"].dtype == pd.CategoricalDtype(["low", "high"], ordered=True)
    assert "'lists'" in table.attrs["notes"][0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("length", range(300, 312))
def test_a_preview_reads_only_the_start_wherever_that_cuts(encoding, length, monkeypatch):
    monkeypatch.setattr(delimited, "PREVIEW_BYTES", length)
    shown = preview(("Title\na;b\n" + '1,5;"é\n名"\n' * 100 + "too;many;cells;here\n").encode(encoding), rows=3)
    assert shown.table.to_dict("list") == {"a": [1.5] * 3, "b": ["é\n名"] * 3}
    options = shown.options
    assert (options.header_row, options.separator, options.decimal, options.encoding) == (2, ";", ",", encoding)


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (zipped({"a.csv": CSV, "b.csv": CSV}), "two.zip", "'a.csv' and 'b.csv'"),
        (workbook(Data=[["x"], [1]])[:-40], "cut.xlsx", "cannot be read as a workbook"),
        (gzip.compress(CSV)[:-9], "cut.csv.gz", "cannot be read as a compressed file"),
        (b"x,y\n1,2\n", "table.jmp", "cannot be read as a JMP table"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damaged_files_are_refused(content, name, message):
    with pytest.raises(InputError, match=message):
        read_table(content, name=name)


def test_a_wrong_path_is_an_input_error(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(InputError, match="Cannot open"):
            read_table(path)

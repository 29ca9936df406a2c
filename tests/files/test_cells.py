"""The type and the values that a column gets from the way its cells are spelled."""

import numpy as np
import pandas as pd
import pytest

from genreg_core import read_table
from genreg_core.data.columns import as_numbers, stray_cells

MEASURED = ["1.5", "2.5", "3.5", "4.5", "5.5", "6.5", "7.5", "8.5", "9.5"]


def read(cells, separator=",", **options):
    lines = [f'r{row}{separator}"{cell}"' for row, cell in enumerate(cells)]
    table = read_table("\n".join([f"id{separator}v", *lines]).encode(), **options)
    return table["v"], " ".join(table.attrs["notes"])


def listed(column):
    return [None if pd.isna(value) else value for value in column]


@pytest.mark.parametrize(
    ("cells", "values", "remark"),
    [
        (["1,234.5", "12", "1,234,567"], [1234.5, 12, 1234567], ""),
        (["1.234,5", "12", "1.234"], [1234.5, 12, 1234], "decimal comma"),
        (["1\u202f234,5", "2 000"], [1234.5, 2000], "decimal comma"),
        (["1'234.5", "12,34,567"], [1234.5, 1234567], ""),
        (["1,234", "12,500"], [1234, 12500], "'1,234' was read as 1234"),
        (["38%", "7 %", "0.5%", "0"], [0.38, 0.07, 0.005, 0], "percentages"),
        (["$1,200.50", "-$3", "$-4", "($5.25)", "6"], [1200.5, -3, -4, -5.25, 6], "'$'"),
        (["1,5 €", "-2 €"], [1.5, -2], "'€'"),
        (["\u22121.5", "2.5-", "+3", "\uff11\uff12"], [-1.5, -2.5, 3, 12], ""),
        (["1,5E-03", "2,5e2"], [0.0015, 250], "decimal comma"),
        (["1", "NA", ".", "#N/A", "#DIV/0!", "n/a", "", " - "], [1, *[None] * 7], "rows 2, 3, 4, 5, 6 and 1 more"),
        ([*MEASURED, "None"], [*map(float, MEASURED), None], "row 10"),
        ([f"{cell} kg" for cell in MEASURED], list(map(float, MEASURED)), "'kg'"),
        (["1", "-inf", "Infinity"], [1, -np.inf, np.inf], "infinite in rows 2 and 3"),
        (["5", "-999", "7"], [5, -999, 7], "holds -999 in 1 row"),
        (["9007199254740993", "5"], [9007199254740993, 5], ""),
        (["25000000000000000000000", "5"], [2.5e22, 5], ""),
        (["012.5", "003"], [12.5, 3], ""),
    ],
)
def test_numbers(cells, values, remark):
    column, notes = read(cells)
    assert column.dtype in (np.int64, np.float64)
    assert listed(column) == values
    assert remark in notes


@pytest.mark.parametrize(
    ("cells", "remark"),
    [
        (["None", "NA", "EU"], "'NA' was kept as a level"),
        (["NA", "NA"], "'NA' was kept as a level"),
        (["None", "1", "2"], "'None' in row 1"),
        (["AA", "Aa", "aa"], "'AA' / 'Aa' / 'aa'"),
        (["007", "012", "100"], "leading zeros"),
        (["12345678901234567890123", "12345678901234567890124"], "more digits"),
        (["1", "2", "3", "4+"], "'4+' in row 4"),
        (["10%", "20%", "control"], "'control' in row 3"),
        (["5 mg", "10 mg"], ""),
        ([f"{row}{seat}" for row in range(1, 12) for seat in "AB"], ""),
        (["0x1F", "0x20"], ""),
        (["1.2.10", "1.2.11"], ""),
        (["1:10", "1:20"], ""),
        (["+", "-"], ""),
        (["2024-01-05", "2024-02-30", "2024-03-01"], "'2024-02-30' in row 2"),
    ],
)
def test_text_is_kept_as_written(cells, remark):
    column, notes = read(cells)
    assert column.dtype == "str"
    assert column.tolist() == cells
    assert remark in notes


def test_invisible_differences_make_no_levels():
    column, _ = read(["café", " cafe\u0301\u00a0", "\x1b[1mcafé\x1b[0m", "café\0", "#N/A", " "])
    assert listed(column) == ["café"] * 4 + [None, None]


def test_stray_words_are_named_and_the_numbers_survive():
    column, notes = read([*MEASURED, "1,234.5", "NA", "broken"])
    assert listed(column) == [*MEASURED, "1234.5", None, "broken"]
    assert "Column 'v' holds numbers, but also 'broken' in row 12" in notes
    assert stray_cells(column).tolist() == [11]
    assert as_numbers(column)[9] == 1234.5


@pytest.mark.parametrize(("unit", "other"), [("%", "40"), (" kg", "400 g"), (" €", "$4")])
def test_a_cell_in_another_unit_is_a_stray(unit, other):
    column, notes = read([*(cell + unit for cell in MEASURED), other])
    assert column.iloc[-1] == other
    assert f"'{other}' in row 10" in notes


def test_a_stray_far_down_a_long_column_is_found():
    column, notes = read([*(f"{row}.5" for row in range(150_000)), "oops", "7"])
    assert column.iloc[149_999] == "149999.5"
    assert "'oops' in row 150001" in notes


@pytest.mark.parametrize(
    ("cells", "separator", "options", "values", "remark"),
    [
        (["1,234", "2,345"], ";", {}, [1.234, 2.345], "',' was taken as the decimal mark"),
        (["1.234", "2.345"], ";", {}, [1.234, 2.345], "'.' was taken as the decimal mark"),
        (["1.234", "987", "12.500", "450"], ";", {}, [1234, 987, 12500, 450], "thousands separators"),
        (["1,234", "2,345"], ",", {"decimal": ","}, [1.234, 2.345], ""),
        (["1.234", "2.345"], ";", {"decimal": ","}, [1234, 2345], ""),
    ],
)
def test_an_ambiguous_mark_is_noted_unless_it_was_chosen(cells, separator, options, values, remark):
    column, notes = read(cells, separator, **options)
    assert column.tolist() == values
    assert remark in notes if remark else not notes


def test_thousands_that_first_appear_far_down_a_semicolon_file():
    column, notes = read([*map(str, range(500, 1000)), "1.000"], ";")
    assert column.tolist() == list(range(500, 1001))
    assert "'1.000' was read as 1000" in notes


def test_other_columns_settle_an_ambiguous_one():
    table = read_table(b"a;b;c;d\n1.234;0,5;01/02/2024;01/31/2024\n2.500;1,5;03/04/2024;02/01/2024\n")
    assert table["a"].tolist() == [1234, 2500]
    assert table["c"].tolist() == [pd.Timestamp(2024, 1, 2), pd.Timestamp(2024, 3, 4)]


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        *((cell, "2024-01-31") for cell in ["2024-01-31", "2024/1/31", "31/01/2024", "1/31/24", "31.01.2024"]),
        *((cell, "2024-01-31") for cell in ["31JAN2024", "31-Jan-24", "Wed, January 31st, 2024", "31. Januar 2024"]),
        ("Jan 2024", "2024-01-01"),
        ("1/31/2024 12:05 AM", "2024-01-31 00:05"),
        ("31.01.2024 13:05:07,25", "2024-01-31 13:05:07.25"),
        ("2024-01-31T13:05:00-02:30", "2024-01-31 15:35"),
    ],
)
def test_dates(cell, moment):
    column, _ = read([cell, "NA", cell])
    assert listed(column) == [pd.Timestamp(moment), None, pd.Timestamp(moment)]


def test_an_ambiguous_date_is_noted_unless_the_order_was_chosen():
    column, notes = read(["01/02/2024", "03/04/2024"])
    assert column[0] == pd.Timestamp(2024, 1, 2)
    assert "'01/02/2024' was read as 02 January 2024" in notes
    column, notes = read(["01/02/2024", "03/04/2024"], day_first=True)
    assert (column[0], notes) == (pd.Timestamp(2024, 2, 1), "")


def test_durations_and_truths():
    assert read(["1:02:03", "25:00:00"])[0].tolist() == [pd.Timedelta(seconds=3723), pd.Timedelta(hours=25)]
    assert read(["TRUE", "false"])[0].tolist() == [True, False]
    assert listed(read(["TRUE", "NA", "false"])[0]) == ["True", None, "False"]


def test_the_users_missing_codes_and_text_columns():
    assert listed(read(["5", "-999.00", "lost"], missing_values=[-999, "lost"])[0]) == [5, None, None]
    assert listed(read(["EU", "NA"], missing_values="NA")[0]) == ["EU", None]
    assert read(["1.1", "1.10"], text_columns=["V"])[0].tolist() == ["1.1", "1.10"]


def test_notes_on_a_wide_table_are_summed_up():
    names = ",".join(f"g{number}" for number in range(300))
    table = read_table(f"{names}\n{'1,' * 299}1\n{'NA,' * 299}NA\n".encode())
    assert len(table.attrs["notes"]) == 6
    assert "295 more columns" in table.attrs["notes"][-1]

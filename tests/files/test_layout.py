"""Finding the table in a text file: its separator, its header, and the rows that are not data."""

import pytest

from genreg_core import InputError, read_table

ROWS = [("A", 1.5, 10), ("B", 2.25, 20), ("A", 4.0, 35), ("C", 8.5, 41)]
CLEAN = {"lot": ["A", "B", "A", "C"], "x": [1.5, 2.25, 4.0, 8.5], "y": [10, 20, 35, 41]}
BODY = "".join(f"{lot},{x},{y}\n" for lot, x, y in ROWS)
TABLE = "lot,x,y\n" + BODY


def read(text, **options):
    table = read_table(text.encode(), **options)
    cells = table.astype(object).where(table.notna(), None).to_dict("list")
    return cells, " ".join(table.attrs["notes"])


SAVED_FORMS = {
    "title": ("Trial 7\n\n" + TABLE, "'Trial 7'"),
    "title with a comma": ("Trial 7, line 2\n" + TABLE, "'Trial 7'"),
    "padded title": ("Trial 7,,\n,,\n" + TABLE, "'Trial 7'"),
    "comments": ("# made 2024-01-05, by hand, at noon\n# v2\n" + TABLE, "2 rows above"),
    "details": ("Operator:,Kim\nRuns:,4\n" + TABLE, "2 rows above"),
    "details without colons": ("Runs,4\nDate,2024-01-05\n" + TABLE, "2 rows above"),
    "details as wide as the table": ("Runs,4,5\n\n" + TABLE, "1 row above"),
    "more details than rows": ("".join(f"Setting {n},{n}\n" for n in range(30)) + "\n" + TABLE, "30 rows above"),
    "declared separator": ("sep=,\n" + TABLE, "sep="),
    "code fence": ("```csv\n" + TABLE + "```\n", "below the table"),
    "group names": (",Measured,\n" + TABLE, "'Measured'"),
    "full group names": ("Lot,Measured,Measured\n" + TABLE, "'Lot'"),
    "units": ("lot,x,y\n,mm,kg\n" + BODY, "'mm' and 'kg'"),
    "no units": ("lot,x,y\n,-,-\n" + BODY, "units"),
    "units in brackets": ("lot,x,y\n(name),(furlongs),(furlongs)\n" + BODY, "furlongs"),
    "empty rows": (TABLE.replace("B,", ",,\n\n   \nB,"), "3 empty rows"),
    "empty column": (TABLE.replace(",", ",,"), "2 empty columns"),
    "repeated header": (TABLE.replace("B,", "lot,x,y\nB,"), "1 repeat"),
    "footnotes": (TABLE + "\nSource: our lab\n* provisional\n", "2 rows of text below"),
    "footnote with commas": (TABLE + "Note: wet, cold, windy, dark, late\n", "1 row of text below"),
    "total": (TABLE + "Total,16.25,106\n", "'Total'"),
    "rounded total": (TABLE + "Grand total:,16.3,106\n", "'Grand total:'"),
    "total with an average": (TABLE + "Summe,4.06,106\n", "'Summe'"),
    "total without a label": (TABLE + ",16.25,106\n", "sums of the rows"),
    "total on top": ("lot,x,y\nTotal,16.25,106\n" + BODY, "'Total'"),
    "total and footnote": (TABLE + ",,\nTOTAL,16.25,106\nPrinted by the line computer,,\n", "'TOTAL'"),
    "statistics": (TABLE + "Mean,4.06,26.5\nMax,8.5,41\nN,4,4\n", "3 summary rows"),
    "subtotals": (
        "lot,x,y\nA,1.5,10\nB,2.25,20\nSubtotal,3.75,30\nA,4,35\nC,8.5,41\nSubtotal,12.5,76\nTotal,16.25,106\n",
        "3 summary rows",
    ),
    "decimal commas": (TABLE.replace(",", ";").replace(".", ","), "decimal comma"),
    "titles with commas above decimal commas": (
        "Trial, one\nLine, two\n" + TABLE.replace(",", ";").replace(".", ","),
        "2 rows above",
    ),
}
SILENT_FORMS = {
    "tabs": TABLE.replace(",", "\t"),
    "pipes": TABLE.replace(",", "|"),
    "aligned with spaces": "  " + TABLE.replace(",", "   ").replace("\n", " \n  "),
    "markdown": "| lot | x | y |\n|---|---:|---|\n" + "".join(f"| {a} | {x} | {y} |\n" for a, x, y in ROWS),
    "spaces before quotes": "lot, x, y\n" + "".join(f'{a}, "{x}", "{y}"\n' for a, x, y in ROWS),
    "stray spaces": TABLE.replace(",", "\u00a0, "),
    "trailing separators": TABLE.replace("\n", ",\n"),
    "trailing separators in the header only": "lot,x,y,\n" + BODY,
    "trailing separators in the rows only": "lot,x,y\n" + BODY.replace("\n", ",\n"),
    "trailing separators in one row": TABLE.replace("20\n", "20,,\n"),
    "old Mac line ends": TABLE.replace("\n", "\r"),
    "end-of-file mark": TABLE + "\x1a",
    "empty rows at the end": TABLE + ",,\n,,\n\n",
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_saved_form_equals_its_clean_twin_and_says_what_was_skipped(form, either_size):
    text, remark = SAVED_FORMS[form]
    cells, notes = read(text)
    assert cells == CLEAN
    assert remark in notes


@pytest.mark.parametrize("form", SILENT_FORMS)
def test_a_harmless_form_needs_no_note(form, either_size):
    assert read(SILENT_FORMS[form]) == (CLEAN, "")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x\n1,5\n2,25\n", {"x": [1.5, 2.25]}),
        ("dose\n5 mg\n10 mg\n", {"dose": ["5 mg", "10 mg"]}),
        ("home town\nNew York\nSan Jose\n", {"home town": ["New York", "San Jose"]}),
        ("Title\n\nx\n1\n2\n", {"x": [1, 2]}),
        ("a,b\nx;y,1\nz;w,2\n", {"a": ["x;y", "z;w"], "b": [1, 2]}),
        ("l, mm;w, mm\n1,5;2,5\n3,5;4,5\n", {"l, mm": [1.5, 3.5], "w, mm": [2.5, 4.5]}),
        ('a,b\n"two\nlines",1\n12" pipe,2\n', {"a": ["two\nlines", '12" pipe'], "b": [1, 2]}),
        ("Title\na,b\nx,y\nz,w\n", {"a": ["x", "z"], "b": ["y", "w"]}),
        (",a,b\nx,y,z\nu,v,w\n", {"Column 1": ["x", "u"], "a": ["y", "v"], "b": ["z", "w"]}),
        (",y\n1,2.5\n2,3.5\n", {"Column 1": [1, 2], "y": [2.5, 3.5]}),
        ("#,y\n1,2.5\n2,3.5\n", {"#": [1, 2], "y": [2.5, 3.5]}),
        ("id,y\n#1,2.5\n#2,3.5\n", {"id": ["#1", "#2"], "y": [2.5, 3.5]}),
        ("a,a,a 2,\n1,2,3,4\n", {"a": [1], "a 3": [2], "a 2": [3], "Column 4": [4]}),
        ("By,Kim\ny,a,a\n1,2,3\n", {"y": [1], "a": [2], "a 2": [3]}),
        ("land,2019,2020\nA,1.5,2\nB,3,4\n", {"land": ["A", "B"], "2019": [1.5, 3], "2020": [2, 4]}),
        ("y,900,902\n85,.1,.2\n86,.3,.4\n", {"y": [85, 86], "900": [0.1, 0.3], "902": [0.2, 0.4]}),
        ("0,1\n5,.1\n6,.3\n", {"0": [5, 6], "1": [0.1, 0.3]}),
        ("5.1,3.5\n4.9,3\n", {"Column 1": [5.1, 4.9], "Column 2": [3.5, 3]}),
        ("5,3,a\n4,2,a\n", {"Column 1": [5, 4], "Column 2": [3, 2], "Column 3": ["a", "a"]}),
        ('"x" "y"\n"1" 5 6\n"2" 7 8\n', {"Row name": [1, 2], "x": [5, 7], "y": [6, 8]}),
        ("Pre,,Post,\nx,y,x,y\n1,2,3,4\n", {"Pre x": [1], "Pre y": [2], "Post x": [3], "Post y": [4]}),
        ("id,age,Score,\n,,pre,post\n1,2,3,4\n", {"id": [1], "age": [2], "pre": [3], "post": [4]}),
        ("a,y\nA,lost\nB,2\nC,3\nD,4\n", {"a": list("ABCD"), "y": ["lost", "2", "3", "4"]}),
        ("a,x,y\nA,NA,NA\nB,2,3\nC,,\n", {"a": list("ABC"), "x": [None, 2, None], "y": [None, 3, None]}),
        ("a,x,y\nA,<1,<2\nB,2,3\nC,3,4\n", {"a": list("ABC"), "x": ["<1", "2", "3"], "y": ["<2", "3", "4"]}),
        ("x,y\n1,2\n3,4\n5,lost\n", {"x": [1, 3, 5], "y": ["2", "4", "lost"]}),
        ("x,y\n1,0\n-1,1\n1,-1\n-1,0\n0,0\n", {"x": [1, -1, 1, -1, 0], "y": [0, 1, -1, 0, 0]}),
        (
            "k,y\nPart,0\nPart,1\nTotal,1\nPart,1\nTotal,0\n",
            {"k": ["Part", "Part", "Total", "Part", "Total"], "y": [0, 1, 1, 1, 0]},
        ),
        ("k,y\nTotal,0\nPart,1\nPart,0\nTotal,1\n", {"k": ["Total", "Part", "Part", "Total"], "y": [0, 1, 0, 1]}),
    ],
)
def test_tables_that_resemble_something_else(text, expected, either_size):
    assert read(text)[0] == expected


def test_a_total_that_does_not_add_up_is_kept_and_pointed_out():
    cells, notes = read(TABLE + "Total,17,120\n")
    assert cells["y"] == [10, 20, 35, 41, 120]
    assert "Row 5 is labelled 'Total'" in notes


def test_short_rows_keep_their_places():
    cells, notes = read(TABLE.replace("B,2.25,20", "B,2.25"))
    assert cells == CLEAN | {"y": [10, None, 35, 41]}
    assert "starting at row 2" in notes


def test_options_overrule_what_would_be_found():
    assert read("a,b\nc,d\ne,f\n", header_row=2)[0] == {"c": ["e"], "d": ["f"]}
    assert read("a,b\nc,d\n", header_row=0)[0] == {"Column 1": ["a", "c"], "Column 2": ["b", "d"]}
    assert read("a:b,c\n1:2,5\n", separator=":")[0] == {"a": [1], "b,c": [2.5]}
    assert read("prose\n" * 500 + TABLE, header_row=501)[0] == CLEAN


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "empty"),
        (" \n,,\n", {}, "empty"),
        (",,\n", {}, "empty"),
        ("x,y\n", {}, "no rows"),
        (TABLE.replace("2.25", "2,25"), {}, "Row 2 has 4 cells, but the header has 3"),
        ("x,y\n1,5,2,25\n3,5,4,75\n", {}, "Row 1 has 4 cells"),
        (TABLE.replace("20\n", '"20\n'), {}, "Line 3 of the file opens a quotation mark"),
        (TABLE.replace("C,", '"C,'), {}, "Line 5 of the file opens a quotation mark"),
        (TABLE.replace("B,2.25", "B,").replace(",", " "), {}, "which cell is missing"),
        ("<html><table></table></html>", {}, "HTML"),
        ("%PDF-1.7", {}, "PDF"),
        (TABLE, {"header_row": 9}, "Row 9 of the file is empty"),
        (TABLE, {"separator": "ab"}, "one plain character"),
        (TABLE, {"encoding": "klingon"}, "name an encoding"),
        (TABLE, {"sep": ","}, "no reading option 'sep'"),
        (TABLE, {"text_columns": ["z"]}, "no column 'z'"),
    ],
)
def test_refusals_name_the_cause(text, options, message, either_size):
    with pytest.raises(InputError, match=message):
        read(text, **options)

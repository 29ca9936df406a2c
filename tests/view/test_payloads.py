import numpy as np
import orjson
import pandas as pd
import pytest

from genreg_core.render.figures import plot_figure
from genreg_core.render.html import block_html
from genreg_core.render.json_report import encode
from genreg_core.render.table_payload import WINDOW_ROWS, View, table_payload
from genreg_core.render.text import block_text
from genreg_core.report.blocks import Plot, Series, Table

MARKUP = "<img src=x>"


@pytest.fixture(scope="module")
def long_table():
    estimates = np.where(np.arange(1000) % 100 == 7, np.arange(1000) - 500.5, 0)
    frame = pd.DataFrame(
        {"Estimate": estimates, "Std Error": np.where(estimates, 1 + np.arange(1000), np.nan)},
        index=pd.Index([f"x{i}" for i in range(1000)], name="Term"),
    )
    return Table("Estimates", frame, dimmed=estimates == 0, lists_terms=True)


def labels(table, **view):
    return [texts[0] for texts, _, _ in table_payload(table, View(**view))["rows"]]


def test_a_long_table_is_sent_a_window_at_a_time(long_table):
    nonzero_first = [f"x{i}" for i in sorted(range(1000), key=lambda i: i % 100 != 7)]
    assert labels(long_table) == nonzero_first[:WINDOW_ROWS]
    assert labels(long_table, start=120) == nonzero_first[120 : 120 + WINDOW_ROWS]
    assert labels(long_table, start=5000)[-1] == "x999"
    assert "x640" in labels(long_table, reveal="x640")
    assert len(labels(long_table, whole=True)) == 1000


def test_windows_are_cut_after_sorting_and_filtering(long_table):
    assert labels(long_table, sort="Estimate")[:2] == ["x7", "x107"]
    assert labels(long_table, sort="Std Error", descending=True)[9:11] == ["x7", "x0"]
    assert labels(long_table, sort="Term")[9:11] == ["x9", "x10"]
    assert labels(long_table, nonzero=True, find="X9") == ["x907"]
    assert labels(long_table, find="(") == []


def test_static_renderers_say_what_they_leave_out(long_table):
    for text in (block_text(long_table), block_html(long_table)):
        assert "x907" in text and "x908" not in text and "Zeroed rows not listed: 990." in text


def test_kinds_apply_by_column_and_then_by_row():
    frame = pd.DataFrame({"Value": [1e-9, 0.25], "Share": [0.5, 0.5]}, index=["Test", "Other"])
    rows = table_payload(Table("T", frame, kinds={"Test": "p_value", "Share": "percent"}), View())["rows"]
    assert [texts for texts, _, _ in rows] == [["Test", "<.0001", "50.0%"], ["Other", "0.2500", "50.0%"]]


def test_names_stay_text():
    frame = pd.DataFrame({MARKUP: [1.5, 22.25]}, index=pd.Index(["two\nlines", "\x1b[2J"], name="Term"))
    table = Table("T", frame, captions=(MARKUP,))
    assert "<img" not in block_html(table)
    assert block_text(table).split("\n")[1:5] == [
        "Term        <img src=x>",
        "----------  -----------",
        "two\\nlines       1.5000",
        "\\x1b[2J         22.2500",
    ]
    series = Series(f"{MARKUP} %{{x}}", "bars", x=np.array([1.0]), y=[MARKUP])
    figure = plot_figure(Plot("P", MARKUP, MARKUP, (series,)))
    assert b"<img" not in encode(figure)
    assert "%{x}" not in figure["data"][0]["hovertemplate"]


def test_intervals_and_bands_keep_their_limits():
    x, low, high = np.array([[2.0, 5.0], [1.0, np.nan], [4.0, 6.0]])
    series = (Series("i", "intervals", x, ["a", "b"], low, high), Series("b", "band", x, x, low, high))
    intervals, band = orjson.loads(encode(plot_figure(Plot("P", "x", "y", series))))["data"]
    assert (intervals["error_x"]["arrayminus"], intervals["error_x"]["array"]) == ([1, None], [2, 1])
    assert (band["x"], band["y"]) == ([2, 2], [1, 4])

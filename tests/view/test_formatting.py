import csv
import io

import numpy as np
import pandas as pd
import pytest

from genreg_core.render.csv_text import safe_csv
from genreg_core.report import formatting
from genreg_core.report.glossary import explain


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.0, "0"),
        (-0.0, "0"),
        (150.0, "150"),
        (-5.60296, "-5.6030"),
        (0.004, "0.00400"),
        (0.00004, "4.000e-05"),
        (4790.60351, "4,790.6035"),
        (1234567.891, "1,234,567.89"),
        (3e15, "3.000e+15"),
        (float("nan"), ""),
        (float("-inf"), "-Infinity"),
    ],
)
def test_numbers(value, text):
    assert formatting.number(value) == text


def test_a_nonzero_number_keeps_three_digits_at_any_size():
    random = np.random.default_rng(0)
    for value in random.choice([-1, 1], 2000) * 10 ** random.uniform(-20, 20, 2000):
        for text in (formatting.number(value), formatting.brief(value), formatting.count(value)):
            assert float(text.replace(",", "")) == pytest.approx(value, rel=5e-3, abs=0)


def test_other_kinds():
    assert [formatting.p_value(p) for p in (0.0, 0.00009, 0.0001, 0.05)] == ["<.0001", "<.0001", "0.0001", "0.0500"]
    assert [formatting.count(n) for n in (1_000_000, 6.9999999999999, 6.5)] == ["1,000,000", "7", "6.5000"]
    assert [formatting.percent(share) for share in (0, 1e-5, 0.256, 0.9999, 1)] == [
        "0.0%",
        "<0.1%",
        "25.6%",
        ">99.9%",
        "100.0%",
    ]
    assert [formatting.brief(value) for value in (0.5, 12.345, 1200.4, 100)] == ["0.5", "12.3", "1,200", "100"]
    assert [formatting.cell(value) for value in (None, pd.NA, np.int64(3), np.True_, "x")] == ["", "", "3", "Yes", "x"]


def test_explanations_hold_at_any_confidence_level():
    assert explain("Lower 99.5%") == explain("Lower 95%") != ""
    assert explain("Validation Generalized RSquare") == explain("Generalized RSquare")
    assert explain("my column") == ""


def test_csv_runs_no_formula_and_keeps_numbers():
    frame = pd.DataFrame(
        {
            "=1+1": [-0.1234567890123, np.nan, 2.0],
            "text": pd.Categorical(["@x", "-3", 'a"b\nc']),
            "any": [1, " +A1", None],
        },
        index=pd.Index(["-LogLikelihood", "\t=1", "plain"], name="Term"),
    )
    assert list(csv.reader(io.StringIO(safe_csv(frame)))) == [
        ["Term", "'=1+1", "text", "any"],
        ["'-LogLikelihood", "-0.1234567890123", "'@x", "1"],
        ["'\t=1", "", "-3", "' +A1"],
        ["plain", "2.0", 'a"b\nc', ""],
    ]


def test_csv_leaves_out_an_unnamed_index():
    assert safe_csv(pd.DataFrame({"a": [1, 2]}, index=[7, 9])) == "a\r\n1\r\n2\r\n"

import csv
import runpy
from io import BytesIO, StringIO
from itertools import pairwise

import numpy as np
import openpyxl
import pandas as pd
import pytest

import genreg_core as gr
from genreg_core.render.csv_text import safe_csv
from genreg_core.render.handover import recreating_script, scored_rows
from genreg_core.render.workbook import report_workbook
from tests.core.simulate import censored, simulated

NAMES = ["=1+1", "a\"b'); --", "<img src=x>", "two\nlines", "<r>x</r>", "https://example.com"]


@pytest.fixture(scope="module")
def awkward_table():
    random = np.random.default_rng(0)
    table = pd.DataFrame({name: random.normal(size=60) for name in NAMES})
    return table.assign(g=np.resize(NAMES, 60), y=table[NAMES[0]] + random.normal(size=60))


def test_the_script_gives_the_same_report(awkward_table, tmp_path, monkeypatch, capsys):
    path = tmp_path / "it's data.csv"
    awkward_table.assign(kept=np.resize([1, 2, 3, -9], 60)).to_csv(path, index=False)
    keywords = {
        "effects": [*NAMES, "g", NAMES[:2]],
        "force": [NAMES[3]],
        "reference": {"g": NAMES[3]},
        "filters": [{"column": "kept", "operator": "<", "values": 3}],
        "exclude_rows": [2],
        "validation": "kfold",
        "seed": 7,
        "grid_points": 20,
    }
    report = gr.fit(gr.read_table(path, missing_values=[-9]), "y", **keywords).report(11)
    script = tmp_path / "refit.py"
    script.write_text(recreating_script(report.solution, str(path), {"missing_values": ["-9"]}), encoding="utf-8")
    monkeypatch.setattr("sys.argv", [str(script)])
    runpy.run_path(str(script))
    assert capsys.readouterr().out == f"{report}\n"


def test_the_workbook_holds_raw_numbers_and_no_formula_or_link(awkward_table):
    report = gr.fit(awkward_table, "y", method="ml").report()
    book = openpyxl.load_workbook(BytesIO(report_workbook(report)))
    cells = [cell for sheet in book.worksheets[1:] for row in sheet.iter_rows() for cell in row]
    assert not [cell for cell in cells if cell.data_type == "f" or cell.hyperlink]
    assert {"Summary of Fit", "Effect Tests", "Prediction Expression"} <= set(book.sheetnames)
    rows = {row[0]: row[1:3] for row in book["Original Predictors"].iter_rows(values_only=True)}
    estimates = report["Parameter Estimates for Original Predictors"]
    np.testing.assert_allclose([rows[name] for name in NAMES], estimates.loc[NAMES].iloc[:, :2], rtol=1e-15)


def test_the_workbook_charts_the_path_from_cells_of_text_and_numbers(awkward_table):
    fit = gr.fit(awkward_table, "y", grid_points=8)
    book = openpyxl.load_workbook(BytesIO(fit.workbook()))
    columns = {
        column[:3]: following[3:] for column, following in pairwise(book["Plot Data"].iter_cols(values_only=True))
    }
    estimates = columns["Solution Path", "=1+1", "Magnitude of Scaled Parameter Estimates"]
    scaled = fit.report(3)["Parameter Estimates for Centered and Scaled Predictors"]
    assert estimates[3] == pytest.approx(scaled.loc["=1+1", "Estimate"])
    assert len(book["Solution Path"]._charts) == 2


def test_the_workbook_for_sharing_leaves_out_private_notes(awkward_table):
    report = gr.fit(awkward_table.assign(secret=[f"name {i}" for i in range(60)]), "y", grid_points=5).report()
    for rows in (True, False):
        front = openpyxl.load_workbook(BytesIO(report_workbook(report, rows)))["Report"]
        assert any("secret" in str(cell.value) for cell in front["A"]) == rows


def test_scored_rows_keep_their_text_and_their_places(awkward_table):
    fit = gr.fit(awkward_table, "y", method="ml", exclude_rows=[2], validation="holdback")
    rows = scored_rows(fit.report().solution)
    header, *lines = csv.reader(StringIO(safe_csv(rows), newline=""))
    assert header[:8] == ["Row", "'=1+1", *NAMES[1:], "g"]
    assert [line[7] for line in lines[:6]] == ["'=1+1", *NAMES[1:]]
    assert rows["Set"].value_counts()[["Not used", "Training"]].tolist() == [1, len(fit.data.rows_of("Training"))]
    pd.testing.assert_series_equal(
        rows["Residual"], (rows["y"] - rows["Predicted"]).drop(2).reindex(rows.index), check_names=False
    )
    np.testing.assert_array_equal(
        rows["Upper 95% Indiv"], fit.predict(awkward_table, intervals=True)["Upper 95% Indiv"]
    )


def test_residuals_are_in_the_units_of_the_prediction():
    def rows_of(table, keywords):
        return scored_rows(gr.fit(table, **keywords, method="ml").report().solution)

    shares = rows_of(*simulated("beta_binomial"))
    np.testing.assert_allclose(shares["Residual"], shares["y"] / shares["n"] - shares["Predicted"])
    lifetimes = rows_of(*censored(*simulated("weibull")))
    assert lifetimes["Residual"].isna().tolist() == lifetimes["censored"].tolist()
    assert "Residual" not in rows_of(*simulated("cox"))

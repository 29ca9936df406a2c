"""Runs exported code in Python, in SQLite and in a spreadsheet engine. Each gives a frame like `predict`'s."""

import sqlite3
from contextlib import closing

import formulas
import pandas as pd
from xlsxwriter.utility import xl_rowcol_to_cell

from genreg_core.render.handover import scoring_code, scoring_workbook


def in_python(model, table, titles, folder):
    module = {}
    exec(scoring_code(model, "python"), module)
    return pd.DataFrame(map(module["score"], table.to_dict("records")))


def in_sqlite(model, table, titles, folder):
    with closing(sqlite3.connect(":memory:")) as connection:
        table.to_sql("data", connection, index=False)
        return pd.read_sql(scoring_code(model, "sql"), connection).iloc[:, -len(titles) :]


def in_a_spreadsheet(model, table, titles, folder):
    (folder / "score.xlsx").write_bytes(scoring_workbook(model, table))
    cells = formulas.ExcelModel().loads(str(folder / "score.xlsx")).finish().calculate()

    def value(row, place):
        held = cells[f"'[score.xlsx]SCORES'!{xl_rowcol_to_cell(row + 1, len(model.columns) + place)}"].value[0, 0]
        return None if isinstance(held, formulas.XlError) else held

    return pd.DataFrame({title: [value(row, i) for row in range(len(table))] for i, title in enumerate(titles)})


ENGINES = (in_python, in_sqlite, in_a_spreadsheet)


def assert_scores_as_predict(engine, fit, table, folder, solution=None):
    expected = fit.predict(table, solution).drop(columns="Reason").reset_index(drop=True)
    found = engine(fit.model(solution, with_covariance=False), table, list(expected), folder)
    pd.testing.assert_frame_equal(found.astype(expected.dtypes), expected, rtol=1e-9, atol=1e-12)
    return expected

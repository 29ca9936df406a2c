"""Files that carry a solution elsewhere: scoring code, the script that recreates it, and the scored rows."""

from collections.abc import Callable, Mapping
from io import BytesIO
from pprint import pformat
from textwrap import indent
from typing import Any

import numpy as np
import pandas as pd

from genreg_core.arrays import Floats
from genreg_core.errors import InputError, quoted
from genreg_core.formula.excel import ROW, excel_formula, excel_layout
from genreg_core.formula.python import python_code
from genreg_core.formula.sql import sql_code
from genreg_core.inference.model import Model
from genreg_core.inference.solution import Solution
from genreg_core.numerics.threads import computing
from genreg_core.preparation.dataset import SET_NAMES
from genreg_core.render.sheets import HEADING, MOST_COLUMNS, MOST_ROWS, new_workbook, write_cell

LANGUAGES: dict[str, Callable[[Model], str]] = {"python": python_code, "sql": sql_code, "excel": excel_formula}
EMPTY_ROWS = 10
SCRIPT = '''"""Recreates a GenReg fit and prints its report. Its one argument, if any, is the data file."""

import sys

import genreg_core as gr

table = gr.read_table(sys.argv[1] if len(sys.argv) > 1 else {file}{options})
fit = gr.fit(
    table,
{keywords}
)
report = fit.report(solution={solution})
print(report)
'''


def scoring_code(model: Model, language: str) -> str:
    """A Python module, an SQL query, or the formula for row 2 of a sheet that starts with `model.columns`."""
    if language not in LANGUAGES:
        raise InputError(
            f"There is no scoring code in '{language}'. The languages are {quoted(LANGUAGES)}.", "language"
        )
    return LANGUAGES[language](model)


def scoring_workbook(model: Model, table: pd.DataFrame | None = None) -> bytes:
    """A sheet of formulas that score the table's rows, or rows that are still to be typed."""
    layout = excel_layout(model)
    formulas = [*layout.results, *layout.working]
    rows = [[]] * EMPTY_ROWS if table is None else model.source(table).table[list(layout.inputs)].to_numpy(object)
    if len(layout.inputs) + len(formulas) > MOST_COLUMNS or len(rows) >= MOST_ROWS:
        raise InputError(f"A sheet holds {MOST_ROWS:,} rows of {MOST_COLUMNS:,} columns, too few here. Export Python.")
    file = BytesIO()
    with new_workbook(file) as book:
        sheet = book.add_worksheet("Scores")
        titles = [*layout.inputs, *(title for title, _ in formulas)]
        colours = ["#eef0f4"] * len(layout.inputs) + ["#dbeafe"] * len(layout.results)
        for column, title in enumerate(titles):
            shade = {"bg_color": colours[column]} if column < len(colours) else {"font_color": "#949dab"}
            write_cell(sheet, 0, column, title, book.add_format(HEADING | shade))
        for row, values in enumerate(rows, 1):
            for column, value in enumerate(values):
                write_cell(sheet, row, column, value)
            for column, (_, formula) in enumerate(formulas, len(layout.inputs)):
                # Until a sheet is recalculated it shows this value, which by default would be a plausible 0.
                sheet.write_formula(row, column, formula.replace(ROW, str(row + 1)), None, "#N/A")
        sheet.set_column(0, len(titles) - 1, 14)
        sheet.freeze_panes(1, 0)
    return file.getvalue()


def recreating_script(solution: Solution, file: str = "data.csv", options: Mapping[str, Any] | None = None) -> str:
    """`options` are those that `read_table` needs for the file."""
    keywords = solution.fitted.spec.model_dump(mode="json", exclude_defaults=True)
    for key in keywords.keys() & {"effects", "force"}:
        keywords[key] = [effect[0] if len(effect) == 1 else effect for effect in keywords[key]]
    lines = (f"{key}={pformat(value, width=100, compact=True, sort_dicts=False)}," for key, value in keywords.items())
    return SCRIPT.format(
        file=repr(file),
        options="".join(f", {key}={value!r}" for key, value in (options or {}).items()),
        keywords=indent("\n".join(line.replace("\n", "\n    ") for line in lines), "    "),
        solution=solution.id,
    )


@computing()
def scored_rows(solution: Solution) -> pd.DataFrame:
    """Every row of the columns used, with its set, its prediction and limits, and its residual if it was used."""
    fitted, data = solution.fitted, solution.fitted.data
    scores = solution.model().predict(fitted.table, intervals=True)
    sets = np.full(len(scores), len(SET_NAMES))
    np.minimum.at(sets, data.rows, data.sets)  # a row is Training if any of its copies is
    scores.insert(0, "Set", pd.Categorical.from_codes(sets, pd.Index([*SET_NAMES, "Not used"])))
    if fitted.family.response != "levels" and fitted.family.has_intercept:  # a relative hazard predicts no response
        scores.insert(2, "Residual", _actual(solution) - scores["Predicted"])
    rows = with_scores(fitted.table, scores)
    return rows.set_axis(pd.RangeIndex(1, 1 + len(rows), name="Row"))


def with_scores(table: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    """A table's columns, then its scores. A column named like a score is kept under another name."""
    return pd.concat([table.rename(columns={name: f"{name} (in file)" for name in scores}), scores], axis=1)


def _actual(solution: Solution) -> Floats:
    """In the units of Predicted. It is unknown for a censored row."""
    data, sample = solution.fitted.data, solution.fitted.data.sample
    used = sample.y if data.levels else data.source.numbers(data.spec.response)[data.rows]
    actual = np.full(len(data.source), np.nan)
    actual[data.rows] = np.where(sample.exact, used if sample.trials is None else used / sample.trials, np.nan)
    return actual

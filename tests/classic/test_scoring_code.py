import re
from io import BytesIO

import formulas
import numpy as np
import openpyxl
import pandas as pd
import pytest

import genreg_core as gr
from genreg_core.families import FAMILIES
from genreg_core.render.handover import scoring_code, scoring_workbook
from tests.classic.engines import ENGINES, assert_scores_as_predict, in_python, in_sqlite
from tests.core.simulate import simulated

every_engine = pytest.mark.parametrize("engine", ENGINES)
AWKWARD = ["=1+1", "a\"b'); --", "<img src=x>", "two\nlines", "SORT(x)", "{0} %s \\", "<r>é😀</r>"]


def mixed_table(n=150):
    random = np.random.default_rng(3)
    table = pd.DataFrame(
        {
            "x": random.uniform(1, 9, n),
            "z": np.where(random.random(n) < 0.1, np.nan, random.uniform(1, 3, n)),
            "colour": random.choice(["red", "Red", "blue", "navy", None], n),
            "size": random.choice([1, 2.5, 10], n),
            "flag": random.random(n) < 0.5,
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 9000, n), unit="h"),
            "shift": random.normal(0, 0.1, n),
            "time": random.uniform(1, 2, n),
            "y": random.poisson(5, n) + 1,
        }
    )
    table.loc[[0, 1], "colour"] = ["teal", "pink"]
    return table


def with_faults(table):
    """The first rows, and then the third again with one cell changed."""
    changes = [{"colour": "RED"}, {"colour": None}, {"colour": "navy"}, {"x": np.nan}, {"x": 20.0}, {"x": -1.0}]
    changes += [{"z": np.nan}, {"z": -1.0}, {"size": 3.0}, {"time": 0.0}, {"day": pd.NaT}]
    return pd.DataFrame([*table.head(3).to_dict("records"), *(table.iloc[2].to_dict() | own for own in changes)])


@pytest.mark.parametrize("distribution", FAMILIES)
def test_every_family_in_every_language(distribution, tmp_path):
    table, keywords = simulated(distribution, n_rows=80, n_terms=2)
    fit = gr.fit(table, **keywords, method="ml")
    rows = pd.DataFrame({"x0": [0.3, -9, np.nan], "x1": [1, 2, 3]})
    for engine in ENGINES:
        assert assert_scores_as_predict(engine, fit, rows, tmp_path)["Predicted"].isna().tolist() == [0, 0, 1]


@every_engine
@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
def test_links_hold_far_into_their_tails(engine, link, tmp_path):
    table, keywords = simulated("binomial", n_terms=1, slopes=(1,))
    rows = pd.DataFrame({"x0": [-1e5, -12, -4, -1.3, 0, 2, 7, 1e5]})
    assert_scores_as_predict(engine, gr.fit(table, **keywords, method="ml", link=link), rows, tmp_path)


@every_engine
@pytest.mark.parametrize(
    "keywords",
    [
        {
            "effects": ["x", "z", "colour", "size", "flag", "day", ["x", "z"], ["z", "colour"], ["colour", "size"]],
            "categorical": ["size"],
            "merge_levels": {"colour": {"navy": "blue"}},
            "pool_rare": {"colour": 3},
            "missing": "informative",
            "transform": {"z": "log"},
            "distribution": "poisson",
            "offset": "shift",
            "exposure": "time",
        },
        {
            "effects": ["x", "size", "colour", ["x", "size"], ["time", "time", "x"]],
            "splines": {"x": 3},
            "ordinal": ["size"],
            "coding": "effect",
            "transform": {"y": "log", "time": "reciprocal"},
            "method": "ridge",
        },
    ],
)
def test_every_kind_of_term(engine, keywords, tmp_path):
    table = mixed_table()
    fit = gr.fit(table, "y", **{"method": "elastic_net", "grid_points": 8} | keywords)
    scored = assert_scores_as_predict(engine, fit, with_faults(table), tmp_path, solution=6)["Predicted"].notna()
    assert 4 <= scored.sum() <= len(scored) - 4


@pytest.mark.parametrize("transform", ["log", "sqrt", "square", "reciprocal", "exp"])
def test_every_transformation_of_either_side(transform, tmp_path):
    fit = gr.fit(mixed_table(), "time", effects=["x"], transform={"time": transform, "x": transform}, method="ml")
    for engine in ENGINES:
        assert_scores_as_predict(engine, fit, pd.DataFrame({"x": [2.5, 0, -1, 1000]}), tmp_path)


@every_engine
def test_a_model_without_terms(engine, tmp_path):
    table = mixed_table()
    assert_scores_as_predict(engine, gr.fit(table, "y", effects=["x"], grid_points=2), table.head(2), tmp_path, 0)


@every_engine
def test_a_word_among_numbers_gives_no_number(engine, tmp_path):
    fit = gr.fit(mixed_table(), "y", effects=["x"], method="ml")
    assert assert_scores_as_predict(engine, fit, pd.DataFrame({"x": ["n/a", ""]}), tmp_path)["Predicted"].isna().all()


@every_engine
def test_awkward_names_and_levels_stay_text(engine, tmp_path):
    random, levels = np.random.default_rng(0), [*AWKWARD, "long" * 100]
    table = pd.DataFrame({name: random.normal(size=200) for name in AWKWARD[1:]})
    table[AWKWARD[0]], table["y"] = np.resize(levels, 200), random.choice(AWKWARD[1:4], 200)
    fit = gr.fit(table, "y", method="ml")
    assert assert_scores_as_predict(engine, fit, table.head(len(levels)), tmp_path).notna().all(axis=None)


def written_formulas(model):
    sheet = openpyxl.load_workbook(BytesIO(scoring_workbook(model))).active
    assert all(cell.data_type == "s" for cell in sheet[1])
    return [cell.value for cell in sheet[2] if cell.value]


def test_a_long_level_is_cut_into_strings_that_excel_takes():
    table = pd.DataFrame({"=g": ["😀" * 300, "b"] * 3, "y": range(6)})
    (formula,) = written_formulas(gr.fit(table, "y", method="ml").model())
    assert max(len(text.encode("utf-16-le")) // 2 for text in re.findall('"([^"]*)"', formula)) <= 255
    assert formula.count("😀") == 300


def test_a_long_formula_is_spread_over_columns(tmp_path):
    table = pd.DataFrame({"g": [f"{i % 60:=>140}" for i in range(120)], "y": np.sin(np.arange(120))})
    fit = gr.fit(table, "y", method="ml")
    with pytest.raises(gr.InputError, match="scoring workbook"):
        scoring_code(fit.model(), "excel")
    assert max(map(len, written_formulas(fit.model()))) <= 8192
    rows = pd.DataFrame({"g": [table["g"][7], "new"]})
    assert assert_scores_as_predict(ENGINES[-1], fit, rows, tmp_path)["Predicted"].isna().tolist() == [0, 1]


def test_the_single_formula_reads_row_two():
    fit = gr.fit(gr.load_example("cars"), "Distance", method="ml")
    formula = formulas.Parser().ast(scoring_code(fit.model(), "excel"))[1].compile()
    assert list(formula.inputs) == ["A2"]
    assert formula(10) == pytest.approx(fit.predict(pd.DataFrame({"Speed": [10]}))["Predicted"][0], rel=1e-12)


@pytest.mark.parametrize("engine", [in_python, in_sqlite])
def test_more_terms_than_a_parser_nests(engine, tmp_path):
    table, keywords = simulated("normal", n_rows=20, n_terms=1500)
    assert_scores_as_predict(engine, gr.fit(table, **keywords, method="ridge", grid_points=3), table.head(2), tmp_path)


def test_the_python_needs_only_the_standard_library():
    code = scoring_code(gr.fit(mixed_table(), "y", method="ml").model(), "python")
    assert re.findall(r"^\s*(?:import|from) (\w+)", code, re.MULTILINE) == ["datetime", "math"]

import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import genreg_core as gr
from dashboard.cli import main
from dashboard.cli.models import spec_options
from dashboard.cli.schema_options import given_keywords
from genreg_core.data.options import ReadOptions
from genreg_core.render.json_report import report_json
from genreg_core.render.text import report_text
from genreg_core.spec import parse_spec
from tests.server.workbench import KEYWORDS, sample_csv

FIT = ["fit", "trial.csv", "--response", "y", "--effects", "a,b,g", "--grid-points", "12"]
COLUMNS = ["y", "a", "b", "Weight, kg", "a*b", "[Na]", "p=q"]


@pytest.fixture(autouse=True)
def in_a_folder_with_data(tmp_path, monkeypatch):
    (tmp_path / "trial.csv").write_bytes(sample_csv())
    monkeypatch.chdir(tmp_path)


def genreg(*arguments, status=0):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def python_fit(**keywords):
    return gr.fit(gr.read_table("trial.csv"), **{**KEYWORDS, **keywords})


def test_help_imports_nothing_slow():
    script = "import sys; from dashboard.cli import main; main(['--help'], standalone_mode=False); print(*sys.modules)"
    words = set(subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split())
    assert {"serve", "fit", "predict"} <= words
    assert not words & {"numpy", "pandas", "pydantic", "flask", "dash"}


def test_every_keyword_is_an_option():
    words = genreg("fit", "--help").stdout.split()
    for keyword in (*gr.Spec.model_fields, *ReadOptions.model_fields):
        assert f"--{keyword.replace('_', '-')}" in words


@pytest.mark.parametrize(
    ("arguments", "keywords"),
    [
        ([], {}),
        (["--effects", "a, b", "--effects", "b*b"], {"effects": ["a", "b", ["b", "b"]]}),
        (["--effects", "Weight, kg,a*b,[Na]"], {"effects": ["Weight, kg", "a*b", "[Na]"]}),
        (["--effects", "b,a*Weight, kg"], {"effects": ["b", ["a", "Weight, kg"]]}),
        (["--effects", "[Na],a"], {"effects": ["[Na]", "a"]}),
        (["--effects", '["a", ["a", "b"]]'], {"effects": ["a", ["a", "b"]]}),
        (["--effects", ""], {"effects": []}),
        (["--no-intercept", "--adaptive", "--seed", "0"], {"intercept": False, "adaptive": True, "seed": 0}),
        (["--lambdas", "1,0.5,0", "--holdback", "0.2"], {"lambdas": [1, 0.5, 0], "holdback": 0.2}),
        (["--levels", "a=low,high", "--levels", "b=2,1"], {"levels": {"a": ["low", "high"], "b": [2, 1]}}),
        (["--transform", "p=q=log", "--splines", "a=4"], {"transform": {"p=q": "log"}, "splines": {"a": 4}}),
        (["--merge-levels", '{"a": {"AA": "aa"}}'], {"merge_levels": {"a": {"AA": "aa"}}}),
        (
            ["--filters", '{"column": "a", "operator": ">", "values": 3}'],
            {"filters": [{"column": "a", "operator": ">", "values": [3]}]},
        ),
    ],
)
def test_options_mean_what_the_keywords_mean(arguments, keywords):
    values = main.commands["fit"].make_context("fit", ["trial.csv", "--response", "y", *arguments]).params
    given = parse_spec(given_keywords(spec_options(), values, COLUMNS))
    assert given == parse_spec({"response": "y", **keywords})
    assert given.model_fields_set == {"response", *keywords}


def test_the_report_is_pythons():
    result = genreg(*FIT, "--solution", "5")
    assert result.stdout.strip() == str(python_fit().report(5)).strip()
    assert result.stderr == ""


def test_sections_are_chosen_by_title():
    chosen = genreg(*FIT, "--section", "effect tests").stdout
    assert chosen.strip() == report_text(python_fit().report(), ["Effect Tests"]).strip()
    assert len(genreg(*FIT, "--section", "all").stdout) > len(genreg(*FIT).stdout) > len(chosen)


def test_options_override_a_saved_spec(tmp_path):
    (tmp_path / "spec.json").write_text(json.dumps({**KEYWORDS, "method": "ridge", "validation": "aic"}))
    result = genreg("fit", "trial.csv", "--spec", "spec.json", "--validation", "bic", "--format", "json")
    assert json.loads(result.stdout) == json.loads(report_json(python_fit(method="ridge", validation="bic").report()))


def test_the_format_follows_the_outputs_name(tmp_path):
    for name in ("report.html", "report.xlsx"):
        assert genreg(*FIT, "--output", name, "--scoring-code", "score.sql").stdout == ""
    assert "SELECT" in (tmp_path / "score.sql").read_text()
    assert (tmp_path / "report.html").read_text().lower().startswith("<!doctype html>")
    with zipfile.ZipFile(tmp_path / "report.xlsx") as workbook:
        assert "xl/workbook.xml" in workbook.namelist()


def test_a_saved_model_scores_a_file():
    genreg(*FIT, "--solution", "5", "--save", "model.json")
    scored, table = (
        pd.read_csv(io.StringIO(genreg("predict", "model.json", "trial.csv").stdout)),
        gr.read_table("trial.csv"),
    )
    np.testing.assert_allclose(scored["Predicted"], python_fit().predict(table, solution=5)["Predicted"], rtol=1e-12)
    assert list(scored)[: table.shape[1]] == list(table)


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["fit", "trial.csv"], "--response"),
        (["fit", "trial.csv", "--response", "z"], "no column 'z'"),
        ([*FIT, "--folds", "many"], "folds"),
        ([*FIT, "--solution", "999"], "999"),
        ([*FIT, "--section", "Gossip"], "Effect Tests"),
        ([*FIT, "--scoring-code", "score.r"], ".sql"),
        ([*FIT, "--levels", "g"], "COLUMN=A,B"),
        ([*FIT, "--filters", "{"], "JSON"),
        ([*FIT, "--spec", "trial.csv"], "not valid JSON"),
        ([*FIT, "--save", "trial.csv"], "overwrite"),
        ([*FIT, "--output", "absent/report.txt"], "no folder"),
        (["predict", "trial.csv", "trial.csv"], "model"),
    ],
)
def test_a_mendable_fault_is_one_message_and_status_2(arguments, phrase):
    result = genreg(*arguments, status=2)
    assert result.stdout == ""
    [message] = result.stderr.splitlines()
    assert phrase in message


def test_the_key_command_prints_the_folders_key(tmp_path, monkeypatch):
    monkeypatch.delenv("GENREG_KEY", raising=False)
    assert genreg("key", "--data-dir", "data").stdout == (tmp_path / "data" / "key").read_text()

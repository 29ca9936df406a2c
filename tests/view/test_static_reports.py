import json

import pytest

from genreg_core.render.json_report import report_json
from genreg_core.render.path_figures import paths_payload
from genreg_core.render.text import report_text
from genreg_core.report import formatting
from genreg_core.report.glossary import explain
from genreg_core.report.path_plots import path_plots

ORIGINAL = "Parameter Estimates for Original Predictors"


def test_text_html_and_json_carry_the_same_numbers(diabetes_fit):
    report = diabetes_fit.report(12)
    estimate = report[ORIGINAL].loc["BMI", "Estimate"]
    for shown in (str(report), report._repr_html_()):
        assert "Solution ID 12 of 0 to 39" in shown and formatting.number(estimate) in shown
    rows = {row[0]: row[1:] for row in json.loads(report_json(report))["tables"][ORIGINAL]["rows"]}
    assert rows["BMI"][0] == estimate
    assert rows["Age"][:2] == [0, None]
    only = report_text(report, ["Effect Tests"])
    assert "Nparm" in only and ORIGINAL not in only


def test_every_statistic_of_the_default_report_is_explained(wide_fit):
    report = wide_fit.report()
    tables = json.loads(report_json(report))["tables"]
    names = {*report.headline.frame.index, *(section.title for section in report.sections)}
    names |= {name for table in tables.values() for name in table["columns"][1:]} - {"Value"}
    names |= {row[0] for table in tables.values() if table["columns"][0] == "Measure" for row in table["rows"]}
    assert [name for name in names if not explain(name)] == []


@pytest.mark.parametrize("name", ["diabetes_fit", "wide_fit"])
def test_paths_are_drawn_where_they_lie_and_zones_stay_readable(name, request):
    plots = path_plots(request.getfixturevalue(name))
    payload = paths_payload(plots)
    assert len(payload["path"]["data"]) <= 8 and len(payload["terms"]) == len(plots.terms)
    for term, trace, start, stop in payload["terms"]:
        path = plots.estimates[:, plots.terms.index(term)]
        assert payload["path"]["data"][trace]["y"][start:stop] == pytest.approx(path[start - stop :], rel=1e-6)
        assert not path[: start - stop].any()
    low, high = payload["validation"]["close"]
    assert low < plots.green[0] < plots.yellow[1] < high < low + 8 * (plots.yellow[1] - plots.green[0])

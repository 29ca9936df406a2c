"""What viewers may ask, and what those who may not see the rows are told."""

import numpy as np
import pytest

import genreg_core as gr
from genreg_core.render.payloads import visible_sections
from genreg_core.render.queries import answer
from genreg_core.report import diagnostics
from genreg_core.report.blocks import Table
from tests.explore.simulated import fit_of, table_of


@pytest.mark.parametrize(
    ("kind", "params", "message"),
    [
        ("profiler", {"settings": {"x": 1e9}}, "Set 'x' to a number from"),
        ("profiler", {"settings": {"x": "wide"}}, "Set 'x' to a number from"),
        ("profiler", {"settings": {"x": None}}, "Set 'x' to a number from"),
        ("profiler", {"settings": {"x": [1]}}, "settings cannot be used"),
        ("profiler", {"settings": {"group": "d"}}, "'a', 'b' and 'c'"),
        ("profiler", {"settings": {"y": 1}}, "not a predictor"),
        ("profiler", {"pinned": ["x"] * 13}, "at most 12"),
        ("profiler", {"held": ["nothing"], "goal": "max"}, "not a predictor"),
        ("profiler", {"goal": "best"}, "goal cannot be used"),
        ("profiler", {"goal": float("inf")}, "goal cannot be used"),
        ("profiler", {"level": "yes"}, "takes a level"),
        ("profiler", {"points": 10**9}, "points cannot be used"),
        ("threshold", {"threshold": 1.5}, "less than or equal to 1"),
        ("threshold", {"threshold": float("nan")}, "threshold cannot be used"),
        ("residuals", {"column": "y"}, "not a predictor"),
        ("tables", {}, "no such control"),
    ],
)
def test_a_bad_question_is_refused(kind, params, message):
    with pytest.raises(gr.InputError, match=message):
        answer(fit_of("binomial").report().solution, kind, params, rows=True)


def test_a_setting_for_a_dropped_predictor_is_ignored():
    report = fit_of("binomial", method="lasso", grid_points=3).report(0)
    found = answer(report.solution, "profiler", {"settings": {"x": 1}, "pinned": ["x"], "goal": 0.9}, rows=True)
    assert (found["panels"], found["reached"]) == ([], False)
    assert found["readouts"][0]["y"] == pytest.approx((report.solution.fitted.table["y"] == "yes").mean())


def test_without_rows_only_grouped_diagnostics_are_offered():
    def offered(report):
        return [section.title for section in visible_sections(report, rows=False) if section in diagnostics.SECTIONS]

    assert offered(fit_of("weibull", censored=True).report()) == []
    report = fit_of("binomial").report()
    assert offered(report) == ["ROC Curve", "Precision-Recall Curve", "Lift Curve", "Calibration", "Confusion Matrix"]
    events = (report.solution.fitted.table["y"] == "yes").sum()
    curve = report.blocks("ROC Curve", False)[0].series[-1]
    assert np.diff(curve.x * (600 - events) + curve.y * events).min() > 9.99
    assert all(isinstance(block, Table) for block in report.blocks("Confusion Matrix", False))
    for kind, params in (("threshold", {"threshold": 0.3}), ("residuals", {"column": "x"})):
        with pytest.raises(gr.InputError, match="no such control"):
            answer(report.solution, kind, params, rows=False)


def test_without_rows_the_profiler_does_not_tell_an_extreme_value():
    table, keywords = table_of("normal")
    table.loc[5, "x"] = 9.87654
    report, fifth = gr.fit(table, **keywords, method="ml").report(), table["x"].nlargest(5).min()
    assert report.blocks("Prediction Profiler")[0].data["panels"][0]["high"] == 9.87654
    assert fifth - 0.1 < report.blocks("Prediction Profiler", False)[0].data["panels"][0]["high"] <= fifth
    assert dict(answer(report.solution, "profiler", {"goal": "max"}, rows=False)["settings"])["x"] <= fifth
    with pytest.raises(gr.InputError) as refusal:
        answer(report.solution, "profiler", {"settings": {"x": 9}}, rows=False)
    assert "9.8" not in str(refusal.value)

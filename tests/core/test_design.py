"""Rows, roles and terms."""

import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import CubicSpline

import genreg_core as gr
from genreg_core.design import macros
from tests.core.simulate import simulated

ORIGINAL = "Parameter Estimates for Original Predictors"


@pytest.fixture
def table():
    frame = simulated("normal", 120, 3)[0]
    return frame.assign(dose=np.tile(["B10", "b2", "A"], 40), batch=np.repeat([1, 2], 60))


def terms(table, **keywords):
    return gr.fit(table, "y", method="ml", **keywords).coefficients.columns[1:].tolist()


def test_codings_and_their_labels(table):
    assert terms(table, effects=["dose"]) == ["dose[A-B10]", "dose[b2-B10]"]
    assert terms(table, effects=["dose"], coding="effect") == ["dose[A]", "dose[b2]"]
    assert terms(table, effects=["dose"], reference={"dose": "A"}) == ["dose[b2-A]", "dose[B10-A]"]
    assert terms(table, effects=["dose"], ordinal=["dose"]) == ["dose[b2-A]", "dose[B10-b2]"]
    assert terms(table, effects=["batch"], levels={"batch": [2, 1]}) == ["batch[2-1]"]
    assert terms(table, effects=["dose"], merge_levels={"dose": {"b2": "A"}}) == ["dose[A-B10]"]


def test_every_coding_spans_the_same_model(table):
    means = table.groupby("dose")["y"].transform("mean")
    for keywords in ({}, {"coding": "effect"}, {"ordinal": ["dose"]}, {"reference": {"dose": "b2"}}):
        fit = gr.fit(table, "y", effects=["dose"], method="ml", **keywords)
        assert fit.predict(table)["Predicted"].to_numpy() == pytest.approx(means.to_numpy())


def test_products_are_centred_on_the_training_rows(table):
    table = table.assign(
        x0=np.where(table["batch"] == 1, 48.517, 0) + np.tile([-1, 1], 60), x1=np.tile([-3, 1, -1], 40)
    )
    effects = [["x0", "x1"], ["x1", "x0"], ["dose", "x1"]]
    assert terms(table, effects=effects, validation_column="batch")[:2] == ["(x0-48.52)*(x1+1)", "dose[A-B10]*(x1+1)"]
    assert terms(table, effects=[["x0", "x0"]], center_polynomials=False) == ["x0*x0"]


def test_names_match_loosely_and_labels_never_collide(table):
    table = table.rename(columns={"x2": "Intercept"}).assign(**{"x0*x1": np.cos(np.arange(120))})
    effects = [" intercept", "x0*x1", ["X0", "x1"]]
    assert terms(table, effects=effects, center_polynomials=False) == ["Intercept (2)", "x0*x1", "x0*x1 (2)"]


def test_all_columns_leaves_out_identifiers_and_empty_columns(table):
    table = table.assign(name=[f"s{i}" for i in range(120)], row_no=np.arange(1, 121), rare=[1.5] * 20 + [np.nan] * 100)
    fit = gr.fit(table, "y")
    assert fit.design.columns == ("x0", "x1", "x2", "dose", "batch")
    assert all(name in " ".join(fit.report().notes) for name in ("'name'", "'row_no'", "'rare'"))
    assert fit.report().shareable_notes == []


def test_missing_values_are_counted_by_column(table):
    table.loc[:4, "x0"], table.loc[3:5, "dose"] = np.nan, None
    report = gr.fit(
        table, "y", effects=["x0", "dose"], filters=[{"column": "batch", "operator": "<", "values": 2}]
    ).report()
    assert report["Model Fit Detail"].loc["Number of rows", "Training"] == 54
    assert "6 rows of 60. By column: 'x0' 5, 'dose' 3" in " ".join(report.notes)


def test_informative_missing_is_learned_inside_each_fold(table):
    table = table.assign(fold=np.arange(120) // 30, x0=table["x0"] + 3 * (np.arange(120) < 30))
    table.loc[::7, "x0"], table.loc[::11, "dose"] = np.nan, None
    keywords = {"effects": ["x0", "x1", "dose"], "missing": "informative", "lambdas": [0.2, 0.05]}
    fit = gr.fit(table, "y", validation_column="fold", **keywords)
    assert {"x0 Is Missing", "dose[Missing-B10]"} <= set(fit.coefficients.columns)
    for fold, held in table.groupby("fold"):
        alone = gr.fit(table[table["fold"] != fold], "y", validation="none", **keywords)
        kept = fit.selection.fold_fits.predictors(fit.data, slice(1, 2))[0, 0, held.index]
        assert kept == pytest.approx(alone.predict(held)["Predicted"].to_numpy())


def test_rare_levels_pool_and_still_score(table):
    table.loc[:2, "dose"] = ["p", "q", "q"]
    fit = gr.fit(table, "y", effects=["dose"], pool_rare={"dose": 5}, method="ml")
    assert fit.coefficients.columns[-1] == "dose[Other-B10]"
    assert fit.predict(table)["Predicted"][0] == pytest.approx(table["y"][:3].mean())


def test_a_spline_is_the_natural_cubic_through_its_knots(table):
    fit = gr.fit(table.assign(y=np.sin(2 * table["x0"])), "y", effects=["x0"], splines={"x0": 5}, method="ml")
    knots, estimates = np.array(fit.design.factors["x0"].knots), fit.coefficients.iloc[0].to_numpy()
    curve = CubicSpline(knots, estimates[0] + np.r_[0, estimates[1:]], bc_type="natural")
    inside, beyond = np.linspace(knots[0], knots[-1], 50), knots[-1] + 2
    predicted = fit.predict(pd.DataFrame({"x0": np.r_[inside, beyond]}))["Predicted"].to_numpy()
    assert predicted == pytest.approx(np.r_[curve(inside), curve(knots[-1]) + 2 * curve(knots[-1], 1)])


def test_dates_count_days(table):
    days = np.arange(120)
    dated = table.assign(day=pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D"), y=table["y"] + days / 2)
    assert gr.fit(dated, "y", effects=["day"], method="ml").coefficients["day"][0] == pytest.approx(0.5, abs=0.01)


def test_rows_that_cannot_be_scored_say_why(table):
    fit = gr.fit(table, "y", effects=["x0", "dose"], method="ml")
    scored = fit.predict(pd.DataFrame({"X0": [1, None, "n/a", 1], "dose": ["A", "A", "A", "Z"]}, index=list("abcd")))
    assert scored["Predicted"].isna().tolist() == [False, True, True, True]
    assert scored["Reason"].str.extract("(missing|not a number|level)")[0].tolist()[1:] == [
        "missing",
        "not a number",
        "level",
    ]
    assert len(fit.predict(table[:0], intervals=True)) == 0
    with pytest.raises(gr.InputError, match="no column 'dose'"):
        fit.predict(table[["x0"]])


def test_later_edits_to_the_table_leave_the_fit_alone(table):
    fit = gr.fit(table, "y")
    expected = gr.fit(table.copy(), "y").report()[ORIGINAL]
    table.loc[:, "x0"] = 0.0
    table.loc[0, "y"] = 99.0
    pd.testing.assert_frame_equal(fit.report()[ORIGINAL], expected)


def test_macros_refuse_by_count():
    assert len(macros.response_surface(["a", "b", "c"], {"a", "b"})) == 8
    with pytest.raises(gr.InputError, match="12,502,500 terms, and the limit is 50,000"):
        macros.two_way([f"x{i}" for i in range(5000)])


BAD_INPUT = [
    (lambda t: t[:0], {}, "response", "no rows"),
    (lambda t: t, {"response": "z"}, "response", "no column 'z'"),
    (lambda t: t, {"response": "dose", "distribution": "normal"}, "response", "'dose' has text .* rows 1, 2"),
    (lambda t: t.assign(y=np.r_[1, -2, [3] * 118]), {"distribution": "poisson"}, "response", "'y' .* row 2\\."),
    (lambda t: t.assign(y=4.0), {}, "response", "same value"),
    (lambda t: t, {"effects": []}, "effects", "at least one effect"),
    (lambda t: t, {"effects": ["y"]}, "effects", "is the response"),
    (lambda t: t, {"effects": [["dose", "dose"]]}, "effects", "cannot be squared"),
    (lambda t: t.assign(x0=np.r_[np.inf, t["x0"][1:]]), {}, "effects", "'x0' is infinite in row 1"),
    (lambda t: t.assign(x0=["low", *t["x0"][1:]]), {}, "effects", "'x0' has text \\('low'\\) in row 1"),
    (lambda t: t.assign(id=t.index.astype(str) + "a"), {"effects": ["id"]}, "effects", "'id' .* identifies rows"),
    (lambda t: t.assign(x0=t["x0"] * 1e200), {}, "effects", "x0.* Change their units"),
    (lambda t: t.assign(x0=t["x0"] * 1e-200), {}, "effects", "x0.* Change their units"),
    (lambda t: t.assign(f=0.5), {"freq": "f"}, "freq", "whole number"),
    (lambda t: t.assign(w=-1.0), {"weight": "w"}, "weight", "negative"),
    (lambda t: t, {"transform": {"x0": "log"}}, "transform", "above 0"),
    (lambda t: t, {"distribution": "binomial"}, "distribution", "two values"),
    (lambda t: t, {"response": "batch", "event": 3}, "event", "no value '3'"),
    (lambda t: t, {"method": "ridge", "adaptive": True}, "adaptive", "does not take"),
    (lambda t: t, {"lambdas": [1, 2]}, "lambdas", "largest to the smallest"),
    (lambda t: t, {"fold": 3}, "fold", "Did you mean 'folds'"),
    (lambda t: t, {"force": ["x1"], "effects": ["x0"]}, "force", "'x1'"),
    (lambda t: t[:4], {"validation": "kfold", "effects": ["x0"]}, "folds", "4 training rows"),
]


@pytest.mark.parametrize(("change", "keywords", "field", "message"), BAD_INPUT)
def test_bad_input_names_its_cause_and_its_control(table, change, keywords, field, message):
    with pytest.raises(gr.InputError, match=message) as caught:
        gr.fit(change(table), **{"response": "y"} | keywords)
    assert caught.value.field == field


@pytest.mark.parametrize("effects", [None, ["x0", "x1"]])
def test_a_tall_table_is_read_column_by_column_to_the_same_fit(table, effects, monkeypatch):
    table = table.assign(row_no=np.arange(120))
    table.loc[3, "x1"] = np.nan
    expected = gr.fit(table, "y", effects=effects).coefficients
    monkeypatch.setattr("genreg_core.data.source.TALL_FROM_ROWS", 0)
    pd.testing.assert_frame_equal(gr.fit(table, "y", effects=effects).coefficients, expected)


def test_freq_and_missing_values_hide_no_identifier(table):
    table = table.assign(n=3, name=[f"s{i}" if i % 4 else None for i in range(120)])
    assert "name" not in gr.fit(table, "y", freq="n").design.columns
    with pytest.raises(gr.InputError, match=r"'name' .* identifies rows"):
        gr.fit(table, "y", effects=["name"], freq="n", missing="informative")
    assert gr.fit(table[1:4], "y", effects=["name"], freq="n").design.n_terms == 2


@pytest.mark.parametrize(
    ("levels", "scored"), [("5% 10% ctl", True), ("TRUE FALSE maybe", True), ("01 02 A3", True), ("1.10 1.1 2b", False)]
)
def test_a_level_is_recognised_in_a_file_of_one_row(table, levels, scored):
    table = table.assign(dose=levels.split() * 40)[["dose", "x0", "y"]]
    fit = gr.fit(table, "y", method="ml")
    alone = fit.predict(gr.read_table(table[:1].to_csv(index=False).encode(), name="one.csv"))["Predicted"][0]
    assert alone == pytest.approx(fit.predict(table)["Predicted"][0] if scored else np.nan, nan_ok=True)


def test_a_multinomial_with_too_many_slopes_is_refused_before_it_allocates():
    table = simulated("normal", 1000, 150)[0].assign(y=np.arange(1000) % 80)
    for method in ("ml", "ridge"):
        with pytest.raises(gr.InputError, match="11,850"):
            gr.fit(table, "y", distribution="multinomial", method=method)

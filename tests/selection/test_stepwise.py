import numpy as np
import pandas as pd
import pytest
from scipy import stats

import genreg_core as gr
from tests.selection.samples import correlated, models, rao, squared_error

LEVEL_COLUMNS = {"g=a", "g=b"}


@pytest.fixture
def table():
    """x2 stands in for x0 + x1 until both have entered; g has three levels."""
    random = np.random.default_rng(3)
    table = pd.DataFrame(random.normal(size=(300, 4)), columns=["x0", "x1", "x2", "x3"])
    table["x2"] = table.x0 + table.x1 + 0.6 * table.x2
    table["g"] = random.choice(list("abc"), 300)
    signal = table.x0 + table.x1 + 0.5 * (table.g == "a")
    table = table.assign(**{name: 1.0 * (table.g == name[-1]) for name in LEVEL_COLUMNS})
    table = table.assign(y=signal + 0.4 * random.normal(size=300), event=1 * (signal > random.logistic(0, 0.5, 300)))
    return table.assign(split=np.resize(["Training", "Training", "Validation", "Test"], 300))


def stepwise(table, response="y", **keywords):
    return gr.fit(table, response, effects=["x0", "x1", "x2", "x3", "g"], method="stepwise", **keywords)


def columns_by_step(fit):
    return [{f"g={term[2]}" if term[0] == "g" else term for term in model} for model in models(fit)]


def test_effects_move_whole_by_partial_f_tests(table):
    fit = stepwise(table)
    history, path = fit.report()["Step History"], columns_by_step(fit)
    assert history.loc[1, "Entered"] == "x2"
    assert "x2" in set(history["Removed"])
    assert path[-1] == {"x0", "x1", *LEVEL_COLUMNS}
    for step in range(1, len(path)):
        small, large = sorted(path[step - 1 : step + 1], key=len)
        df, error_df = len(large - small), 300 - len(large) - 1
        ratio = (squared_error(table, small) / squared_error(table, large) - 1) * error_df / df
        assert history.loc[step, "p-value"] == pytest.approx(stats.f.sf(ratio, df, error_df), rel=1e-8, abs=0)


def test_binomial_effects_enter_by_score_and_leave_by_wald(table):
    fit = stepwise(table, "event", direction="forward", entry=1)
    history, path = fit.report()["Step History"], columns_by_step(fit)
    assert sorted(history["Entered"]) == ["", "g", "x0", "x1", "x2", "x3"]
    for step in range(1, 6):
        added = path[step] - path[step - 1]
        expected = stats.chi2.sf(rao(table, path[step - 1], added), len(added))
        assert history.loc[step, "p-value"] == pytest.approx(expected, rel=1e-5, abs=0)
    fit = stepwise(table, "event", direction="backward", stay=1e-200)
    history = fit.report()["Step History"]
    for step in range(1, 6):
        tests = fit.report(step - 1)["Effect Tests"]["Prob > ChiSquare"]
        assert history.loc[step, "Removed"] == tests.idxmax()
        assert history.loc[step, "p-value"] == pytest.approx(tests.max(), rel=1e-6, abs=0)


def test_it_stops_before_a_model_would_repeat(table):
    fit = stepwise(table, entry=0.999, stay=0.001)
    assert len({frozenset(model) for model in models(fit)}) == len(fit.path)
    assert "would repeat" in " ".join(fit.report().notes)


@pytest.mark.parametrize("response", ["y", "event"])
def test_effects_keep_their_order_where_p_values_underflow(response):
    table = correlated(0, terms=2).assign(copies=10_000)
    table["y"] = table.x1 + 0.5 * table.x0 + np.sin(np.arange(80))
    table["event"] = 1 * (table.y > table.y.median())
    few, many = (
        gr.fit(table, response, effects=order, method=method, freq="copies")
        for method, order in (("forward", ["x0", "x1"]), ("stepwise", ["x0", "x1"]))
    )
    assert many.report()["Step History"].loc[1, "p-value"] == 0
    assert models(many)[1] == models(few)[1] == {"x1"}


def test_step_history_follows_its_definitions(table):
    fit = stepwise(table, validation_column="split", validation="bic")
    history, training = fit.report()["Step History"], table[table.split == "Training"]
    n, total = len(training), squared_error(training, [])
    s2 = squared_error(training, {"x0", "x1", "x2", "x3", *LEVEL_COLUMNS}) / (n - 7)
    for step, columns in enumerate(columns_by_step(fit)):
        sse, p = squared_error(training, columns), len(columns) + 1
        squares = ((fit.predict(table, step)["Predicted"] - table.y) ** 2).groupby(table.split)
        q = n * s2 / sse
        expected = {
            "R-square": 1 - sse / total,
            "Adj R-sq": 1 - sse / (n - p) / (total / (n - 1)),
            "AIC": n * np.log(sse / n) + 2 * p,
            "Sawa BIC": n * np.log(sse / n) + 2 * (p + 2) * q - 2 * q**2,
            "SBC": n * np.log(sse / n) + p * np.log(n),
            "C(p)": sse / s2 + 2 * p - n,
            "MSE": sse / (n - p),
            "Average Error": sse / n,
            "Validation Average Error": squares.mean()["Validation"],
            "Test MSE": squares.sum()["Test"] / (75 - p),
            "Test Average Error": squares.mean()["Test"],
        }
        assert history.loc[step, list(expected)].to_dict() == pytest.approx(expected)
    assert list(history.index[history["Chosen"] == "Yes"]) == [history["SBC"].idxmin()] == [fit.best]


def test_one_table_holds_the_history_and_every_steps_estimates(table):
    fit = gr.fit(table.rename(columns={"x0": "AIC"}), "y", effects=["AIC", "x1", "g"], method="stepwise")
    wide, history = fit.report()["Step History with Estimates"], fit.report()["Step History"]
    pd.testing.assert_frame_equal(wide[history.columns], history)
    assert list(wide.columns[-5:]) == ["Intercept", "AIC (estimate)", "x1", "g[a-c]", "g[b-c]"]
    np.testing.assert_array_equal(wide.iloc[:, -5:], fit.coefficients)


@pytest.mark.parametrize(("coding", "last"), [("indicator", 0), ("effect", -1)])
def test_design_coding_and_profile(table, coding, last):
    report = stepwise(table, coding=coding, validation_column="split").report()
    assert report["Design Coding"].loc["g"].to_numpy().tolist() == [["a", 1, 0], ["b", 0, 1], ["c", last, last]]
    assert report["Summary Profile"].loc["Training Observations", "Value"] == 150

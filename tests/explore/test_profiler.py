from itertools import combinations, combinations_with_replacement, product

import numpy as np
import pandas as pd
import pytest

import genreg_core as gr
from genreg_core.families import FAMILIES
from genreg_core.render.queries import answer
from genreg_core.render.text import report_text
from tests.explore.simulated import fit_of, table_of


@pytest.fixture(scope="module")
def mixed():
    table, keywords = table_of("poisson")
    random = np.random.default_rng(3)
    table["day"] = pd.Timestamp("2021-01-01") + pd.to_timedelta(random.integers(0, 400, 600), "D")
    table["income"], table["years"] = random.lognormal(size=600), random.uniform(2, 3, 600)
    table.loc[::7, "x"], table.loc[::11, "group"] = np.nan, None
    keywords |= {"effects": ["x", "z", "group", "day", "income", ["z", "group"], ["x", "income"]], "exposure": "years"}
    return gr.fit(table, **keywords, splines={"z": 4}, transform={"income": "log"}, missing="informative", method="ml")


def grid_of(fit, points):
    """Every combination of levels and of evenly spaced values."""
    columns = [fit.table[column].dropna() for column in fit.design.columns]
    axes = [np.linspace(c.min(), c.max(), points) if c.dtype == float else c.unique() for c in columns]
    return pd.DataFrame(product(*axes), columns=fit.design.columns)


def test_curves_and_bands_are_the_models_predictions(mixed):
    settings = {"x": None, "z": 2.5, "group": "b", "day": pd.Timestamp("2021-06-01"), "income": 1.5, "years": 1}
    curves = mixed.profile(settings)
    assert set(curves["Predictor"]) == set(settings)
    rows = pd.DataFrame([settings | {column: value} for column, value in curves[["Predictor", "Value"]].values])
    expected = mixed.predict(rows, intervals=True)[["Predicted", "Lower 95% Mean", "Upper 95% Mean"]]
    np.testing.assert_allclose(curves.iloc[:, -3:], expected, rtol=1e-8)


@pytest.mark.parametrize("distribution", [name for name in FAMILIES if name != "cox"])
def test_the_extremes_beat_a_grid_and_a_target_is_met(distribution):
    fit = fit_of(distribution, 1500, False)
    level = fit.data.levels[1] if fit.family.response == "levels" else None
    column = "Predicted" if level is None else f"Prob[{level}]"
    values = fit.predict(grid_of(fit, 15))[column]
    highest, lowest, aimed = (fit.best_settings(goal, level=level) for goal in ("max", "min", values.quantile(0.8)))
    assert highest.predicted >= values.max() - 1e-9
    assert lowest.predicted <= values.min() + 1e-9
    assert aimed.reached
    assert aimed.predicted == pytest.approx(values.quantile(0.8), rel=1e-7)
    for found in (highest, lowest, aimed):
        assert fit.predict(pd.DataFrame([found.settings]))[column][0] == pytest.approx(found.predicted)
        assert found.lower <= found.predicted <= found.upper
        assert all(fit.table[c].min() <= found.settings[c] <= fit.table[c].max() for c in ("x", "z"))


@pytest.mark.parametrize("seed", range(3))
def test_the_search_is_global_on_rugged_surfaces(seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.uniform(-1, 1, (200, 4)), columns=list("abcy"))
    table["g"], table["h"] = random.choice(list("pqrs"), 200), random.choice(list("tuv"), 200)
    effects = [*"abcgh", *combinations("abcgh", 2), *[(c, c) for c in "abc"], ("a", "a", "b"), ("g", "h", "a")]
    fit = gr.fit(table, "y", effects=effects, splines={"c": 3}, method="ml")
    values = fit.predict(grid_of(fit, 13))["Predicted"]
    assert fit.best_settings("max").predicted >= values.max() - 1e-9
    assert fit.best_settings("min").predicted <= values.min() + 1e-9
    assert fit.best_settings("max") == fit.best_settings("max")


def test_the_top_of_a_narrow_ridge_is_found():
    table = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (80, 3)), columns=list("abc"))
    table["y"] = table.eval("50 - 400 * (a - b - 0.1) ** 2 - (a + b - 0.7) ** 2 - (c - a) ** 2")
    fit = gr.fit(table, "y", effects=[*"abc", *combinations_with_replacement("abc", 2)], method="ml")
    assert fit.best_settings().settings == pytest.approx({"a": 0.4, "b": 0.3, "c": 0.4}, abs=1e-5)


def test_a_reciprocal_response_is_maximised_on_its_own_scale():
    table, keywords = table_of("normal")
    fit = gr.fit(table.assign(y=1 / (table["y"] + 30)), **keywords, transform={"y": "reciprocal"}, method="ml")
    assert fit.best_settings().predicted == pytest.approx(fit.predict(grid_of(fit, 2))["Predicted"].max())


def test_held_predictors_and_the_exposure_stay_and_missing_is_never_chosen(mixed):
    found = mixed.best_settings(hold={"day": "2021-03-04", "years": 1})
    assert (found.settings["day"], found.settings["years"]) == (pd.Timestamp("2021-03-04"), 1)
    assert found.settings["group"] in "abc"
    assert mixed.best_settings().settings["years"] == pytest.approx(mixed.table["years"].mean(), abs=0.01)
    assert mixed.predict(pd.DataFrame([found.settings]))["Predicted"][0] == pytest.approx(found.predicted)


def test_a_target_out_of_reach_gives_the_nearest_settings():
    fit = fit_of("normal")
    beyond = fit.best_settings(1000)
    assert not beyond.reached
    assert beyond.settings == fit.best_settings("max").settings
    levels = gr.fit(fit.table, "y", effects=["group"], method="ml")
    means = fit.table.groupby("group")["y"].mean()
    assert [levels.best_settings(mean + 0.001).settings["group"] for mean in means] == list(means.index)


def test_no_band_rests_on_a_level_without_events():
    table, keywords = table_of("binomial")
    table.loc[table["group"] == "b", "y"] = "no"
    curves = gr.fit(table, **keywords, grid_points=5).profile(solution=3)
    assert list(curves.loc[curves["Lower 95%"].isna(), "Value"]) == ["b"]


def test_many_active_predictors_draw_the_most_important_and_any_that_is_asked_for():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(150, 300))).add_prefix("x")
    report = gr.fit(table.assign(y=table["x200"]), "y", method="ridge", grid_points=4).report(2)
    first = report.blocks("Prediction Profiler")[0].data
    assert len(first["panels"]) == 12
    assert "x200" in [panel["column"] for panel in first["panels"]]
    more = answer(report.solution, "profiler", {"pinned": first["others"][:1], "goal": "max"}, rows=True)
    assert (len(more["panels"]), len(more["settings"])) == (13, 300)


def test_the_terminal_gets_the_settings_and_the_prediction(mixed):
    text = report_text(mixed.report(), ["Prediction Profiler"])
    assert "2021-01-01" in text
    assert "Prediction at the Settings" in text

import numpy as np
import pandas as pd
import pytest

import genreg_core as gr
from genreg_core.inference.checks.scored import HELD_OUT, scored_sets
from genreg_core.inference.skill import skill
from genreg_core.report.formatting import percent
from genreg_core.report.plain_summary import strongest_effects
from tests.core.simulate import simulated


def summary(fit, solution=None):
    (block,) = fit.report(solution).blocks("In Brief")
    return block.paragraphs[0], block.actions


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("normal", "y rises with x0, and falls with x1"),
        ("quantile", "y rises with x0, and falls with x1"),
        ("weibull", "y rises with x0, and falls with x1"),
        ("binomial", "the chance of y = 1 rises with x0, and falls with x1"),
        ("beta_binomial", "the rate of y rises with x0, and falls with x1"),
        ("cox", "the hazard rises with x0, and falls with x1"),
        ("ordinal", "the level of y rises with x1, and falls with x0"),
        ("multinomial", "x0 and x1 matter most."),
    ],
)
def test_directions_are_those_that_the_rows_were_drawn_with(name, expected):
    table, keywords = simulated(name, 400, 2)
    text, _ = summary(gr.fit(table, **keywords, method="ml"))
    assert expected in text and "fitted to 400 rows, uses 2 effects" in text and "none were held out" in text


def test_the_simpler_model_is_the_smallest_in_the_green_zone():
    table, keywords = simulated("normal", 100, 30, slopes=(1, -0.6, 0.3, 0.2, 0.1), seed=2)
    fit = gr.fit(table, **keywords, validation="kfold", grid_points=40)
    text, ((_, simpler),) = summary(fit)
    green = fit.path[fit.path["Zone"] == "green"]
    assert simpler in green.index and fit.path["Nonzero Terms"][simpler] == green["Nonzero Terms"].min()
    assert f"instead of {fit.path['Nonzero Terms'][fit.best]}, does about as well" in text
    assert summary(fit, simpler)[1] == ()
    text, actions = summary(fit, 0)
    assert "uses none of 30 effects." in text and actions == (("Show the best model", fit.best),)


@pytest.mark.parametrize("solution", [3, 9])
def test_the_held_out_figure_is_that_of_the_folds_predictions(solution):
    table, keywords = simulated("normal", 100, 20)
    fit = gr.fit(table, **keywords, validation="kfold", grid_points=10)
    shown = fit.report(solution).solution
    held = next(scored for scored in scored_sets(shown) if scored.name == HELD_OUT)
    expected = 1 - np.mean((held.predicted - held.actual) ** 2) / np.var(held.actual)
    assert skill(shown).value == pytest.approx(expected)
    assert f"{percent(expected)} of the variation on held-out rows" in summary(fit, solution)[0]


def test_test_rows_come_before_validation_rows():
    table, keywords = simulated("normal", 150, 4)
    fit = gr.fit(table.assign(part=np.arange(150) % 3), **keywords, validation_column="part", grid_points=10)
    expected = percent(fit.report()["Model Fit Detail"].loc["Generalized RSquare", "Test"])
    assert "50 training rows" in summary(fit)[0] and f"{expected} of the variation on the test rows." in summary(fit)[0]


@pytest.mark.parametrize("reference", ["a", "rare"])
def test_the_order_of_effects_ignores_units_and_reference_levels(reference):
    generator = np.random.default_rng(0)
    table = pd.DataFrame({"big": generator.normal(size=400) * 1e6, "small": generator.normal(size=400)})
    table["level"] = np.where(np.arange(400) < 8, "rare", generator.choice(list("abcd"), 400))
    table["y"] = 1e-6 * table["big"] + 0.2 * table["small"] + 4 * (table["level"] == "rare")
    fit = gr.fit(
        table.assign(y=table["y"] + generator.normal(0, 0.1, 400)), "y", method="ml", reference={"level": reference}
    )
    assert [fit.design.effect_labels[i] for i in strongest_effects(fit.report().solution)] == ["big", "level", "small"]


def test_no_direction_is_given_where_it_depends_on_a_level():
    generator = np.random.default_rng(0)
    table = pd.DataFrame({"x": generator.normal(size=200), "g": generator.choice(["a", "b"], 200)})
    table["y"] = table["x"] * np.where(table["g"] == "a", 3, -1) + generator.normal(size=200)
    text, _ = summary(gr.fit(table, "y", effects=["x", "g", ["x", "g"]], method="ml"))
    assert "falls with x" not in text and "rises with x" not in text and "x*g" in text

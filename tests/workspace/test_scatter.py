import numpy as np
import pandas as pd
import pytest
from scipy import stats

import genreg_core as gr
from genreg_core.report.scatter import MOST_POINTS, Curve, can_overlay, scatterplot


def drawn(table, curve, **bands):
    response, predictor = table.columns
    fit = gr.fit(table, **curve.keywords(response, predictor))
    plot = scatterplot(table[predictor], table[response], {curve.name: (fit, None)}, **bands)
    return [series for series in plot.series if series.name == curve.name]


def test_bands_are_the_textbook_ones_carried_back_to_the_original_scale(cars):
    cars = cars[["Distance", "Speed"]]
    individual, mean, line = drawn(cars, Curve(response_transform="log", predictor_transform="sqrt"), prediction=True)
    x, y, at = np.sqrt(cars["Speed"]), np.log(cars["Distance"]), np.sqrt(line.x)
    slope, intercept = np.polyfit(x, y, 1)
    reach = stats.t.ppf(0.975, 48) * np.sqrt(((y - intercept - slope * x) ** 2).sum() / 48)
    leverage = 1 / 50 + (at - x.mean()) ** 2 / ((x - x.mean()) ** 2).sum()
    centre = intercept + slope * at
    assert line.y == pytest.approx(np.exp(centre))
    assert mean.high == pytest.approx(np.exp(centre + reach * np.sqrt(leverage)))
    assert individual.low == pytest.approx(np.exp(centre - reach * np.sqrt(1 + leverage)))


@pytest.mark.parametrize("degree", [1, 2])
def test_a_fixed_intercept_is_the_height_at_zero(cars, degree):
    (line,) = drawn(cars[["Distance", "Speed"]], Curve(degree, intercept=3), confidence=False)
    assert np.polyfit(line.x, line.y, degree)[-1] == pytest.approx(3)


def test_a_fixed_slope_passes_through_the_means(cars):
    *_, line = drawn(cars[["Distance", "Speed"]], Curve(slope=2))
    assert line.y == pytest.approx(cars["Distance"].mean() + 2 * (line.x - cars["Speed"].mean()))


def test_a_date_is_a_predictor():
    table = pd.DataFrame({"y": [1.0, 3.1, 4.9, 7.0], "day": pd.date_range("2024-01-01", periods=4)})
    *_, line = drawn(table, Curve())
    assert line.y[[0, -1]] == pytest.approx([1.03, 6.97])


def test_many_rows_are_thinned_and_the_plot_says_so():
    x = pd.Series(np.arange(2.0 * MOST_POINTS), name="x")
    plot = scatterplot(x, x.rename("y"), {})
    assert len(plot.series[0].x) == MOST_POINTS and "8,000 rows" in plot.captions[0]


@pytest.mark.parametrize(
    ("keywords", "overlays"),
    [
        ({"distribution": "gamma"}, True),
        ({"splines": {"Speed": 3}}, True),
        ({"categorical": ["Speed"]}, False),
        ({"distribution": "cox"}, False),
        ({"distribution": "poisson", "exposure": "Speed"}, False),
    ],
)
def test_only_fits_in_the_responses_own_units_overlay(cars, keywords, overlays):
    fit = gr.fit(cars, response="Distance", effects=["Speed"], grid_points=3, **keywords)
    assert can_overlay(fit, "Distance", "Speed") == overlays

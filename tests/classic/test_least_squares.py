"""The stored numbers are from R 4.5: lm, anova against lm(y ~ factor(x)), and predict.lm, on the cars data."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import genreg_core as gr

ROW = np.arange(1, 51)
CARS = gr.load_example("cars").assign(f=1 + ROW % 3, w=1 + ROW % 4, o=ROW % 5)


def line(**keywords):
    return gr.fit(CARS, **{"response": "Distance", "effects": ["Speed"], "method": "ml"} | keywords)


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        ({}, (0.651079380758, 0.643810201191, 15.37958674882, 89.567106536468, 1.23694991826, 0.294837396797)),
        ({"freq": "f"}, (0.661536421462, 0.658117597436, 15.3347746745, 193.498236967, 2.66898763466, 1.656641613e-3)),
        ({"weight": "w"}, (0.640483940116, 0.632994022202, 15.9282121684, 85.5128116821, 1.72617988734, 0.09116351494)),
        ({"intercept": False}, (0.896289305805, 0.894172761, 16.259237147, 423.468151722, 1.5756339294, 0.1296178309)),
        ({"offset": "o"}, (0.658564606182, 0.651451368811, 15.1354440726, 92.5829649448, 1.253432853826, 0.2841481831)),
        ({"fixed_intercept": -10}, (0.9326077014, 0.9312323483, 15.419959742, 678.08604688, 1.243960202, 0.2886797783)),
        ({"fixed_slope": 3}, (0, 0, 16.000369893684, np.nan, 1.471457956415, 0.167945510842)),
    ],
)
def test_the_tables_agree_with_lm(keywords, expected):
    report = line(**keywords).report()
    found = [
        *report["Summary of Fit"]["Value"].iloc[:3],
        report["Analysis of Variance"].loc["Model", "F Ratio"],
        *report["Lack of Fit"].loc["Lack of Fit", ["F Ratio", "Prob > F"]],
    ]
    assert_allclose(found, expected, rtol=1e-8)


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        (
            {"effects": ["Speed", ["Speed", "Speed"]]},
            (9.53555840803, -4.25322329736, 23.32434011341, -23.96415265837, 43.03526947442),
        ),
        ({"weight": "w"}, (3.30908834917, -6.72165423442, 13.33983093277, -30.25083942335, 36.86901612169)),
        (
            {"freq": "f", "significance": 0.1},
            (3.65220821813, -1.88815264211, 9.19256907836, -22.40532428588, 29.70974072213),
        ),
        (
            {"transform": {"Distance": "log"}},
            (9.77618621113, 7.371782951, 12.96481698797, 3.81595189587, 25.04586521079),
        ),
        ({"intercept": False}, (14.5456607197, 13.1252061536, 15.9661152858, -18.1593609956, 47.250682435)),
    ],
)
def test_intervals_agree_with_predict_lm(keywords, expected):
    scores = line(**keywords).predict(pd.DataFrame({"Speed": [5]}), intervals=True)
    assert_allclose(scores.drop(columns="Reason").iloc[0], expected, rtol=1e-9)


def test_a_transformed_response_is_measured_in_its_own_units():
    fit = line(transform={"Distance": "log"}, freq="f")
    expanded = CARS.loc[CARS.index.repeat(CARS["f"])]
    residuals = expanded["Distance"] - np.exp(
        np.polyval(np.polyfit(expanded["Speed"], np.log(expanded["Distance"]), 1), expanded["Speed"])
    )
    squares, n = (residuals**2).sum(), len(expanded)
    expected = [
        squares,
        np.sqrt(squares / (n - 2)),
        1 - squares / expanded["Distance"].var() / (n - 1),
        residuals.sum(),
    ]
    assert_allclose(fit.report()["Fit Measured on Original Scale"]["Value"], expected, rtol=1e-9)
    assert "Fit Measured on Original Scale" not in list(line().report())


def test_the_equation_stands_above_the_summary():
    assert line().report().blocks("Summary of Fit")[0].paragraphs == ("Distance = -17.57909 + 3.932409 * Speed",)


def test_lack_of_fit_needs_replicates_and_spare_groups():
    assert "Lack of Fit" not in list(gr.fit(CARS.assign(x=ROW), "Distance", effects=["x"], method="ml").report())
    assert "Lack of Fit" not in list(line(categorical=["Speed"]).report())


def test_one_late_replicate_is_found():
    x = np.append(np.arange(6000.0), 3)
    table = pd.DataFrame({"x": x, "z": x % 7, "y": np.append(np.sin(x[:-1]), np.sin(3) + 2)})
    pure = gr.fit(table, "y", effects=["z", "x"], method="ml").report()["Lack of Fit"].loc["Pure Error"]
    assert_allclose(pure[["DF", "Sum of Squares"]], [1, 2])


def test_copies_of_a_row_give_no_lack_of_fit_test():
    table = gr.fit(CARS.assign(x=ROW / 7), "Distance", effects=["x"], freq="f", method="ml").report()["Lack of Fit"]
    assert table["Prob > F"].isna().all()


def test_every_step_has_the_tables_of_its_own_fit():
    table = gr.load_example("diabetes")
    fit = gr.fit(table, "Y", effects=["Age", "BMI", "Sex", "HDL"], method="forward")
    for step in (1, 2):
        terms = fit.coefficients.columns[fit.coefficients.iloc[step] != 0][1:]
        alone = gr.fit(table, "Y", effects=list(terms), method="ml").report()
        for title in ("Summary of Fit", "Analysis of Variance", "Lack of Fit"):
            pd.testing.assert_frame_equal(fit.report(step)[title], alone[title], rtol=1e-9)
    assert fit.report(0)["Summary of Fit"].loc["RSquare", "Value"] == 0
    assert "Summary of Fit" not in list(line(method="lasso").report())


def test_the_correlation_of_estimates_agrees_with_vcov():
    assert line().report()["Correlation of Estimates"].loc["Speed", "Intercept"] == pytest.approx(-0.9468008298)

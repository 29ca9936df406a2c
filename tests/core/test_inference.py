"""Errors and tests: their definitions, their invariances, and where they are withheld."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import genreg_core as gr
from tests.core.simulate import censored, simulated

ORIGINAL = "Parameter Estimates for Original Predictors"


def slope_tests(table, keywords):
    report = gr.fit(table, **keywords).report(solution=0 if keywords["method"] == "ml" else 5)
    return report[ORIGINAL].iloc[:, 2].drop("Intercept", errors="ignore").to_numpy()


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    name=st.sampled_from(["normal", "binomial", "poisson", "gamma", "cox", "t5"]),
    method=st.sampled_from(["ml", "lasso", "elastic_net", "ridge"]),
    unit=st.sampled_from([1e-14, 1e-3, 7.0, 1e12]),
    shift=st.sampled_from([0, -40.0, 1e7]),
    seed=st.integers(0, 50),
)
def test_units_origins_and_row_order_change_no_test(name, method, unit, shift, seed):
    table, keywords = simulated(name, 120, 3, seed=seed)
    table = table.assign(fold=np.arange(120) % 4)
    keywords |= {"method": method, "effects": ["x0", "x1", "x2", ["x0", "x1"]], "validation_column": "fold"}
    keywords |= {"grid_points": 8, "elastic_net_alpha": 0.5, "adaptive": method == "lasso"}
    changed = table.assign(x0=(table["x0"] + shift) * unit).sample(frac=1, random_state=seed)
    if name in ("normal", "t5"):
        changed["y"] = (changed["y"] + shift / 100) / unit
    expected = slope_tests(table, keywords)
    assert np.isfinite(expected).any()
    assert slope_tests(changed, keywords) == pytest.approx(expected, rel=1e-3, abs=1e-6, nan_ok=True)


@pytest.mark.parametrize("n_terms", [4, 90])
def test_the_ridge_sandwich_and_its_parameter_count(n_terms):
    table, keywords = simulated("poisson", 50, n_terms)
    table["w"] = 100.0 * (1 + np.arange(50) % 3)
    fit = gr.fit(table, **keywords, weight="w", method="ridge", lambdas=[0.7], force=["x1"])
    report, weight = fit.report(), (table["w"] / table["w"].mean()).to_numpy()
    x = np.column_stack([np.ones(50), table.filter(like="x")])
    mean = np.exp(x @ fit.coefficients.to_numpy()[0])
    variances = np.average((x - np.average(x, 0, weight)) ** 2, 0, weight) * (np.arange(n_terms + 1) != 2)
    hessian = x.T * (weight * mean) @ x
    inverse = np.linalg.inv(hessian + 50 * 0.7 * np.diag(variances))
    scores = x * (weight * (mean - table["y"].to_numpy()))[:, None]
    errors = np.sqrt((((scores - scores.mean(axis=0)) @ inverse) ** 2).sum(axis=0))
    assert report[ORIGINAL]["Std Error"].to_numpy() == pytest.approx(errors, rel=1e-6)
    assert report["Model Fit Detail"].loc["Number of Parameters", "Training"] == pytest.approx(
        np.trace(inverse @ hessian)
    )


@pytest.mark.parametrize("name", ["normal", "weibull", "negative_binomial", "zi_poisson", "ordinal", "cox"])
def test_the_penalized_sandwich_is_the_spread_of_each_rows_influence(name):
    """A row's influence is measured by adding a copy of it to a table that is repeated many times."""
    table, keywords = simulated(name, 40, 2, seed=5)
    table, keywords = censored(table, keywords) if name == "weibull" else (table, keywords)
    if name == "cox":  # repeats would be ties, so weigh the row instead
        base, role = table.assign(n=1.0), "weight"
    else:
        base, role = table.assign(n=1000.0), "freq"
    keywords |= {"lambdas": [0.0 if name == "cox" else 0.03], "validation": "none"}

    def slope(rows):
        return gr.fit(rows, **keywords, **{role: "n"}).coefficients["x0"][0]

    centre = slope(base)
    influence = [
        (slope(base.assign(n=base["n"] * (1 + 0.01 * (base.index == row)))) - centre) / 0.01 for row in range(40)
    ]
    reported = gr.fit(table, **keywords).report()[ORIGINAL].loc["x0", "Std Error"]
    assert reported == pytest.approx(np.sqrt(40 * np.var(influence)), rel=0.04)


@pytest.fixture
def wards():
    table, _ = simulated("binomial", 150, 1, (0.8,))
    return table.assign(ward=np.tile(["East", "North", "West"], 50))


@pytest.mark.parametrize("method", ["ml", "lasso", "ridge"])
@pytest.mark.parametrize("name", ["binomial", "poisson"])
@pytest.mark.parametrize(
    ("empty", "tested"), [("East", [True, True, False, True]), ("West", [False, True, False, False])]
)
def test_a_level_without_events_has_no_test(wards, name, method, empty, tested):
    wards.loc[wards["ward"] == empty, "y"] = 0
    fit = gr.fit(wards, "y", distribution=name, method=method, validation="none")
    report = fit.report()
    assert report[ORIGINAL]["Prob > ChiSquare"].notna().tolist() == tested
    assert report["Effect Tests"]["Prob > ChiSquare"].notna().tolist() == [True, False]
    assert all(word in " ".join(report.notes) for word in ("'ward'", f"'{empty}'", "separated"))


@pytest.mark.parametrize("method", ["ml", "lasso"])
@pytest.mark.parametrize(
    ("name", "link"),
    [
        ("binomial", "logit"),
        ("binomial", "probit"),
        ("binomial", "cloglog"),
        ("multinomial", "logit"),
        ("ordinal", "logit"),
        ("cox", "logit"),
    ],
)
def test_complete_separation_has_no_tests(wards, name, link, method):
    y = {"binomial": 1 * (wards["x0"] > 0), "cox": np.exp(wards["x0"])}.get(name, np.digitize(wards["x0"], [-0.5, 0.5]))
    fit = gr.fit(wards.assign(y=y), "y", distribution=name, link=link, method=method, grid_points=12)
    assert fit.report()[ORIGINAL]["Prob > ChiSquare"].isna().all()
    assert "separated by 'x0'" in " ".join(fit.report().notes)
    assert method == "ml" or fit.path["Lambda"].iloc[-1] > 0


def test_an_error_that_rests_on_one_row_is_blank():
    table, keywords = simulated("normal", 60, 2)
    table = table.assign(x1=1.0 * (table.index == 3), y=table["y"] + 9 * (table.index == 3))
    report = gr.fit(table, **keywords).report()
    assert report[ORIGINAL]["Std Error"].notna().tolist() == [True, True, False]
    assert "leverage" in " ".join(report.notes)


@pytest.mark.parametrize("name", ["normal", "binomial", "gamma"])
def test_dependent_terms_are_fixed_at_zero_and_named(name):
    table, keywords = simulated(name, 80, 2)
    expected = gr.fit(table, **keywords, method="ml").report()[ORIGINAL]
    table = table.assign(blend=1e4 + 1.8e-3 * table["x0"] * 1e3 - table["x1"], same=2.2)
    report = gr.fit(table, **keywords | {"effects": None}, method="ml").report()
    pd.testing.assert_frame_equal(report[ORIGINAL].iloc[:3], expected, rtol=1e-7)
    assert report[ORIGINAL]["Estimate"].tolist()[3:] == [0, 0]
    assert "'blend' is a linear combination of 'x0' and 'x1'" in " ".join(report.notes)
    assert "'same'" in " ".join(report.notes)


def test_a_slope_of_exactly_zero_keeps_its_test():
    table = pd.DataFrame({"a": [-1, 1] * 4, "b": [-1, -1, 1, 1] * 2, "y": [1.0, 1, 3, 3, 2, 2, 5, 5]})
    row = gr.fit(table, "y", method="ml").report()[ORIGINAL].loc["a"]
    assert row["Prob > |t|"] == pytest.approx(1)


def test_a_dispersion_rests_on_its_boundary_and_leaves_it():
    table, keywords = simulated("poisson", 300, 2)
    table["y"] = np.exp(1 + table["x0"]).round()
    fit = gr.fit(table, **keywords | {"distribution": "negative_binomial"}, validation="none")
    assert fit.report(0)["Distribution Parameters"].loc["Dispersion", "Estimate"] > 0.3
    assert fit.report()["Distribution Parameters"].loc["Dispersion", "Estimate"] == 0
    assert "boundary" in " ".join(fit.report().notes)
    assert fit.coefficients.iloc[-1].to_numpy() == pytest.approx(
        gr.fit(table, **keywords, method="ml").coefficients.iloc[0].to_numpy()
    )


def test_a_fixed_intercept_or_slope_is_an_offset():
    cars = gr.load_example("cars")
    response, (predictor,) = cars.columns[1], cars.columns[:1]
    x, y = cars[predictor].to_numpy(float), cars[response].to_numpy(float)
    through = gr.fit(cars, response, method="ml", fixed_intercept=2).report()[ORIGINAL]
    assert through["Estimate"].tolist() == pytest.approx([2, x @ (y - 2) / (x @ x)])
    assert through["Std Error"].isna().tolist() == [True, False]
    sloped = gr.fit(cars, response, method="ml", fixed_slope=3).report()[ORIGINAL]
    assert sloped["Estimate"].tolist() == pytest.approx([np.mean(y - 3 * x), 3])
    assert sloped["Std Error"].iloc[0] == pytest.approx(pd.Series(y - 3 * x).sem())


def test_an_exact_fit_has_no_sandwich_and_no_slopes_of_rounding_error():
    table, keywords = simulated("normal", 60, 3)
    report = gr.fit(table.assign(y=1 + 2 * table["x0"]), **keywords).report()
    assert report[ORIGINAL]["Estimate"].tolist() == [pytest.approx(1), pytest.approx(2), 0, 0]
    assert report[ORIGINAL]["Std Error"].isna().all()
    assert "exactly" in " ".join(gr.fit(table[:4], **keywords, method="ml").report().notes)


def test_a_wide_fit_finds_terms_in_any_units():
    table, keywords = simulated("normal", 30, 200, (2, -2))
    expected = gr.fit(table, **keywords, grid_points=20).path
    changed = table.assign(x0=table["x0"] * 1e-60, x1=table["x1"] * 1e60)
    pd.testing.assert_frame_equal(gr.fit(changed, **keywords, grid_points=20).path, expected)


@pytest.mark.parametrize("name", ["normal", "poisson"])
@pytest.mark.parametrize("options", [{"force": ["x0", "twin"], "lambdas": [0.1]}, {"lambdas": [0.1, 0]}])
def test_ridge_shares_no_slope_among_unpenalized_twins(name, options):
    table, keywords = simulated(name, 80, 2)
    keywords |= {"method": "ridge", "validation": "none", "effects": None}
    found = gr.fit(table.assign(twin=1.8 * table["x0"] + 32), **keywords, **options).report()[ORIGINAL]
    alone = gr.fit(table, **keywords, **options | {"force": options.get("force", [])[:1]}).report()[ORIGINAL]
    pd.testing.assert_frame_equal(found.iloc[:3], alone, rtol=1e-4)
    assert found.loc["twin", "Estimate"] == 0


@pytest.mark.parametrize("name", ["cox", "quantile"])
@pytest.mark.parametrize("lone", ["a", "z"])
def test_a_level_of_one_row_has_no_sandwich_in_any_family(name, lone):
    table, _ = simulated(name, 40, 1, (0.8,))
    table["site"] = np.where(table["y"] == table["y"].sort_values().iloc[12], lone, "m")
    tests = gr.fit(table, "y", distribution=name, validation="none").report()["Effect Tests"]
    assert tests["Prob > ChiSquare"].notna().tolist() == [True, False]


@pytest.mark.parametrize("name", ["normal", "poisson"])
def test_levels_that_are_fitted_exactly_have_no_sandwich(name):
    table = pd.DataFrame({"site": list("abc") * 6, "y": np.ravel([[3, b, 2] for b in (1, 4, 2, 7, 0, 5)])})
    report = gr.fit(table, "y", distribution=name, validation="none").report()
    assert report[ORIGINAL]["Std Error"].notna().tolist() == [False, False, True]
    assert "fitted exactly" in " ".join(report.notes)

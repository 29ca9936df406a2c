import numpy as np
import pytest

import genreg_core as gr
from tests.convex.tables import mixed_table, polynomial_table, wide_table

ESTIMATES = "Parameter Estimates for Original Predictors"
EFFECTS = ["site", "shift", "x", "z"]
# R's quantreg 6.1: summary(rq(y ~ x + z, tau), se = "ker")
QUANTREG = {
    0.3: ([-1.584443579, 0.7042492046, 0.007648849004], [0.6300651274, 0.1034467399, 0.01230601361]),
    0.9: ([1.387665141, 0.5486446631, -0.003001014165], [0.7567117356, 0.1465771892, 0.01394982264]),
}
PENALTIES = [
    {"method": "lasso"},
    {"method": "lasso", "adaptive": True, "force": ["z"]},
    {"method": "elastic_net", "elastic_net_alpha": 0.5},
    {"method": "ridge"},
]


def quantile_fit(table, **keywords):
    return gr.fit(table, "y", **{"distribution": "quantile", "grid_points": 12, **keywords})


@pytest.mark.parametrize("quantile", QUANTREG)
def test_estimates_and_kernel_errors_are_quantregs(quantile):
    found = quantile_fit(mixed_table(), effects=["x", "z"], method="ml", quantile=quantile).report()[ESTIMATES]
    assert found["Estimate"].to_numpy() == pytest.approx(QUANTREG[quantile][0], rel=1e-8)
    assert found["Std Error"].to_numpy() == pytest.approx(QUANTREG[quantile][1], rel=1e-8)


def test_errors_do_not_shrink_to_rounding_when_most_rows_are_fitted_exactly():
    table = mixed_table()
    table["y"] = 0.1 * table.x + 0.3 + table.y * (table.index % 5 == 0)
    errors = quantile_fit(table, effects=["x", "z"], method="ml").report()[ESTIMATES]["Std Error"]
    assert errors["x"] > 1e-3


@pytest.mark.parametrize("keywords", PENALTIES, ids=str)
def test_units_change_nothing(keywords):
    table = mixed_table().assign(y=lambda table: table.y.round(1))
    rescaled = table.assign(y=1e6 * table.y + 3e7, x=table.x * 1e-7, z=table.z + 1e5)
    one, other = (quantile_fit(each, effects=EFFECTS, quantile=0.25, **keywords) for each in (table, rescaled))
    assert other.best == one.best
    assert other.path["Nonzero Terms"].tolist() == one.path["Nonzero Terms"].tolist()
    assert other.path["Magnitude"].to_numpy() / 1e6 == pytest.approx(one.path["Magnitude"].to_numpy(), rel=1e-6)


@pytest.mark.parametrize("keywords", [*PENALTIES, {"method": "ml"}], ids=str)
def test_freq_equals_repeated_rows(keywords):
    table = mixed_table(60).assign(copies=np.arange(60) % 3 + 1, y=lambda table: table.y.round())
    keywords = {"effects": EFFECTS, "validation": "none", **keywords}
    counted = quantile_fit(table, freq="copies", **keywords)
    expanded = quantile_fit(table.loc[table.index.repeat(table.copies)], **keywords)
    assert counted.coefficients.to_numpy() == pytest.approx(expanded.coefficients.to_numpy(), abs=1e-7)
    errors = [fit.report()[ESTIMATES]["Std Error"].to_numpy() for fit in (counted, expanded)]
    assert errors[0] == pytest.approx(errors[1], rel=1e-6, nan_ok=True)


@pytest.mark.parametrize("keywords", [{}, {"adaptive": True}, {"method": "elastic_net"}], ids=str)
def test_wide_data_yield_a_useful_model(keywords):
    fit, fresh = quantile_fit(wide_table(), grid_points=25, **keywords), wide_table(300, seed=1)
    assert len(fit.path) == 25
    assert (fit.coefficients.loc[fit.best, ["x0", "x1", "x2"]].abs() > 1).all()
    assert (fresh.y - fit.predict(fresh)["Predicted"]).var() < 0.3 * fresh.y.var()


def test_wide_ridge_is_the_limit_of_the_elastic_net():
    keywords = {"lambdas": [30, 3, 0.3], "validation": "none", "force": ["x4"]}
    ridge = quantile_fit(wide_table(20, 40), method="ridge", **keywords)
    nearly = quantile_fit(wide_table(20, 40), method="elastic_net", elastic_net_alpha=1e-9, **keywords)
    assert ridge.coefficients.to_numpy() == pytest.approx(nearly.coefficients.to_numpy(), abs=1e-6)


def test_a_median_that_no_term_can_move_gives_the_null_model():
    table = mixed_table().assign(y=lambda table: table.y * (table.index % 10 == 0))
    assert not quantile_fit(table, effects=EFFECTS).coefficients.to_numpy().any()


def test_nearly_dependent_terms_are_followed_to_tiny_penalties():
    fit = quantile_fit(polynomial_table(), grid_points=40, grid_scale="log", min_penalty_fraction=1e-9)
    assert len(fit.path) == 40
    assert fit.path["Criterion"].iloc[-1] < 0.05

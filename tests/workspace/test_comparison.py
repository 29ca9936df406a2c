import numpy as np
import pandas as pd
import pytest

import genreg_core as gr
from genreg_core.report.comparison import compare_fits, numbered

generator = np.random.default_rng(6)
TABLE = pd.DataFrame({"x": generator.normal(size=120), "z": generator.normal(size=120), "w": generator.random(120) + 1})
TABLE["y"] = 1 + generator.poisson(np.exp(1.5 + TABLE["x"] / 2))
TABLE["high"] = np.where(TABLE["y"] > 5, "yes", "no")
TABLE["gappy"] = TABLE["z"].mask(TABLE.index < 3)


def fit(**keywords):
    return gr.fit(TABLE, **{"response": "y", "effects": ["x", "z"], "method": "ml", **keywords})


def test_the_statistics_are_the_reports_at_the_given_solution():
    lasso = fit(method="lasso", validation="holdback")
    row = compare_fits({"Mine": lasso}, {"Mine": 40}).loc["Mine"]
    detail = lasso.report(40)["Model Fit Detail"]
    assert (row["AICc"], row["BIC"]) == tuple(detail.loc[["AICc", "BIC"], "Training"])
    assert row["Validation RSquare"] == detail.loc["Generalized RSquare", "Validation"]
    assert row["Nonzero Terms"] == lasso.path.loc[40, "Nonzero Terms"]


def test_ranks_order_the_fits_and_equal_models_tie():
    compared = compare_fits([fit(effects=["z"]), fit(), fit(effects=["z", "x"])])
    assert compared["AICc Rank"].tolist() == compared["Training RSquare Rank"].tolist() == [3, 1, 1]
    assert compared.index[2] == "Normal Maximum Likelihood (3)"


@pytest.mark.parametrize(
    ("first", "second", "likelihoods", "r_squares"),
    [
        ({}, {"method": "lasso", "validation": "kfold"}, True, True),
        ({"transform": {"y": "log"}}, {"transform": {"y": "log"}, "effects": ["x"]}, True, True),
        ({"response": "high"}, {"response": "high", "event": "no", "link": "probit"}, True, True),
        ({}, {"distribution": "lognormal"}, True, False),
        ({"distribution": "poisson"}, {"distribution": "negative_binomial"}, True, False),
        ({"distribution": "poisson"}, {"distribution": "poisson", "exposure": "w"}, True, False),
        ({}, {"distribution": "poisson"}, False, False),
        ({}, {"distribution": "cox"}, False, False),
        ({}, {"distribution": "quantile"}, False, False),
        ({}, {"transform": {"y": "log"}}, False, False),
        ({}, {"response": "w"}, False, False),
        ({}, {"effects": ["x", "gappy"]}, False, False),
        ({}, {"weight": "w"}, False, False),
        ({"exclude_rows": [1]}, {"exclude_rows": [2]}, False, False),
        ({"validation": "holdback"}, {"validation": "holdback", "seed": 1}, False, False),
        ({}, {"censor": "high", "censor_code": "yes"}, False, False),
    ],
)
def test_only_what_is_comparable_is_ranked(first, second, likelihoods, r_squares):
    compared = compare_fits([fit(**first), fit(**second)])
    assert (compared["Group"].nunique() == 1) == likelihoods
    assert compared[["AICc Rank", "BIC Rank"]].notna().to_numpy().tolist() == [[likelihoods] * 2] * 2
    assert compared["Training RSquare Rank"].notna().tolist() == [r_squares] * 2


def test_an_unknown_name_is_refused():
    with pytest.raises(gr.InputError, match="No fit is named 'Other'"):
        compare_fits({"Mine": fit()}, {"Other": 0})


def test_numbering_never_repeats_a_name():
    assert numbered(["A", "A (2)", "A", "A"]) == ["A", "A (2)", "A (3)", "A (4)"]

"""Stored results of R 4.4 (glmnet 5.0 at a tight threshold, glm, and survival's coxph) on the diabetes example."""

import pytest

import genreg_core as gr

EFFECTS = ["Age", "BMI", "BP", "HDL", "LTG"]
CASES = {
    "elastic net": (
        {"method": "elastic_net", "elastic_net_alpha": 0.5, "lambdas": [5]},
        [-236.651371, 0, 5.61678624, 0.823810736, -0.60919763, 41.581636],
    ),
    "no intercept": ({"intercept": False, "lambdas": [5]}, [0, 4.36647547, 0.40265378, -1.48237969, 15.9413938]),
    "weights": (
        {"weight": "Glucose", "lambdas": [5]},
        [-235.093952, 0, 5.70828981, 0.727227845, -0.476194214, 41.3779365],
    ),
    "binomial": (
        {"response": "High", "method": "elastic_net", "elastic_net_alpha": 0.7, "lambdas": [0.03]},
        [-9.76833007, 0, 0.128473669, 0.0223629863, -0.0205156903, 1.14159605],
    ),
    "poisson": (
        {"distribution": "poisson", "exposure": "Glucose", "lambdas": [5]},
        [-1.3744011, 0, 0.0299246979, 0.00308078183, -0.0028787991, 0.194477109],
    ),
    "probit": (
        {"response": "High", "method": "ml", "link": "probit"},
        [-7.07797892, -0.00304549296, 0.0934911581, 0.0193905194, -0.0166745315, 0.812290788],
    ),
    "cloglog": (
        {"response": "High", "method": "ml", "link": "cloglog"},
        [-8.68272318, 0.00124929371, 0.104425985, 0.0246088193, -0.0186791459, 0.862782841],
    ),
}


def estimates(**keywords):
    table = gr.load_example("diabetes")
    fit = gr.fit(table.assign(High=table["Y"] > 140), **{"response": "Y", "effects": EFFECTS} | keywords)
    return fit.report()["Parameter Estimates for Original Predictors"]


@pytest.mark.parametrize("name", CASES)
def test_estimates(name):
    keywords, expected = CASES[name]
    assert estimates(**keywords)["Estimate"].tolist() == pytest.approx(expected, rel=2e-5)


def test_weighted_cox_with_ties_and_its_robust_errors():
    found = estimates(distribution="cox", method="ml", censor="Sex", censor_code=2, weight="Glucose")
    slopes = [0.00245362707, -0.0814012634, -0.0349985958, 0.0455317631, -0.839402965]
    errors = [0.00627111366, 0.0208101192, 0.00648835471, 0.00620730948, 0.174863923]
    assert found["Estimate"].tolist() == pytest.approx(slopes, rel=1e-6)
    assert found["Std Error"].tolist() == pytest.approx(errors, rel=1e-6)

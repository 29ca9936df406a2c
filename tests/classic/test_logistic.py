"""Stored numbers are Cox and Snell's for the ingots, and otherwise from R 4.5: glm, coxph, survreg and drop1."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import genreg_core as gr
from genreg_core.examples import EXAMPLES
from genreg_core.studies import likelihood_ratios
from tests.core.simulate import simulated

LIKELIHOOD_RATIOS = "Effect Likelihood Ratio Tests"
BIRTHS = {"response": "Low Weight", "effects": ["Age", "Race", "Smoker"], "method": "ml"}
VETERANS = {"response": "Days", "effects": ["Karnofsky", "Cell Type"], "censor": "Censored", "method": "ml"}


@pytest.fixture(scope="module")
def ingots():
    return gr.fit(gr.load_example("ingots"), **EXAMPLES["ingots"].spec).report()


def test_the_ingots(ingots):
    assert_allclose(ingots["Whole Model Test"]["-LogLikelihood"], [5.82, 47.67, 53.49], atol=0.005)
    assert ingots.blocks("Whole Model Test")[0].captions == ("RSquare (U): 0.1088", "Observations (or Sum Wgts): 387")
    assert ingots["Lack of Fit"]["DF"].tolist() == [16, 18, 2]
    assert ingots["Lack of Fit"].loc["Lack of Fit", "Prob > ChiSquare"] == pytest.approx(0.617, abs=0.0005)
    assert ingots["Iteration History"]["-LogLikelihood"].iloc[-1] == pytest.approx(47.67, abs=0.005)


def test_events_with_trials_give_the_tables_of_single_trials(ingots):
    table = gr.load_example("ingots").assign(Events=lambda t: t["Count"] * (t["Status"] != "Ready"))
    grouped = table.groupby(["Heat", "Soak"], as_index=False)[["Events", "Count"]].sum()
    report = gr.fit(grouped, "Events", trials="Count", method="ml").report()
    for title in ("Whole Model Test", "Fit Details", "Lack of Fit", LIKELIHOOD_RATIOS):
        pd.testing.assert_frame_equal(report[title], ingots[title], rtol=1e-7)
    assert report["Iteration History"].iloc[-1, 0] == pytest.approx(ingots["Iteration History"].iloc[-1, 0])


@pytest.mark.parametrize("distribution", ["binomial", "multinomial", "ordinal"])
def test_fit_details_follow_from_the_predictions_on_each_set(distribution):
    table, keywords = simulated(distribution, n_terms=2)
    table["set"] = np.arange(len(table)) % 3
    fit = gr.fit(table, **keywords, method="ml", validation_column="set")
    scores = fit.predict(table)
    observed = np.array([scores.loc[row, f"Prob[{level}]"] for row, level in table["y"].items()])
    wrong = scores.get("Most Likely", scores["Predicted"]) != table["y"].astype(str)
    for code, name in enumerate(["Training", "Validation", "Test"]):
        rows = table["set"] == code
        p, shares = observed[rows], table["y"][rows].value_counts(normalize=True)
        loss, null = -np.log(p).mean(), -shares @ np.log(shares)
        generalized = (1 - np.exp(2 * (loss - null))) / (1 - np.exp(-2 * null))
        expected = [
            1 - loss / null,
            generalized,
            loss,
            np.sqrt(((1 - p) ** 2).mean()),
            1 - p.mean(),
            wrong[rows].mean(),
        ]
        assert_allclose(fit.report()["Fit Details"][name], expected, rtol=1e-7)


@pytest.mark.parametrize(("distribution", "df"), [("multinomial", [4, 8, 4]), ("ordinal", [10, 12, 2])])
def test_lack_of_fit_compares_with_the_table_of_counts(distribution, df):
    table, keywords = simulated(distribution, n_rows=400, n_terms=1, slopes=(0.8,))
    table["x0"] = table["x0"].round().clip(-2, 2)
    fit = gr.fit(table, **keywords | {"effects": ["x0", ["x0", "x0"]]}, method="ml")
    counts = pd.crosstab(table["x0"], table["y"])
    expected = fit.predict(counts.index.to_frame()).filter(like="Prob").mul(counts.sum(axis=1), axis=0).to_numpy()
    deviance = 2 * np.sum(counts.to_numpy() * np.log(np.maximum(counts.to_numpy(), 1e-300) / expected))
    assert fit.report()["Lack of Fit"]["DF"].tolist() == df
    assert fit.report()["Lack of Fit"].loc["Lack of Fit", "ChiSquare"] == pytest.approx(deviance)


def test_without_an_intercept_the_reduced_model_has_none():
    fit = gr.fit(gr.load_example("births"), **BIRTHS | {"effects": ["Age", "Mother Weight"]}, intercept=False)
    assert_allclose(fit.report()["Whole Model Test"]["-LogLikelihood"].iloc[1:], [115.184767049, 131.004817126])


@pytest.mark.parametrize(
    ("example", "keywords", "expected"),
    [
        ("births", BIRTHS, [1.1125131472, 8.41409420745, 9.26530842553]),
        ("veterans", VETERANS | {"distribution": "cox"}, [34.523028987, 17.3404699115]),
        ("veterans", VETERANS | {"distribution": "cox", "effects": ["Karnofsky"]}, [42.0312044292]),
        ("veterans", VETERANS | {"distribution": "weibull"}, [35.2851069789, 19.0423592968]),
        (
            "insurance",
            EXAMPLES["insurance"].spec | {"effects": ["District", "Age"], "method": "ml"},
            [15.3083908764, 83.442914242],
        ),
        ("cars", EXAMPLES["cars"].spec, [-50 * np.log(1 - 0.651079380758)]),
    ],
)
def test_likelihood_ratios_agree_with_drop1(example, keywords, expected):
    report = gr.fit(gr.load_example(example), **keywords).report()
    assert_allclose(report[LIKELIHOOD_RATIOS]["L-R ChiSquare"], expected, rtol=1e-7)


def test_the_study_reports_progress_and_is_saved(tmp_path):
    fit, fractions = gr.fit(gr.load_example("births"), **BIRTHS), []
    fit.run_study("likelihood_ratios", lambda fraction, stage: fractions.append(fraction))
    fit.save(tmp_path / "fit")
    assert_allclose(fractions, [0, 1 / 3, 2 / 3])
    assert_allclose(gr.load_fit(tmp_path / "fit").studies["likelihood_ratios"]["chi_squares"][0, 0], 1.1125131472)


def test_small_steps_are_all_tested_and_large_ones_only_at_the_best(monkeypatch):
    table, keywords = simulated("binomial", n_terms=3)
    small = gr.fit(table, **keywords, method="forward")
    whole = gr.fit(table, **keywords, method="ml").report()[LIKELIHOOD_RATIOS]
    pd.testing.assert_frame_equal(small.report(3)[LIKELIHOOD_RATIOS], whole, rtol=1e-6)
    at_the_best = small.report()[LIKELIHOOD_RATIOS]
    assert not small.studies
    monkeypatch.setattr(likelihood_ratios, "QUICK_WORK", 1)
    large = gr.fit(table, **keywords, method="forward")
    pd.testing.assert_frame_equal(large.report()[LIKELIHOOD_RATIOS], at_the_best)
    assert large.report(1).blocks(LIKELIHOOD_RATIOS)[0].actions[0][1] == large.best


@pytest.mark.parametrize("keywords", [{"method": "lasso"}, {"firth": True}])
def test_estimates_away_from_the_maximum_get_no_likelihood_tests(keywords):
    titles = set(gr.fit(gr.load_example("births"), **BIRTHS | keywords).report())
    assert not titles & {"Whole Model Test", "Lack of Fit", LIKELIHOOD_RATIOS}

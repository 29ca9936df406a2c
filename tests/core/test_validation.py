"""Splits, curves and zones."""

import numpy as np
import pandas as pd
import pytest

import genreg_core as gr
from tests.core.simulate import censored, simulated


def refitted_predictions(table, keywords, folds, lambdas):
    """Rows x solutions, by fitting every fold as a table of its own."""
    predictions = np.empty((len(table), len(lambdas)))
    for fold in np.unique(folds):
        alone = gr.fit(table[folds != fold], **keywords, lambdas=lambdas, validation="none")
        for solution in range(len(lambdas)):
            predictions[folds == fold, solution] = alone.predict(table[folds == fold], solution)["Predicted"]
    return predictions


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"adaptive": True},
        {"intercept": False, "force": ["x3"]},
        {"method": "elastic_net", "elastic_net_alpha": 0.4},
    ],
)
@pytest.mark.parametrize("validation", ["loo", "kfold"])
def test_the_normal_curve_is_that_of_separate_refits(validation, options):
    table, keywords = simulated("normal", 24, 4)
    table["x2"] = 1.0 * (table.index == 5)  # constant in one fold
    table.loc[7, "x1"] = 1e7  # nearly all of the spread in one row
    lambdas = [0.5, 0.1, 0.02]
    fit = gr.fit(table, **keywords, **options, lambdas=lambdas, validation=validation)
    squares = (refitted_predictions(table, keywords | options, fit.data.folds, lambdas) - table[["y"]].to_numpy()) ** 2
    errors = pd.DataFrame(squares).groupby(fit.data.folds).mean()
    variance = errors.mean().min()
    values = np.log(2 * np.pi * variance) / 2 + errors / (2 * variance)
    assert fit.path["Criterion"].to_numpy() == pytest.approx(values.mean().to_numpy(), rel=1e-6)
    assert fit.selection.zone_widths[0] == pytest.approx(values[fit.best].sem(), rel=1e-6)


@pytest.mark.parametrize("name", ["normal", "poisson", "gamma", "cox"])
def test_leave_one_out_leaves_out_one_copy(name):
    table, keywords = simulated(name, 14, 2)
    table, keywords = table.assign(n=1 + np.arange(14) % 3), keywords | {"validation": "loo", "grid_points": 4}
    counted, repeated = (
        gr.fit(table, **keywords, freq="n"),
        gr.fit(table.loc[table.index.repeat(table["n"])], **keywords),
    )
    pd.testing.assert_frame_equal(counted.path, repeated.path, rtol=1e-5)


def test_cox_folds_use_the_cross_validated_partial_likelihood():
    table, keywords = censored(*simulated("cox", 80, 2))
    fit = gr.fit(table, **keywords, lambdas=[0.05], validation="kfold")

    def loss(rows, slopes):
        eta, y = rows[["x0", "x1"]].to_numpy() @ slopes, rows["y"].to_numpy()
        return -sum(eta[i] - np.log(np.exp(eta[y >= y[i]]).sum()) for i in np.flatnonzero(rows["censored"] == 0))

    values = []
    for fold in range(5):
        training = table[fit.data.folds != fold]
        slopes = gr.fit(training, **keywords, lambdas=[0.05]).coefficients.to_numpy()[0]
        values.append((loss(table, slopes) - loss(training, slopes)) / (len(table) - len(training)))
    assert fit.path["Criterion"][0] == pytest.approx(np.mean(values), rel=1e-5)


def test_random_splits_are_seeded_and_stratified():
    table, keywords = simulated("binomial", 100, 2)
    table["y"] = 1 * (table.index < 10)
    first, again, other = (gr.fit(table, **keywords, validation="kfold", **seed) for seed in ({}, {}, {"seed": 5}))
    assert (first.data.folds == again.data.folds).all()
    assert (first.data.folds != other.data.folds).any()
    assert np.bincount(first.data.folds[:10]).tolist() == [2] * 5
    held = gr.fit(table, **keywords, validation="holdback").data.sets
    assert (held.sum(), held[:10].sum()) == (30, 3)


def test_groups_stay_together_and_time_runs_forward():
    table, keywords = simulated("normal", 120, 2)
    table = table.assign(patient=np.arange(120) % 17, day=np.arange(120)[::-1] // 2)
    grouped = gr.fit(table, **keywords, fold_group="patient")
    assert (pd.Series(grouped.data.folds).groupby(table["patient"]).nunique() == 1).all()
    timed = gr.fit(table, **keywords, fold_time="day", lambdas=[0.01])
    for fold in range(5):
        held = table[timed.data.folds == fold]
        earlier = gr.fit(table[table["day"] < held["day"].min()], **keywords, lambdas=[0.01])
        kept = timed.selection.fold_fits.predictors(timed.data, slice(1))[0, 0, held.index]
        assert kept == pytest.approx(earlier.predict(held)["Predicted"].to_numpy())


@pytest.mark.parametrize(
    ("values", "sizes"),
    [
        (["Test", "training", "Training", "validation"], {"Training": 60, "Validation": 30, "Test": 30}),
        ([2, 0, 0, 1], {"Training": 60, "Validation": 30, "Test": 30}),
        (["holdout", "train", "train", "train"], {"Training": 90, "Validation": 30}),
    ],
)
def test_a_validation_column_names_its_sets(values, sizes):
    table, keywords = simulated("normal", 120, 2)
    fit = gr.fit(table.assign(split=values * 30), **keywords, validation_column="split")
    assert fit.report()["Model Fit Detail"].loc["Number of rows"].to_dict() == sizes


def test_held_out_rows_never_shape_the_model():
    table, keywords = simulated("normal", 120, 3)
    table, keywords = table.assign(split=np.arange(120) % 3), keywords | {"effects": ["x0", "x1", ["x0", "x2"]]}
    keywords |= {"validation_column": "split", "adaptive": True, "splines": {"x1": 3}}
    spoiled = table.copy()
    spoiled.loc[table["split"] == 2, ["x0", "x1", "y"]] *= 50
    pd.testing.assert_frame_equal(gr.fit(table, **keywords).path, gr.fit(spoiled, **keywords).path)


def test_the_first_solution_can_be_either_end_of_a_zone():
    table, keywords = simulated("normal")
    path = gr.fit(table, **keywords).path
    assert gr.fit(table, **keywords, initial_solution="smallest_green").initial == (path["Zone"] == "green").idxmax()
    assert gr.fit(table, **keywords, initial_solution="largest_yellow").initial == path.index[path["Zone"] != ""][-1]


def test_early_stopping_is_the_start_of_the_whole_path():
    table, keywords = simulated("poisson", 100, 30)
    whole, stopped = gr.fit(table, **keywords).path, gr.fit(table, **keywords, early_stopping=True)
    assert len(stopped.path) == stopped.best + 11 < 150
    assert stopped.path["Criterion"].to_numpy() == pytest.approx(whole["Criterion"][: len(stopped.path)].to_numpy())


@pytest.mark.parametrize(("name", "validation"), [("normal", "bic"), ("normal", "aic"), ("zi_gamma", "aicc")])
def test_saturation_never_wins_a_criterion(name, validation):
    table, keywords = simulated(name, 40, 200, (1.5, -1.5))
    fit = gr.fit(table, **keywords, validation=validation, grid_points=40)
    assert fit.path["Nonzero Terms"][fit.best] <= 20
    assert "saturation" in " ".join(fit.report().notes)


@pytest.mark.parametrize("name", ["binomial", "poisson", "ordinal"])
def test_a_fold_without_events_is_refused_by_name(name):
    table, keywords = simulated(name, 40, 2)
    table = table.assign(site=np.arange(40) % 4, y=1 * (np.arange(40) % 8 == 0))
    with pytest.raises(gr.InputError, match=r"0 of 'site'.*'y'"):
        gr.fit(table, **keywords, validation_column="site")


@pytest.mark.parametrize("name", ["normal", "gamma", "weibull", "t5", "quantile"])
def test_a_fold_with_a_constant_response_is_fitted_by_its_intercept(name):
    table, keywords = simulated(name, 40, 2)
    table = table.assign(site=np.arange(40) % 4, y=np.where(np.arange(40) % 4, 2.0, 3 + table["x0"].abs()))
    assert np.isfinite(gr.fit(table, **keywords, validation_column="site", grid_points=5).path["Criterion"]).all()


def test_held_out_rows_that_are_all_but_impossible_leave_the_curve_finite():
    table, keywords = simulated("poisson", 80, 2)
    table.loc[0, "x0"] = 1e4
    assert np.isfinite(gr.fit(table, **keywords, validation="kfold", grid_points=5).path["Criterion"]).all()
    table, keywords = simulated("gamma", 80, 2)
    table = table.assign(y=table["y"] * (table.index > 0), split=1 * (table.index < 20))
    assert gr.fit(table, **keywords | {"distribution": "zi_gamma"}, validation_column="split", grid_points=9).best > 3


@pytest.mark.parametrize("validation", ["kfold", "holdback"])
def test_a_random_split_parts_the_copies_of_a_counted_row(validation, tmp_path):
    counted = pd.DataFrame(
        {"x": np.repeat(range(5), 2), "y": [0, 1] * 5, "n": [90, 10, 75, 25, 50, 50, 25, 75, 10, 90]}
    )
    keywords = {"effects": ["x"], "validation": validation, "grid_points": 12}
    fit = gr.fit(counted, "y", freq="n", **keywords)
    repeated = gr.fit(counted.loc[counted.index.repeat(counted["n"])], "y", **keywords)
    pd.testing.assert_frame_equal(fit.path, repeated.path, rtol=1e-5)
    fit.save(tmp_path / "fit")
    detail = gr.load_fit(tmp_path / "fit").report()["Model Fit Detail"]
    pd.testing.assert_frame_equal(detail[1:], repeated.report()["Model Fit Detail"][1:], rtol=1e-5)
    assert detail.loc["Number of rows", "Training"] == 10
    assert len(fit.scored_rows()) == 10
    huge = gr.fit(counted.assign(n=counted["n"] * 10**5 + 1), "y", freq="n", **keywords)
    assert huge.report()["Model Fit Detail"].loc["Sum of Frequencies"].sum() == 5 * 10**7 + 10


def test_a_row_that_does_not_count_adds_no_set():
    table, keywords = simulated("normal", 90, 2)
    table = table.assign(split=np.r_[9, np.resize([0, 0, 1, 2], 89)], n=np.r_[0, np.ones(89)])
    assert list(gr.fit(table, **keywords, validation_column="split", freq="n").data.problems) == [
        "Training",
        "Validation",
        "Test",
    ]


def test_a_validation_set_without_events_is_refused():
    table, keywords = simulated("cox", 60, 2)
    table = table.assign(split=1 * (table.index < 15))
    with pytest.raises(gr.InputError, match="scores the same"):
        gr.fit(table.assign(gone=table["split"]), **keywords, censor="gone", validation_column="split")


def test_a_model_that_separates_by_chance_does_not_win_aicc():
    table, keywords = simulated("binomial", 200, 50, (1.5, -1.5, 1.5, -1.5, 1.5), seed=0)
    fit = gr.fit(table, **keywords, grid_points=20)
    assert fit.path["Criterion"].idxmin() == 19
    assert fit.path["Nonzero Terms"][fit.best] < 35

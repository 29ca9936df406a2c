import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import genreg_core as gr
from genreg_core.render.queries import answer
from tests.explore.simulated import fit_of, series, table_of


@pytest.fixture(scope="module")
def split():
    """Rounded predictors give many ties."""
    table, keywords = table_of("binomial")
    random = np.random.default_rng(2)
    table = table.assign(x=table["x"].round(), z=table["z"].round(), w=random.uniform(0.2, 3, len(table)))
    table = table.assign(f=random.integers(1, 4, len(table)), part=["Training", "Validation", "Test"] * 200)
    return table, gr.fit(table, **keywords, weight="w", freq="f", validation_column="part", grid_points=6)


@pytest.mark.parametrize("solution", [0, 2, 5])
@pytest.mark.parametrize("name", ["Training", "Validation", "Test"])
def test_measures_match_scikit_learn_with_ties_and_weights(split, solution, name):
    table, fit = split
    report, rows = fit.report(solution), table[table["part"] == name]
    seen, chance = rows["y"] == "yes", fit.predict(rows, solution)["Predicted"].round(13)
    mass = {"sample_weight": rows["w"] * rows["f"]}
    for title, row, reference in [
        ("AUC", "AUC", metrics.roc_auc_score),
        ("Average Precision", "Average Precision", metrics.average_precision_score),
        ("Probability Errors", "Brier Score", metrics.brier_score_loss),
        ("Probability Errors", "Mean -Log p", metrics.log_loss),
    ]:
        assert report[title].loc[row, name] == pytest.approx(reference(seen, chance, **mass), abs=1e-12)
    curve = series(report, "ROC Curve", name)
    expected = metrics.roc_curve(seen, chance, drop_intermediate=False, **mass)[:2]
    np.testing.assert_allclose([curve.x, curve.y], expected, atol=1e-12)
    cells = report["Confusion Matrix"].loc[[f"no ({name})", f"yes ({name})"]] * fit.data.weight_unit
    np.testing.assert_allclose(cells, metrics.confusion_matrix(seen, chance > 0.5, **mass), atol=1e-9)


def test_each_level_is_ranked_against_the_rest():
    fit = fit_of("multinomial")
    report, scores, seen = fit.report(), fit.predict(fit.table), fit.table["y"]
    for level in fit.data.levels:
        expected = metrics.roc_auc_score(seen == level, scores[f"Prob[{level}]"])
        assert report["AUC"].loc[level, "Training"] == pytest.approx(expected, abs=1e-12)
    np.testing.assert_array_equal(report["Confusion Matrix"], metrics.confusion_matrix(seen, scores["Predicted"]))


def test_trials_count_as_that_many_rows():
    groups = pd.DataFrame({"dose": [1.0, 2, 3, 4], "dead": [2, 9, 7, 18], "n": [20, 30, 15, 20]})
    rows = groups.loc[groups.index.repeat(groups["n"])]
    rows = rows.assign(dead=rows.groupby("dose").cumcount() < rows["dead"])
    grouped = gr.fit(groups, "dead", effects=["dose"], trials="n", method="ml").report()
    expanded = gr.fit(rows, "dead", effects=["dose"], method="ml").report()
    for title in ("AUC", "Average Precision", "Lift", "Probability Errors", "Confusion Matrix", "Classification Rates"):
        np.testing.assert_allclose(grouped[title], expanded[title], rtol=1e-7)
    calibrated = series(grouped, "Calibration", "Training")
    np.testing.assert_allclose(calibrated.y, (groups["dead"] / groups["n"])[::-1])


def test_held_out_predictions_are_those_of_fits_without_the_fold():
    table, keywords = table_of("binomial")
    table["fold"], keywords["lambdas"] = np.arange(len(table)) % 4, [0.05, 0.01]
    report = gr.fit(table, **keywords, validation_column="fold").report(1)
    chances = [
        gr.fit(table[table["fold"] != fold], **keywords).predict(rows, 1)["Predicted"]
        for fold, rows in table.groupby("fold")
    ]
    expected = metrics.log_loss(table["y"] == "yes", pd.concat(chances).sort_index())
    assert report["Probability Errors"].loc["Mean -Log p", "Held Out"] == pytest.approx(expected, rel=1e-6)


def test_lift_and_calibration_are_read_from_the_sorted_rows():
    fit = fit_of("binomial")
    rows = fit.predict(fit.table).assign(seen=fit.table["y"] == "yes").sort_values("Predicted", ascending=False)
    lift = rows["seen"][:60].mean() / rows["seen"].mean()
    assert fit.report()["Lift"].loc["Lift in Top 10%", "Training"] == pytest.approx(lift)
    points = series(fit.report(), "Calibration", "Training")
    tenths = rows.groupby(np.arange(600) // 60)[["Predicted", "seen"]].mean()
    np.testing.assert_allclose([points.x, points.y], tenths.T)


def test_suggested_thresholds_are_the_best_on_validation_rows(split):
    table, fit = split
    rows = table[table["part"] == "Validation"]
    seen, chance, mass = rows["y"] == "yes", fit.predict(rows)["Predicted"].round(13), rows["w"] * rows["f"]
    guide = answer(fit.report().solution, "threshold", {"threshold": 0.5, "guide": True}, rows=True)["guide"]
    assert guide["set"] == "Validation"
    precision, recall, _ = metrics.precision_recall_curve(seen, chance, sample_weight=mass)
    best = np.max(2 * precision * recall / np.maximum(precision + recall, 1e-300))
    assert metrics.f1_score(seen, chance > guide["best"]["f1"], sample_weight=mass) == pytest.approx(best)


def test_a_set_of_one_kind_has_no_curve_and_says_so():
    table, keywords = table_of("binomial")
    table["part"] = np.where((table["y"] == "no") & (table.index > 550), "Test", "Training")
    report = gr.fit(table, **keywords, validation_column="part", validation="none", method="ml").report()
    assert np.isnan(report["AUC"].loc["AUC", "Test"])
    for title in ("ROC Curve", "Precision-Recall Curve", "Lift Curve"):
        assert any("Test has no curve" in caption for caption in report.blocks(title)[0].captions)

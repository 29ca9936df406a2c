import numpy as np
import pandas as pd

import genreg_core as gr
from genreg_core.examples import EXAMPLES
from genreg_core.report.more_tables import MOST_CORRELATED
from tests.core.simulate import simulated


def test_entries_and_exits_follow_the_coefficients():
    fit = gr.fit(gr.load_example("diabetes"), **EXAMPLES["diabetes"].spec)
    found, inside = fit.report()["Term Entry and Exit"], fit.coefficients.iloc[:, 1:] != 0
    assert found["First In"].is_monotonic_increasing
    assert found["First In"].to_dict() == inside.idxmax().to_dict()
    assert found["Entries"].drop("HDL").eq(1).all()
    assert found.loc["HDL", "Entries"] == 2
    left = int(found.loc["HDL", "First Out"])
    assert inside["HDL"][[left - 1, left]].tolist() == [True, False]


def test_the_correlations_are_bounded_and_keep_the_clearest_estimates():
    table, keywords = simulated("normal", n_terms=60, slopes=[0] * 59 + [3])
    found = gr.fit(table, **keywords, method="ml").report()["Correlation of Estimates"]
    design = table.drop(columns="y").assign(Intercept=1.0)
    covariance = pd.DataFrame(np.linalg.inv(design.T @ design), design.columns, design.columns)
    kept = covariance.loc[found.index, found.index].to_numpy()
    assert found.shape == (MOST_CORRELATED, MOST_CORRELATED)
    assert "x59" in found.index
    np.testing.assert_allclose(found, kept / np.sqrt(np.outer(kept.diagonal(), kept.diagonal())), atol=1e-10)


def test_the_prediction_expression_spells_out_levels_and_the_link():
    table = pd.DataFrame({"g": ["a", "a", "b", "b"], "y": [1, 0, 0, 1], "n": [2, 1, 1, 1]})
    fit = gr.fit(table, "y", effects=["g"], freq="n", method="ml", intercept=False)
    assert fit.report().blocks("Prediction Expression")[0].paragraphs[0].split("\n") == [
        "Linear = Match(g; a: 0.6931471806, b: 0)",
        "Predicted = 1 / (1 + Exp(-Linear))",
        "Prob[0] = 1 - Predicted",
        "Prob[1] = Predicted",
    ]

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

import genreg_core as gr
from genreg_core.estimators import GenRegClassifier, GenRegRegressor

BIRTHS = gr.load_example("births")
PREDICTORS = ["Age", "Mother Weight", "Race", "Smoker"]


@pytest.mark.parametrize("estimator", [GenRegRegressor(), GenRegClassifier()], ids=type)
def test_every_check_of_scikit_learn_passes(estimator, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # without it, one check is skipped
    assert {result["status"] for result in check_estimator(estimator)} == {"passed"}
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


def test_a_pipeline_on_a_data_frame_with_text():
    scaling = make_column_transformer(
        (StandardScaler(), ["Age", "Mother Weight"]), remainder="passthrough", verbose_feature_names_out=False
    )
    pipeline = make_pipeline(scaling.set_output(transform="pandas"), GenRegClassifier(options={"grid_points": 10}))
    search = GridSearchCV(pipeline, {"genregclassifier__method": ["lasso", "ridge"]}, cv=2, scoring="neg_log_loss")
    search.fit(BIRTHS[PREDICTORS], BIRTHS["Low Weight"])
    direct = gr.fit(BIRTHS, "Low Weight", effects=PREDICTORS, method=search.best_estimator_[-1].method, grid_points=10)
    restored = pickle.loads(pickle.dumps(search))
    np.testing.assert_allclose(
        restored.predict_proba(BIRTHS[PREDICTORS])[:, 1], direct.predict(BIRTHS)["Predicted"], 1e-5
    )
    assert set(restored.predict(BIRTHS[PREDICTORS])) == {"No", "Yes"}


def test_weighted_least_squares_agrees_with_linear_regression():
    rows, weights = BIRTHS[["Age", "Doctor Visits"]], np.linspace(0.5, 2, len(BIRTHS))
    ours, theirs = (
        m.fit(rows, BIRTHS["Mother Weight"], weights) for m in (GenRegRegressor(method="ml"), LinearRegression())
    )
    np.testing.assert_allclose([ours.intercept_, *ours.coef_], [theirs.intercept_, *theirs.coef_])
    assert list(rows) == ["Age", "Doctor Visits"]


def test_ordered_classes_keep_their_order():
    order = ["low", "middle", "high"]
    y = pd.qcut(BIRTHS["Mother Weight"], 3, order)
    classifier = GenRegClassifier(distribution="ordinal", method="ml").fit(BIRTHS[["Age"]], y)
    expected = gr.fit(BIRTHS.assign(y=y), "y", effects=["Age"], method="ml").predict(BIRTHS)
    np.testing.assert_allclose(
        classifier.predict_proba(BIRTHS[["Age"]]), expected[[f"Prob[{level}]" for level in classifier.classes_]]
    )


def test_an_unseen_level_is_refused_by_row():
    regressor = GenRegRegressor(method="ml").fit(BIRTHS[["Race"]], BIRTHS["Age"])
    with pytest.raises(gr.InputError, match="row 2: 'Race' has a level"):
        regressor.predict(pd.DataFrame({"Race": ["White", "new"]}))

"""The sections that check a solution against its rows."""

from functools import partial

from genreg_core.report.checks import classification, confusion, residual_plots, survival_plots
from genreg_core.report.checks.classification import is_categorical
from genreg_core.report.checks.residual_plots import has_actual, has_residuals
from genreg_core.report.section import Section

_of_rows = partial(Section, group="Diagnostics", shows_rows=True)

SECTIONS: tuple[Section, ...] = (
    _of_rows(
        "ROC Curve",
        classification.roc,
        is_categorical,
        other_tables=("AUC",),
        without_rows=partial(classification.roc, exact=False),
    ),
    _of_rows(
        "Precision-Recall Curve",
        classification.precision_recall,
        is_categorical,
        other_tables=("Average Precision",),
        without_rows=partial(classification.precision_recall, exact=False),
    ),
    _of_rows(
        "Lift Curve",
        classification.lift,
        is_categorical,
        other_tables=("Lift",),
        without_rows=partial(classification.lift, exact=False),
    ),
    _of_rows(
        "Calibration",
        classification.calibration,
        is_categorical,
        other_tables=("Probability Errors",),
        without_rows=partial(classification.calibration, exact=False),
    ),
    _of_rows(
        "Confusion Matrix",
        confusion.confusion_matrix,
        is_categorical,
        other_tables=("Classification Rates",),
        without_rows=partial(confusion.confusion_matrix, adjustable=False),
    ),
    _of_rows(
        "Survival Curves", survival_plots.survival_curves, survival_plots.has_survival, other_tables=("Risk Groups",)
    ),
    _of_rows(
        "Actual by Predicted", residual_plots.actual_by_predicted, has_actual, other_tables=("Prediction Errors",)
    ),
    _of_rows("Residual by Predicted", residual_plots.residual_by_predicted, has_residuals),
    _of_rows(
        "Residual by Predictor",
        residual_plots.residual_by_predictor,
        lambda fitted: has_residuals(fitted) and bool(fitted.design.columns),
    ),
    _of_rows(
        "Normal Quantile Plot", residual_plots.normal_quantile_plot, has_residuals, other_tables=("Residual Shape",)
    ),
)

"""The classic tables of a least-squares fit, on its training rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from genreg_core.fitted import Fitted
from genreg_core.formula.readable import equation, has_splines
from genreg_core.inference.replicates import can_test_lack_of_fit, patterns_of
from genreg_core.inference.solution import Solution
from genreg_core.methods.likelihood import freed
from genreg_core.report.blocks import Block, Table, Text
from genreg_core.report.estimates import SELECTION_CAPTION, TEST_KINDS
from genreg_core.report.model_summary import value_table
from genreg_core.report.section import Section

OBSERVATIONS = "Observations (or Sum Wgts)"
LACK_OF_FIT = "Lack of Fit"
NO_REPLICATES = Text(
    LACK_OF_FIT, ("This step has no test: either no rows share all its predictor values, or it fits every group.",)
)
MOST_EQUATION_TERMS = 40


@dataclass(frozen=True)
class Variation:
    df: float
    sum_of_squares: float

    @property
    def mean_square(self) -> float:
        return self.sum_of_squares / self.df if self.df > 0 else np.nan

    def __sub__(self, other: "Variation") -> "Variation":
        df = self.df - other.df
        return Variation(df, max(self.sum_of_squares - other.sum_of_squares, 0.0) if df else 0.0)


def _total(fitted: Fitted) -> Variation:
    """What the model without slopes leaves. An offset, a fixed intercept and a fixed slope are part of that model."""
    problem = freed(fitted.data.problem, fitted.spec)
    sample, target = problem.sample, problem.target
    squares = sample.mass @ (target - sample.mean(target) * problem.intercept) ** 2
    return Variation(sample.count - problem.intercept, squares)


def _error(solution: Solution) -> Variation:
    problem = solution.fitted.data.problem
    squares = solution.path.mean_squared_errors(problem)[0] * problem.sample.mass.sum()
    return Variation(problem.sample.count - _n_estimated(solution), squares)


def _n_estimated(solution: Solution) -> float:
    return solution.n_parameters - len(solution.theta)


def _baseline_captions(fitted: Fitted) -> tuple[str, ...]:
    spec = fitted.spec
    fixed = {"intercept": spec.fixed_intercept, "slope": spec.fixed_slope, "offset": spec.offset}
    held = " and ".join(part for part, value in fixed.items() if value is not None)
    captions = [f"The total is that of the response less the fixed {held}."] if held else []
    if not spec.intercept or spec.fixed_intercept is not None:
        captions.append("No intercept is estimated, so the total is not corrected for the mean.")
    return tuple(captions)


def assumptions(fitted: Fitted) -> tuple[str, ...]:
    """What a test that rests on the likelihood takes for granted."""
    captions = [SELECTION_CAPTION] * (fitted.method.kind != "single")
    if fitted.uses_sandwich:
        captions.append("Unlike the sandwich standard errors, this test assumes that the model's variances are right.")
    return tuple(captions)


def sum_of_weights(fitted: Fitted) -> float:
    return float(fitted.data.problem.sample.mass.sum() * fitted.data.weight_unit)


def summary_of_fit(solution: Solution) -> list[Block]:
    fitted, sample = solution.fitted, solution.fitted.data.problem.sample
    total, error = fitted.once(_total), _error(solution)
    values = {
        "RSquare": np.divide((total - error).sum_of_squares, total.sum_of_squares),
        "RSquare Adj": 1 - np.divide(error.mean_square, total.mean_square) if total.df > error.df else 0.0,
        "Root Mean Square Error": np.sqrt(error.mean_square),
        "Mean of Response": sample.mean(sample.y),
        OBSERVATIONS: sum_of_weights(fitted),
    }
    frame = value_table("Summary of Fit", values).frame
    table = Table("Summary of Fit", frame, {OBSERVATIONS: "count"}, captions=_baseline_captions(fitted))
    if len(solution.terms) > MOST_EQUATION_TERMS or has_splines(model := solution.model(with_covariance=False)):
        return [table]
    return [Text("Equation", (equation(model),), code=True), table]


def _f_test(titles: tuple[str, str, str], whole: Variation, error: Variation) -> pd.DataFrame:
    """Splits the whole into a tested part and the error."""
    tested = whole - error
    ratio = np.divide(tested.mean_square, error.mean_square)
    columns = {
        "DF": [tested.df, error.df, whole.df],
        "Sum of Squares": [tested.sum_of_squares, error.sum_of_squares, whole.sum_of_squares],
        "Mean Square": [tested.mean_square, error.mean_square, np.nan],
        "F Ratio": [ratio, np.nan, np.nan],
        "Prob > F": [special.fdtrc(tested.df, error.df, ratio), np.nan, np.nan],
    }
    return pd.DataFrame(columns, pd.Index(titles, name="Source", dtype=object))


def analysis_of_variance(solution: Solution) -> list[Table]:
    fitted = solution.fitted
    frame = _f_test(("Model", "Error", "C. Total"), fitted.once(_total), _error(solution))
    return [Table("Analysis of Variance", frame, TEST_KINDS, captions=_baseline_captions(fitted) + assumptions(fitted))]


def lack_of_fit(solution: Solution) -> list[Block]:
    fitted, patterns = solution.fitted, patterns_of(solution)
    problem, error = fitted.data.problem, _error(solution)
    if not _n_estimated(solution) < patterns.count < problem.sample.count:
        return [NO_REPLICATES]
    mass, centred = problem.sample.mass, problem.target - problem.sample.mean(problem.target)
    within = centred - (patterns.totals(mass * centred) / patterns.totals(mass))[patterns.codes]
    # Copies of one row agree exactly, and their rounding error must not pass for a variance.
    squares = mass @ within**2 if np.abs(within).max() > 1e-14 * np.abs(centred).max() else 0.0
    pure = Variation(problem.sample.count - patterns.count, squares)
    frame, captions = _f_test((LACK_OF_FIT, "Pure Error", "Total Error"), error, pure), assumptions(fitted)
    frame["Max RSq"] = [1 - squares / fitted.once(_total).sum_of_squares, np.nan, np.nan]
    if not squares:
        frame[["F Ratio", "Prob > F"]] = np.nan
        captions = ("The replicates have identical responses, so there is no pure error to test against.",)
    return [Table(LACK_OF_FIT, frame, TEST_KINDS, captions=captions)]


def original_scale(solution: Solution) -> list[Table]:
    data, sample = solution.fitted.data, solution.fitted.data.problem.sample
    actual = data.source.numbers(data.spec.response)[data.rows_of("Training")]
    residuals = actual - solution.model(with_covariance=False).untransformed(solution.predictors("Training")[0])
    error = Variation(_error(solution).df, float(sample.mass @ residuals**2))
    values = {
        "Sum of Squared Error": error.sum_of_squares,
        "Root Mean Square Error": np.sqrt(error.mean_square),
        "RSquare": 1 - error.sum_of_squares / (sample.mass.sum() * sample.deviation(actual) ** 2),
        "Sum of Residuals": sample.mass @ residuals,
    }
    title, lost = "Fit Measured on Original Scale", int((~np.isfinite(residuals)).sum())
    caption = f"Rows whose prediction has no value on the original scale: {lost:,}. These measures need them all."
    return [Table(title, value_table(title, values).frame, captions=(caption,) * bool(lost))]


def _is_least_squares(fitted: Fitted) -> bool:
    return fitted.is_ordinary_least_squares


def _has_replicates(fitted: Fitted) -> bool:
    single = fitted.is_ordinary_least_squares and fitted.method.kind == "single"
    return single and can_test_lack_of_fit(fitted, 1, _n_estimated(Solution(fitted)))


def _has_steps(fitted: Fitted) -> bool:
    return fitted.is_ordinary_least_squares and fitted.method.kind == "steps"


def _is_transformed(fitted: Fitted) -> bool:
    return fitted.is_ordinary_least_squares and fitted.spec.response in fitted.spec.transform


SECTIONS = (
    Section("Summary of Fit", summary_of_fit, _is_least_squares, opened=True),
    Section(LACK_OF_FIT, lack_of_fit, _has_replicates, opened=True),
    # Which rows are replicates changes from step to step.
    Section(LACK_OF_FIT, lack_of_fit, _has_steps),
    Section("Analysis of Variance", analysis_of_variance, _is_least_squares, opened=True),
    Section("Fit Measured on Original Scale", original_scale, _is_transformed, opened=True),
)

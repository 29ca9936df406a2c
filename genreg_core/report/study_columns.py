"""The columns that the estimates tables gain once a study has been run."""

import numpy as np

from genreg_core.arrays import Floats
from genreg_core.fitted import Fitted
from genreg_core.inference.solution import Solution
from genreg_core.report.blocks import NumberKind
from genreg_core.studies.sample_splitting import SAMPLE_SPLITTING, adjusted_tests
from genreg_core.studies.stability import STABILITY, stability_of

FREQUENCY, ADJUSTED = "Selection Frequency", "Adjusted p-value"
STUDY_KINDS: dict[str, NumberKind] = {FREQUENCY: "percent", ADJUSTED: "p_value"}


def selection_frequencies(solution: Solution) -> Floats:
    """For every slope; NaN for one that is forced in."""
    fitted, found = solution.fitted, solution.fitted.once(stability_of)
    frequencies = np.tile(np.where(fitted.data.forced, np.nan, 0.0), fitted.family.n_predictors)
    frequencies[found.slopes] = found.frequencies(solution.id)
    return frequencies


def _below_intercepts(fitted: Fitted, values: Floats) -> Floats:
    return np.concatenate([np.full(len(fitted.intercept_rows), np.nan), values])


def study_columns(solution: Solution) -> dict[str, Floats]:
    fitted, columns = solution.fitted, {}
    if STABILITY in fitted.studies:
        columns[FREQUENCY] = _below_intercepts(fitted, selection_frequencies(solution))
    if SAMPLE_SPLITTING in fitted.studies:
        columns[ADJUSTED] = _below_intercepts(fitted, fitted.once(adjusted_tests)[0])
    return columns

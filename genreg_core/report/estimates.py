"""The tables of estimates and of effect tests."""

import numpy as np
import pandas as pd

from genreg_core.arrays import Bools
from genreg_core.fitted import Fitted
from genreg_core.inference import wald
from genreg_core.inference.model import limit_titles
from genreg_core.inference.solution import Solution
from genreg_core.numerics.threads import computing
from genreg_core.report.blocks import NumberKind, Table
from genreg_core.report.section import Section
from genreg_core.report.study_columns import STUDY_KINDS, study_columns

ORIGINAL = "Parameter Estimates for Original Predictors"
SCALED = "Parameter Estimates for Centered and Scaled Predictors"
SELECTION_CAPTION = "These rows also chose the model, and the p-values and limits ignore that selection."
CAPTIONS = {"single": (), "ensemble": ("An ensemble has no tests; Ensemble Estimates shows its spread.",)}
TEST_KINDS: dict[str, NumberKind] = {
    **dict.fromkeys(("Prob > ChiSquare", "Prob > |t|", "Prob > F"), "p_value"),
    **dict.fromkeys(("Nparm", "DF"), "count"),
}


def _zeroed(solution: Solution) -> Bools:
    used = np.column_stack(
        [np.ones(len(solution.coefficients)), solution.path.active[0] | (solution.coefficients[:, 1:] != 0)]
    )
    zeroed = solution.fitted.by_row(solution.terms, used, 0 * solution.theta) == 0
    return zeroed


def _captions(solution: Solution) -> tuple[str, ...]:
    return CAPTIONS.get(solution.fitted.method.kind, (SELECTION_CAPTION,))


def _forced_notes(fitted: Fitted) -> np.ndarray:
    forced = np.concatenate(
        [np.zeros(len(fitted.intercept_rows), bool), np.tile(fitted.data.forced, fitted.family.n_predictors)]
    )
    notes = np.where(forced, "Forced in", "").astype(object)
    if fitted.spec.fixed_intercept is not None:
        notes[0] = "Fixed"
    if fitted.spec.fixed_slope is not None:
        notes[-1] = "Fixed"
    return notes


def _estimates_table(solution: Solution, title: str) -> Table:
    fitted, found = solution.fitted, wald.estimates(solution, scaled=title == SCALED)
    columns = {"Estimate": found.values, "Std Error": found.errors}
    if found.error_df is None:
        columns |= {"Wald ChiSquare": found.ratios**2, "Prob > ChiSquare": found.p_values}
    else:
        columns |= {"t Ratio": found.ratios, "Prob > |t|": found.p_values}
    columns |= dict(zip(limit_titles(found.significance), found.limits, strict=True))
    columns |= study_columns(solution)
    optional = _least_squares_columns(solution, found) if found.error_df is not None and title == ORIGINAL else {}
    frame = pd.DataFrame(columns | optional, index=fitted.term_index)
    frame["Note"] = pd.Series(fitted.once(_forced_notes), index=fitted.term_index, dtype=object)
    kinds = TEST_KINDS | STUDY_KINDS
    return Table(title, frame, kinds, tuple(optional), _zeroed(solution).tolist(), True, _captions(solution))


def _least_squares_columns(solution: Solution, found: wald.Estimates) -> dict[str, np.ndarray]:
    fitted, problem = solution.fitted, solution.local.part
    count, n_intercepts = problem.sample.count, len(fitted.intercept_rows)
    units = np.concatenate([np.full(n_intercepts, np.nan), fitted.slope_units])
    design_errors = found.errors / (np.exp(solution.theta[0]) * np.sqrt(count / (found.error_df or np.nan)))
    # Without an intercept nothing is centred, so a term's own length stands where its spread would.
    lengths = units**2
    if not problem.intercept:
        lengths[n_intercepts + solution.terms] = (
            count * (problem.moments.covariance.diagonal() + problem.moments.mean**2)[1:]
        )
    return {
        "Std Beta": found.values * units / np.sqrt(count) / problem.sample.deviation(problem.sample.y),
        "VIF": design_errors**2 * lengths,
        "Design Std Error": design_errors,
    }


@computing()
def estimates_only(solution: Solution) -> list[Table]:
    """Both tables with only the column that needs no pass over the rows."""
    index, zeroed = solution.fitted.term_index, _zeroed(solution).tolist()
    frames = {
        title: pd.DataFrame({"Estimate": wald.estimate_values(solution, scaled=title == SCALED)}, index)
        for title in (ORIGINAL, SCALED)
    }
    return [
        Table(title, frame, dimmed=zeroed, lists_terms=True, captions=_captions(solution))
        for title, frame in frames.items()
    ]


def effect_index(fitted: Fitted) -> pd.Index:
    return pd.Index(fitted.design.effect_labels, name="Source", dtype=object)


def effect_tests(solution: Solution) -> list[Table]:
    found, index = wald.effect_tests(solution), solution.fitted.once(effect_index)
    columns: dict[str, np.ndarray] = {"Nparm": found.n_parameters, "DF": found.df}
    if found.error_df is None:
        columns |= {"Wald ChiSquare": found.chi_square, "Prob > ChiSquare": found.p_values}
    else:
        variance = np.exp(2 * solution.theta[0]) * solution.local.part.sample.count / (found.error_df or np.nan)
        columns |= {
            "Type II SS": found.chi_square * variance,
            "F Ratio": found.chi_square / found.df,
            "Prob > F": found.p_values,
        }
    removed = (found.n_parameters - found.df) * (solution.fitted.spec.fixed_slope is None)
    notes = np.where(removed > 0, "Removed", "").astype(object)
    several = np.flatnonzero((removed > 0) & (found.n_parameters > 1))
    notes[several] = [f"Levels removed: {count}" for count in removed[several]]
    frame = pd.DataFrame(columns, index=index)
    frame["Note"] = pd.Series(notes, index=index, dtype=object)
    return [Table("Effect Tests", frame, TEST_KINDS, dimmed=(found.df == 0).tolist(), captions=_captions(solution))]


def distribution_parameters(solution: Solution) -> list[Table]:
    titles = ["Estimate", "Std Error", *limit_titles(solution.fitted.spec.significance)]
    frame = pd.DataFrame.from_dict(wald.distribution_parameters(solution), orient="index", columns=titles)
    return [Table("Distribution Parameters", frame.rename_axis("Parameter"))]


def _has_parameters(fitted: Fitted) -> bool:
    return any(parameter.kind != "threshold" for parameter in fitted.family.parameters)


SECTIONS = (
    Section(ORIGINAL, lambda solution: [_estimates_table(solution, ORIGINAL)], group="Estimates", opened=True),
    Section(SCALED, lambda solution: [_estimates_table(solution, SCALED)], group="Estimates", opened=True),
    Section("Effect Tests", effect_tests, group="Estimates", opened=True),
    Section("Distribution Parameters", distribution_parameters, _has_parameters, "Estimates", opened=True),
)

"""Other views of a solution: its expression, its active terms, their history and their correlations."""

from dataclasses import replace

import numpy as np
import pandas as pd

from genreg_core.arrays import Bools, Floats
from genreg_core.fitted import Fitted
from genreg_core.formula.readable import has_splines, prediction_expression
from genreg_core.inference import wald
from genreg_core.inference.solution import Solution
from genreg_core.report import estimates
from genreg_core.report.blocks import Block, NumberKind, Table, Text
from genreg_core.report.section import Section

EXPRESSION, ACTIVE = "Prediction Expression", "Active Parameter Estimates"
ENTRIES, CORRELATIONS = "Term Entry and Exit", "Correlation of Estimates"
MOST_EXPRESSION_TERMS = 500
MOST_CORRELATED = 30


def expression(solution: Solution) -> list[Text]:
    if (count := np.count_nonzero(solution.coefficients[:, 1:])) > MOST_EXPRESSION_TERMS:
        return [Text(EXPRESSION, (f"With {count:,} terms it is too long to read. Export the scoring code instead.",))]
    return [Text(EXPRESSION, ("\n".join(prediction_expression(solution.model(with_covariance=False))),), code=True)]


def expression_without_rows(solution: Solution) -> list[Text]:
    if has_splines(solution.model(with_covariance=False)):
        return [Text(EXPRESSION, ("Its splines state values from the data, so it is shown only with the rows.",))]
    return expression(solution)


def active_estimates(solution: Solution) -> list[Table]:
    (table,) = next(section for section in estimates.SECTIONS if section.title == estimates.ORIGINAL).build(solution)
    assert isinstance(table, Table)
    return [replace(table, title=ACTIVE, frame=table.frame[~np.array(table.dimmed, bool)], dimmed=())]


def _memberships(fitted: Fitted) -> tuple[pd.DataFrame, Bools]:
    """The terms that are ever in the model, in order of entry, and solutions x those terms."""
    path = fitted.solutions
    inside = (path.active | (path.coefficients[..., 1:] != 0)).reshape(len(path), -1)
    rows = (np.arange(fitted.family.n_predictors)[:, None] * fitted.design.n_terms + path.terms).ravel()
    order = np.flatnonzero(inside.any(axis=0))
    order = order[np.argsort(inside.argmax(axis=0)[order], kind="stable")]
    inside = inside[:, order]
    before = np.vstack([np.zeros_like(inside[:1]), inside[:-1]])
    exits, first = before & ~inside, inside.argmax(axis=0)
    columns = {"First In": first}
    if path.lambdas is not None:
        columns["Lambda"] = path.lambdas[first]
    columns["First Out"] = np.where(exits.any(axis=0), exits.argmax(axis=0), np.nan)
    columns["Entries"] = (inside & ~before).sum(axis=0)
    columns["Last In"] = len(path) - 1 - inside[::-1].argmax(axis=0)
    return pd.DataFrame(columns, fitted.term_index[len(fitted.intercept_rows) + rows[order]]), inside


def entries_and_exits(solution: Solution) -> list[Table]:
    frame, inside = solution.fitted.once(_memberships)
    kinds: dict[str, NumberKind] = dict.fromkeys(frame.columns.drop("Lambda", errors="ignore"), "count")
    caption = "Places are Solution IDs. Terms that never enter are not listed; those out of this solution are grey."
    return [Table(ENTRIES, frame, kinds, dimmed=(~inside[solution.id]).tolist(), lists_terms=True, captions=(caption,))]


def _factor_columns(solution: Solution, rows: np.ndarray) -> Floats:
    """The covariance's factor for some sorted rows of the estimates table."""
    fitted = solution.fitted
    intercepts = fitted.intercepts(solution.factor, solution.covariance.theta)
    count = intercepts.shape[1]
    predictors, terms = np.divmod(rows[rows >= count] - count, fitted.design.n_terms)
    slopes = solution.factor[:, predictors, 1 + np.searchsorted(solution.terms, terms)]
    return np.hstack([intercepts[:, rows[rows < count]], slopes])


def correlations(solution: Solution) -> list[Block]:
    found, captions = wald.estimates(solution, scaled=False), []
    rows = np.flatnonzero(found.errors > 0)
    if not rows.size:
        return [Text(CORRELATIONS, ("No estimate of this solution has a standard error.",))]
    if len(rows) > MOST_CORRELATED:
        captions.append(f"Of {len(rows):,} estimates, the {MOST_CORRELATED} that are most standard errors from 0.")
        rows = np.sort(rows[np.argsort(-np.abs(found.ratios[rows]), kind="stable")[:MOST_CORRELATED]])
    factor = _factor_columns(solution, rows)
    factor /= np.linalg.norm(factor, axis=0)
    matrix, labels = np.clip(factor.T @ factor, -1, 1), solution.fitted.term_index[rows]
    np.fill_diagonal(matrix, 1)
    frame = pd.DataFrame(matrix, labels, labels.rename(None))
    return [Table(CORRELATIONS, frame, lists_terms=True, captions=tuple(captions))]


def _selects_along_a_path(fitted: Fitted) -> bool:
    return fitted.method.selects and len(fitted.solutions) > 1


SECTIONS = (
    Section(ACTIVE, active_estimates, lambda fitted: fitted.method.selects, "Estimates"),
    Section(CORRELATIONS, correlations, lambda fitted: fitted.method.kind != "ensemble", "Estimates"),
    Section(ENTRIES, entries_and_exits, _selects_along_a_path, "Explore"),
    Section(EXPRESSION, expression, group="Explore", shows_rows=True, without_rows=expression_without_rows),
)

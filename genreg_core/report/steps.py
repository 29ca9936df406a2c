"""The reports of the selection methods: what each step did, and what an ensemble's members made of each term."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from genreg_core.arrays import Bools, Floats
from genreg_core.design.factors import Categorical
from genreg_core.errors import listing
from genreg_core.fitted import Fitted
from genreg_core.inference.solution import Solution
from genreg_core.methods.likelihood import fit_unpenalized, has_room
from genreg_core.methods.steps.walk import WORTH_A_RANK_TEST
from genreg_core.report.blocks import Block, NumberKind, Table, Text
from genreg_core.report.model_summary import value_table
from genreg_core.report.section import Section
from genreg_core.validation.criteria import Evidence, aicc, bic, parameter_counts

HISTORY, HISTORY_WITH_ESTIMATES = "Step History", "Step History with Estimates"
PROFILE, CODING, ENSEMBLE = "Summary Profile", "Design Coding", "Ensemble Estimates"
KINDS: dict[str, NumberKind] = {"Number of Parameters": "count", "p-value": "p_value"}
STEPWISE_ONLY = ("Adj R-sq", "AIC", "Sawa BIC", "SBC", "C(p)", "MSE", "Test MSE")
MOST_CODED_LEVELS = 50
MOST_ESTIMATE_CELLS = 2_000_000


def _moves(fitted: Fitted) -> dict[str, list[str]]:
    """Stepwise names effects; the other methods name terms."""
    path, design = fitted.solutions, fitted.design
    if fitted.spec.method == "stepwise":
        labels = np.array(design.effect_labels, object)[design.effect_of_term[path.terms]]
    else:
        labels = np.array(design.term_labels, object)[path.terms]
    inside = path.active.max(axis=1)
    before = np.vstack([inside[:1], inside[:-1]])

    def named(changes: Bools) -> list[str]:
        return [listing(dict.fromkeys(labels[changed])) for changed in changes]

    return {"Entered": named(inside & ~before), "Removed": named(before & ~inside)}


def _full_model_variance(fitted: Fitted) -> float:
    """The MSE with every term; NaN if that leaves no error to estimate it from."""
    problem = fitted.data.problem
    if problem.n_terms > WORTH_A_RANK_TEST and not has_room(problem, problem.n_terms):
        return np.nan
    full, count = fit_unpenalized(problem).path, problem.sample.count
    error_df = count - len(full.terms) - problem.intercept
    return float(full.mean_squared_errors(problem)[0] * count / error_df) if error_df > 0 else np.nan


def _least_squares_columns(fitted: Fitted) -> dict[str, Floats]:
    path, problem = fitted.solutions, fitted.data.problem
    sample, n = problem.sample, problem.sample.count
    p = path.active.sum(axis=(1, 2)) + problem.intercept
    errors = {name: path.mean_squared_errors(part) for name, part in fitted.data.problems.items()}
    average, blank = errors["Training"], np.full(len(path), np.nan)
    total = sample.deviation(problem.target) ** 2 if problem.intercept else sample.mean(problem.target**2)
    unexplained = np.where(p > problem.intercept, average / total, 1)  # exactly, where there are no terms
    misfit, q = n * np.log(average), _full_model_variance(fitted) / average

    def mean_square(name: str) -> Floats:
        count = fitted.data.problems[name].sample.count
        return errors[name] * count / np.where(count > p, count - p, np.nan)

    return {
        "R-square": 1 - unexplained,
        "Adj R-sq": 1 - unexplained * (n - problem.intercept) / np.where(n > p, n - p, np.nan),
        "AIC": misfit + 2 * p,
        "Sawa BIC": misfit + 2 * (p + 2) * q - 2 * q**2,
        "SBC": misfit + p * np.log(n),
        "C(p)": n / q + 2 * p - n,
        "MSE": mean_square("Training"),
        "Average Error": average,
        "Validation Average Error": errors.get("Validation", blank),
        "Test MSE": mean_square("Test") if "Test" in errors else blank,
        "Test Average Error": errors.get("Test", blank),
    }


def _likelihood_columns(fitted: Fitted) -> dict[str, Floats]:
    path, problem = fitted.solutions, fitted.data.problem
    evidence = Evidence(problem, path, parameter_counts(problem, path, fitted.spec))
    columns = {
        "Number of Parameters": evidence.k,
        "-LogLikelihood": evidence.deviance / 2,
        "AICc": aicc(evidence),
        "BIC": bic(evidence),
    }
    held_out = {name: part for name, part in fitted.data.problems.items() if name != "Training"}
    return columns | {f"{name} -LogLikelihood": path.neg_log_likelihoods(part) for name, part in held_out.items()}


def _history(fitted: Fitted) -> Table:
    path, selection, is_stepwise = fitted.solutions, fitted.selection, fitted.spec.method == "stepwise"
    numbers = dict(_least_squares_columns(fitted) if fitted.is_ordinary_least_squares else _likelihood_columns(fitted))
    # In the least-squares table AIC and SBC stand for the criteria, from which they differ by a constant.
    if selection.title and not (selection.title == "BIC" and "SBC" in numbers and is_stepwise):
        numbers.setdefault(selection.title, selection.criterion)
    if "each_p_value" in path.details:
        numbers = {"p-value": path.details["each_p_value"], **numbers}
    columns: dict[str, Any] = dict(_moves(fitted))
    columns |= {title: np.where(np.isfinite(values), values, np.nan) for title, values in numbers.items()}
    columns["Chosen"] = np.where(np.arange(len(path)) == fitted.best, "Yes", "").astype(object)
    hidden = [
        title
        for title in numbers
        if np.isnan(columns[title]).all() or (title in STEPWISE_ONLY and not is_stepwise and title != selection.title)
    ]
    return Table(HISTORY, pd.DataFrame(columns, pd.RangeIndex(len(path), name="Step")), KINDS, tuple(hidden))


def _history_with_estimates(fitted: Fitted) -> Block:
    path, history = fitted.solutions, fitted.once(_history)
    if path.coefficients.size > MOST_ESTIMATE_CELLS:
        return Text(HISTORY_WITH_ESTIMATES, ("This path is too long for one table. Set max_terms to shorten it.",))
    rows = (np.arange(fitted.family.n_predictors)[:, None] * fitted.design.n_terms + path.terms).ravel()
    labels = [*fitted.intercept_rows, *(fitted.slope_labels[row] for row in rows)]
    taken = {*history.frame.columns, "Step"}
    estimates = pd.DataFrame(
        np.hstack(
            [fitted.intercepts(path.coefficients, path.theta), path.coefficients[..., 1:].reshape(len(path), len(rows))]
        ),
        history.frame.index,
        [f"{label} (estimate)" if label in taken else label for label in labels],
    )
    caption = "Estimates are on the original scale. Terms that no step uses are left out."
    frame = pd.concat([history.frame, estimates], axis=1)
    return replace(history, title=HISTORY_WITH_ESTIMATES, frame=frame, captions=(caption,))


def _profile(fitted: Fitted) -> Table:
    counts = {f"{name} Observations": problem.sample.count for name, problem in fitted.data.problems.items()} | {
        "Candidate Effects": len(fitted.design.effects),
        "Candidate Terms": fitted.design.n_terms,
    }
    counts |= {"Last Step": len(fitted.solutions) - 1, "Chosen Step": fitted.best}
    lines = {
        "Response": fitted.spec.response,
        "Distribution": fitted.family.label,
        "Link": fitted.family.link,
        "Chosen By": fitted.selection.title or "Last step",
    }
    return value_table(PROFILE, lines | counts, dict.fromkeys(counts, "count"))


def _categorical_factors(fitted: Fitted) -> list[Categorical]:
    return [factor for factor in fitted.design.factors.values() if isinstance(factor, Categorical)]


def _coding(fitted: Fitted) -> Table:
    """One table for all the columns: a row for each level, and the values that it gives the column's own terms."""
    factors = _categorical_factors(fitted)
    frames = [
        pd.DataFrame(
            {"Level": factor.levels, **_term_values(factor)},
            pd.Index([factor.column] * len(factor.levels), dtype=object),
        )
        for factor in factors
        if len(factor.levels) <= MOST_CODED_LEVELS
    ]
    frame = pd.concat(frames) if frames else pd.DataFrame({"Level": []})
    captions = [
        f"Terms of '{factor.column}', in order: {listing(factor.labels(False))}."
        if len(factor.levels) <= MOST_CODED_LEVELS
        else f"'{factor.column}' has {len(factor.levels):,} levels, too many to list."
        for factor in factors
    ]
    kinds: Mapping[str, NumberKind] = dict.fromkeys(frame.columns[1:], "count")
    return Table(CODING, frame.rename_axis("Column"), kinds, captions=tuple(captions))


def _term_values(factor: Categorical) -> dict[str, Floats]:
    return {f"Term {place}": values for place, values in enumerate(factor.contrasts.toarray().T, 1)}


def ensemble_estimates(solution: Solution) -> list[Table]:
    fitted, path = solution.fitted, solution.fitted.solutions
    size, significance = fitted.spec.ensemble_size, fitted.spec.significance
    members = path.coefficients + path.details["deviations"] * np.sqrt(size - 1)
    # Members that left a term out hold exactly 0 there, which the subtraction of the mean has blurred.
    members[np.abs(members) < 1e-12 * np.abs(path.coefficients)] = 0
    shares = np.column_stack([np.zeros(len(solution.coefficients)), path.details["nonzero_share"]])
    n_intercepts, theta = len(fitted.intercept_rows), path.theta[0]
    # An ordinal model's later intercepts are refitted for the average, so the members say nothing of their spread.
    refitted = np.array([row[len(shares) :].any() for row in fitted.intercept_rows.values()], bool)

    def by_row(summary: Any) -> Floats:
        intercepts = summary(fitted.intercepts(members, np.tile(theta, (size, 1))))
        slopes = fitted.by_row(path.terms, summary(members), theta)[n_intercepts:]
        return np.concatenate([np.where(refitted, np.nan, intercepts), slopes])

    nonzero = fitted.by_row(path.terms, shares, theta)
    nonzero[:n_intercepts] = np.nan
    columns = {
        "Estimate": fitted.by_row(path.terms, path.coefficients[0], theta),
        "Share Nonzero": nonzero,
        "Std Dev": by_row(lambda values: values.std(axis=0, ddof=1)),
    }
    for level in (significance / 2, 1 - significance / 2):
        columns[f"{100 * level:g}% Quantile"] = by_row(lambda values, level=level: np.quantile(values, level, axis=0))
    caption = f"The spread of the {size:,} members' estimates on the original scale. It is not a confidence interval."
    frame, kinds = pd.DataFrame(columns, fitted.term_index), {"Share Nonzero": "percent"}
    return [Table(ENSEMBLE, frame, kinds, (), (nonzero == 0).tolist(), True, (caption,))]  # type: ignore[arg-type]


def _takes_steps(fitted: Fitted) -> bool:
    return fitted.method.kind == "steps"


def _is_stepwise(fitted: Fitted) -> bool:
    return fitted.spec.method == "stepwise"


def _has_coding(fitted: Fitted) -> bool:
    return _takes_steps(fitted) and bool(_categorical_factors(fitted))


def _shared(title: str, build: Any, **settings: Any) -> Section:
    """A section that is the same for every solution."""
    return Section(title, lambda solution: [solution.fitted.once(build)], group="Summary", **settings)


SECTIONS = (
    _shared(PROFILE, _profile, applies=_is_stepwise, opened=True),
    _shared(HISTORY, _history, applies=_is_stepwise, opened=True),
    _shared(HISTORY, _history, applies=lambda fitted: _takes_steps(fitted) and not _is_stepwise(fitted)),
    _shared(HISTORY_WITH_ESTIMATES, _history_with_estimates, applies=_takes_steps),
    _shared(CODING, _coding, applies=lambda fitted: _has_coding(fitted) and _is_stepwise(fitted), opened=True),
    _shared(CODING, _coding, applies=lambda fitted: _has_coding(fitted) and not _is_stepwise(fitted)),
    Section(ENSEMBLE, ensemble_estimates, lambda fitted: fitted.method.kind == "ensemble", "Estimates", opened=True),
)

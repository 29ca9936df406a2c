"""Groups of training rows that have the same predictor values, which lack-of-fit tests rest on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from genreg_core.arrays import Floats, Ints
from genreg_core.design.factors import Categorical
from genreg_core.fitted import Fitted
from genreg_core.inference.solution import Solution

FIRST_LOOK = 5000
"""Rows that are searched for replicates before all of them are."""


@dataclass(frozen=True)
class Patterns:
    """The distinct settings of some columns."""

    codes: Ints
    """For each row, its pattern."""
    count: int

    def totals(self, values: Floats) -> Floats:
        return np.bincount(self.codes, values, self.count).astype(float, copy=False)


def _patterns(fitted: Fitted, columns: Sequence[str], rows: Ints) -> Patterns:
    """Splits the groups by one column after another. A row that stands alone drops out, so few columns are read."""
    source, factors = fitted.data.source, fitted.design.factors
    if len(rows) > FIRST_LOOK:  # the columns with the most values split the rows soonest
        columns = sorted(columns, key=lambda column: -source.table[column].iloc[:500].nunique())
    tied, groups = np.arange(len(rows)), np.zeros(len(rows), int)
    for column in columns:
        factor = factors.get(column)
        values = factor.codes(source) if isinstance(factor, Categorical) else source.numbers(column)
        own, distinct = pd.factorize(values[rows[tied]], use_na_sentinel=False)
        groups = pd.factorize(groups * len(distinct) + own)[0] if groups.any() else own
        shared = np.bincount(groups)[groups] > 1
        tied, groups = tied[shared], groups[shared]
        if not tied.size:
            break
    groups, distinct = pd.factorize(groups)
    alone = np.ones(len(rows), bool)
    alone[tied] = False
    codes = len(distinct) + np.cumsum(alone) - 1
    codes[tied] = groups
    return Patterns(codes, len(distinct) + int(alone.sum()))


def _columns(solution: Solution) -> tuple[str, ...]:
    """The predictors in the solution. An offset counts too, unless least squares can take it off the response."""
    fitted, spec = solution.fitted, solution.fitted.spec
    offsets = () if fitted.data.problem.least_squares else filter(None, (spec.offset, spec.exposure))
    return (*fitted.design.restricted(solution.active_effects).columns, *offsets)


def _of_first_shown(fitted: Fitted) -> Patterns:
    return _patterns(fitted, _columns(Solution(fitted)), fitted.data.rows_of("Training"))


def patterns_of(solution: Solution) -> Patterns:
    fitted = solution.fitted
    if solution.id == fitted.initial:
        return fitted.once(_of_first_shown)
    return _patterns(fitted, _columns(solution), fitted.data.rows_of("Training"))


def observations(fitted: Fitted) -> Floats:
    """How many each training row stands for."""
    sample = fitted.data.problem.sample
    return sample.freq if sample.trials is None else sample.freq * sample.trials


def can_test_lack_of_fit(fitted: Fitted, free_per_pattern: int, n_estimated: float) -> bool:
    """Whether the first solution shown has replicates, and fewer parameters than a model that fits every pattern."""

    def suffices(patterns: Patterns) -> bool:
        replicated = observations(fitted)[: len(patterns.codes)].sum() > patterns.count
        return bool(replicated and patterns.count * free_per_pattern > n_estimated)

    first_rows = fitted.data.rows_of("Training")[:FIRST_LOOK]
    return suffices(_patterns(fitted, _columns(Solution(fitted)), first_rows)) or suffices(fitted.once(_of_first_shown))

"""One solution, cut loose from its rows: all that scoring needs."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from genreg_core.arrays import Floats, Ints
from genreg_core.data.columns import ColumnFinder
from genreg_core.data.source import Source, as_table
from genreg_core.design.design import Design
from genreg_core.design.factors import Factor, Numeric
from genreg_core.design.transforms import TRANSFORMS
from genreg_core.errors import InputError
from genreg_core.families.base import Family
from genreg_core.numerics.matrix import Matrix
from genreg_core.numerics.threads import block_slices, computing, lazy
from genreg_core.preparation.response import family_of, offsets
from genreg_core.spec import Spec

BLOCK_CELLS = 4_000_000
STEP = 1e-6
Quantity = Callable[[Floats, Floats], Floats]
"""A function of predictors x rows and of the parameters, with a value for each row."""


def scoring_spec(spec: Spec) -> Spec:
    """Only what scoring reads, so that a saved model names no filter and no unused column."""
    kept = {"response", "distribution", "link", "event", "quantile", "offset", "exposure", "trials", "significance"}
    transform = {column: name for column, name in spec.transform.items() if column == spec.response}
    return Spec(**spec.model_dump(include=kept), transform=transform)


def critical_value(significance: float, error_df: float | None) -> float:
    tail = 1 - significance / 2
    return float(special.ndtri(tail) if error_df is None else special.stdtrit(error_df, tail))


def limit_titles(significance: float) -> tuple[str, str]:
    level = f"{100 * (1 - significance):.10g}%"
    return f"Lower {level}", f"Upper {level}"


@dataclass(frozen=True, eq=False)
class Model:
    spec: Spec
    design: Design
    levels: tuple[str, ...]
    terms: Ints
    """Which of the design's terms have coefficients."""
    coefficients: Floats
    """Predictors x (1 + terms), intercept first."""
    theta: Floats
    covariance_factor: Floats | None
    """F, with F'F the covariance of the flattened coefficients and then theta."""
    error_df: float | None
    n_training: float

    @lazy
    def family(self) -> Family:
        return family_of(self.spec, self.levels)

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that a table must have to be scored."""
        return tuple(dict.fromkeys([*self.design.columns, *filter(None, (self.spec.offset, self.spec.exposure))]))

    @computing()
    def predict(self, table: pd.DataFrame, *, intervals: bool = False) -> pd.DataFrame:
        """A row for each row. Where one cannot be scored its values are missing, and Reason says why."""
        source = self.source(table)
        reasons = self._reasons(source)
        scorable = np.flatnonzero(reasons == "")
        blocks = block_slices(len(scorable), BLOCK_CELLS // (1 + self.design.n_terms))
        scored = pd.concat([self._score(source, scorable[block], intervals) for block in blocks])
        return scored.reindex(range(len(source))).assign(Reason=reasons).set_axis(table.index)

    def source(self, table: pd.DataFrame) -> Source:
        """The table's columns under the model's names for them."""
        table = as_table(table)
        find = ColumnFinder(table.columns)
        names = {column: find(column) for column in self.columns}
        if self.spec.trials:
            with suppress(InputError):  # only individual intervals need it
                names[self.spec.trials] = find(self.spec.trials)
        return Source(table[list(names.values())].set_axis(list(names), axis=1))

    def _reasons(self, source: Source) -> np.ndarray:
        design, spec = self.design, self.spec
        plain = source.not_finite(tuple(column for column in design.columns if column not in design.factors))
        factors: list[Factor] = [*design.factors.values(), *map(Numeric, plain)]
        factors += [Numeric(column, log) for column, log in ((spec.offset, None), (spec.exposure, "log")) if column]
        reasons = np.full(len(source), "", dtype=object)
        for factor in reversed(factors):
            for rows, reason in factor.faults(source):
                reasons[rows] = reason
        return reasons

    def linear_predictors(self, source: Source, rows: Ints) -> tuple[Floats, Matrix]:
        """Predictors x rows, offset included, and the terms that they were made from."""
        matrix = self.design.matrix(source, rows).columns(self.terms)
        eta = matrix.times(self.coefficients[:, 1:]) + self.coefficients[:, :1]
        offset = offsets(source, self.spec, rows)
        return (eta if offset is None else eta + offset), matrix

    def untransformed(self, values: Floats) -> Floats:
        transform = self.spec.transform.get(self.spec.response)
        return TRANSFORMS[transform].backward(values) if transform else values

    def _score(self, source: Source, rows: Ints, intervals: bool) -> pd.DataFrame:
        eta, matrix = self.linear_predictors(source, rows)
        columns: dict[str, object] = {}
        if self.family.response != "levels":
            columns["Predicted"] = self.untransformed(self.family.predicted(eta[0], self.theta))
        if self.levels:
            probabilities = self.family.probabilities(eta, self.theta)
            likeliest = pd.array(np.array(self.levels, dtype=object)[probabilities.argmax(axis=0)], dtype="str")
            columns["Most Likely" if columns else "Predicted"] = likeliest
            columns |= {f"Prob[{level}]": values for level, values in zip(self.levels, probabilities, strict=True)}
        if intervals:
            trials = (
                source.numbers(self.spec.trials)[rows]
                if self.spec.trials and self.spec.trials in source.names
                else None
            )
            for name, limits in self._intervals(eta, matrix, trials).items():
                ordered = np.sort(self._untransformed_limits(np.array(limits)), axis=0)
                titles = limit_titles(self.spec.significance)
                columns |= {f"{title} {name}": values for title, values in zip(titles, ordered, strict=True)}
        return pd.DataFrame(columns, index=rows)

    def _untransformed_limits(self, limits: Floats) -> Floats:
        """A limit that crosses 0, where the transformation ends, stops at that end."""
        if self.spec.transform.get(self.spec.response) not in (None, "log"):
            side = np.sign(limits.mean(axis=0))
            limits = np.copysign(np.maximum(limits * side, 0), side)
        return self.untransformed(limits)

    def standard_errors(self, matrix: Matrix, eta_slopes: Floats, theta_slopes: Floats) -> Floats:
        """By the delta method, for a quantity with these derivatives: predictors x rows, and parameters x rows."""
        if self.covariance_factor is None:
            raise InputError("This model was saved without its covariance, so it gives no intervals.")
        size = self.coefficients.size
        factor = self.covariance_factor[:, :size].reshape(len(self.covariance_factor), *self.coefficients.shape)
        spread = self.covariance_factor[:, size:] @ theta_slopes
        for predictor, slopes in enumerate(eta_slopes):
            spread += (matrix.times(factor[:, predictor, 1:]) + factor[:, predictor, :1]) * slopes
        return np.sqrt((spread**2).sum(axis=0))

    def _slopes(self, quantity: Quantity, eta: Floats) -> tuple[Floats, Floats]:
        def change(eta_step: Floats, theta_step: Floats) -> Floats:
            return (
                quantity(eta + eta_step, self.theta + theta_step) - quantity(eta - eta_step, self.theta - theta_step)
            ) / (2 * STEP)

        steps = STEP * np.eye(len(eta) + len(self.theta))
        slopes = np.array([change(step[: len(eta), None], step[len(eta) :]) for step in steps])
        return slopes[: len(eta)], slopes[len(eta) :]

    def _intervals(self, eta: Floats, matrix: Matrix, trials: Floats | None) -> dict[str, list[Floats]]:
        family, significance = self.family, self.spec.significance
        reach = critical_value(significance, self.error_df)
        if family.response == "levels":
            return {
                f"Prob[{level}]": self._probability_limits(i, eta, matrix, reach) for i, level in enumerate(self.levels)
            }
        # The parameters' part of the error is turned into linear-predictor units, so that limits stay in range.
        eta_slopes, theta_slopes = self._slopes(lambda e, theta: family.predicted(e[0], theta), eta)
        error = self.standard_errors(matrix, np.ones_like(eta), np.nan_to_num(theta_slopes / eta_slopes))
        limits = {"Mean": [family.predicted(eta[0] + side * reach * error, self.theta) for side in (-1, 1)]}
        if family.least_squares:
            variance = np.exp(2 * self.theta[0]) * (self.n_training / self.error_df if self.error_df else 1)
            exact = np.array([-np.inf])
            limits["Indiv"] = [
                family.predicted(eta[0] + side * reach * np.sqrt(error**2 + variance), exact) for side in (-1, 1)
            ]
        elif family.response == "numbers" or trials is not None:
            law = family.distribution(eta[0], self.theta, trials)
            if law is not None:
                limits["Indiv"] = [
                    law.ppf(p) / (1 if trials is None else trials) for p in (significance / 2, 1 - significance / 2)
                ]
        return limits

    def _probability_limits(self, level: int, eta: Floats, matrix: Matrix, reach: float) -> list[Floats]:
        def log_odds(predictors: Floats, theta: Floats) -> Floats:
            return special.logit(np.clip(self.family.probabilities(predictors, theta)[level], 1e-300, 1 - 1e-16))

        error = self.standard_errors(matrix, *self._slopes(log_odds, eta))
        return [special.expit(log_odds(eta, self.theta) + side * reach * error) for side in (-1, 1)]

"""A finished fit, as the immutable values that every report is computed from."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genreg_core.arrays import Floats
from genreg_core.methods import METHODS
from genreg_core.methods.path import Path
from genreg_core.notes import Note
from genreg_core.numerics.threads import computing, lazy
from genreg_core.preparation.dataset import Dataset
from genreg_core.validation import VALIDATIONS
from genreg_core.validation.selection import Selection

StudyResult = Mapping[str, NDArray[Any]]
Shared = TypeVar("Shared")


class Fitted:
    def __init__(
        self,
        data: Dataset,
        solutions: Path,
        selection: Selection,
        notes: tuple[Note, ...],
        studies: dict[str, StudyResult],
    ) -> None:
        self.data, self.solutions, self.selection, self.notes = data, solutions, selection, notes
        self.studies = studies
        """The results of slow work that was asked for later, by name."""
        self.spec, self.design, self.family = data.spec, data.design, data.family
        self.method, self.validation = METHODS[data.spec.method], VALIDATIONS[data.spec.validation or ""]
        self.best = selection.best
        self._shared: dict[Callable[..., Any], Any] = {}

    def once(self, compute: Callable[["Fitted"], Shared]) -> Shared:
        """compute(self), remembered: for what every solution's report shares."""
        if compute not in self._shared:
            self._shared[compute] = compute(self)
        return self._shared[compute]

    @property
    def table(self) -> pd.DataFrame:
        return self.data.table

    @lazy
    def initial(self) -> int:
        """The Solution ID that is shown first."""
        return self.selection.first_shown(self.spec.initial_solution, self.magnitudes)

    @property
    def method_label(self) -> str:
        return "Adaptive " * self.spec.adaptive + "Firth " * self.spec.firth + self.method.label

    @property
    def title(self) -> str:
        validated = self.validation.criterion or self.validation.holds_out
        name = self.validation.label.removesuffix(" Validation")
        ending = f" with {name}" + " Validation" * ("Validation" not in name)
        return f"{self.family.label} {self.method_label}{ending if validated else ''}"

    @property
    def is_ordinary_least_squares(self) -> bool:
        """Its solutions are unpenalized Normal fits, which get t and F tests and the classic tables."""
        return self.method.unpenalized and self.data.problem.least_squares and self.family.link == "Identity"

    @property
    def uses_sandwich(self) -> bool:
        if self.spec.covariance:
            return self.spec.covariance == "sandwich"
        return not self.method.unpenalized or (self.spec.weight is not None and not self.is_ordinary_least_squares)

    @lazy
    def intercept_rows(self) -> Mapping[str, Floats]:
        rows = self.family.intercept_rows(self.data.levels)
        if self.data.problem.intercept or self.spec.fixed_intercept is not None:
            return rows
        return {name: row for name, row in rows.items() if row[self.family.n_predictors :].any()}

    @lazy
    def slope_labels(self) -> tuple[str, ...]:
        """Every term, for each linear predictor in turn."""
        prefixes = self.family.predictor_names(self.data.levels)
        return tuple(prefix + label for prefix in prefixes for label in self.design.term_labels)

    @lazy
    def term_labels(self) -> tuple[str, ...]:
        """The rows of the estimates tables."""
        return (*self.intercept_rows, *self.slope_labels)

    @lazy
    def term_index(self) -> pd.Index:
        return pd.Index(self.term_labels, name="Term", dtype=object)

    @lazy
    def term_columns(self) -> dict[str, tuple[str, ...]]:
        effects = [tuple(dict.fromkeys(self.design.effects[effect])) for effect in self.design.effect_of_term]
        return dict(zip(self.slope_labels, effects * self.family.n_predictors, strict=True))

    def by_row(self, terms: NDArray[Any], coefficients: Floats, theta: Floats, absent: float = 0.0) -> Floats:
        """(..., predictors, 1 + terms) and (..., parameters) to (..., rows of the estimates tables)."""
        lead, n_predictors = coefficients.shape[:-2], self.family.n_predictors
        slopes = np.full((*lead, n_predictors, self.design.n_terms), absent)
        slopes[..., terms] = coefficients[..., 1:]
        return np.concatenate([self.intercepts(coefficients, theta), slopes.reshape(*lead, -1)], axis=-1)

    def intercepts(self, coefficients: Floats, theta: Floats) -> Floats:
        recipes = np.array(list(self.intercept_rows.values())).reshape(
            len(self.intercept_rows), self.family.n_predictors + theta.shape[-1]
        )
        return np.concatenate([coefficients[..., 0], theta], axis=-1) @ recipes.T

    @lazy
    def slope_units(self) -> Floats:
        """For each term, what turns its slope into the scaled estimate."""
        with computing():
            problem = self.data.problem
            inverse_scale = problem.scaling.inverse_scale
            return np.where(inverse_scale > 0, np.sqrt(problem.sample.count) / inverse_scale, 0)

    @lazy
    def scaled_slopes(self) -> Floats:
        """Solutions x predictors x the path's terms."""
        return self.solutions.coefficients[..., 1:] * self.slope_units[self.solutions.terms]

    @lazy
    def magnitudes(self) -> Floats:
        return np.abs(self.scaled_slopes).sum(axis=(1, 2))

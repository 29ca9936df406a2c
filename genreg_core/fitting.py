"""The public way in: `fit`, and the Fit that it returns."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from genreg_core import storage
from genreg_core.fitted import Fitted
from genreg_core.inference import profiling
from genreg_core.inference.model import Model
from genreg_core.inference.solution import Solution
from genreg_core.methods import METHODS
from genreg_core.notes import Note
from genreg_core.numerics.threads import computing
from genreg_core.preparing import constant_term_notes, prepare
from genreg_core.progress import Progress, silent
from genreg_core.render import handover
from genreg_core.render.workbook import report_workbook
from genreg_core.report.report import Report
from genreg_core.spec import parse_spec
from genreg_core.studies import run_study
from genreg_core.validation.selection import fit_and_select


class DisplayedReport(Report):
    """A report that prints as text and shows as HTML in a notebook."""

    def __repr__(self) -> str:
        from genreg_core.render.text import report_text

        return report_text(self)

    def _repr_html_(self) -> str:
        from genreg_core.render.html import report_html

        return report_html(self)


class Fit(Fitted):
    """A path of solutions. Wherever `solution` is None, the one shown first is meant: the best, by default."""

    def __repr__(self) -> str:
        return f"<Fit of '{self.spec.response}': {self.title}, best Solution ID {self.best}>"

    @property
    def _solution_ids(self) -> pd.Index:
        return pd.RangeIndex(len(self.solutions), name="Solution ID")

    @property
    def path(self) -> pd.DataFrame:
        columns = {
            "Lambda": np.nan if self.solutions.lambdas is None else self.solutions.lambdas,
            "Magnitude": self.magnitudes,
            "Nonzero Terms": self.solutions.active.sum(axis=(1, 2)),
            "Criterion": self.selection.criterion,
            "Zone": self.selection.zones,
        }
        return pd.DataFrame(columns, index=self._solution_ids)

    @property
    def coefficients(self) -> pd.DataFrame:
        """Solution ID x term, on the original scale."""
        path = self.solutions
        return pd.DataFrame(
            self.by_row(path.terms, path.coefficients, path.theta), self._solution_ids, self.term_index, copy=False
        )

    def report(self, solution: int | None = None) -> Report:
        return DisplayedReport(Solution(self, solution))

    @computing()
    def model(self, solution: int | None = None, *, with_covariance: bool = True) -> Model:
        return Solution(self, solution).model(with_covariance=with_covariance)

    def predict(self, table: pd.DataFrame, solution: int | None = None, *, intervals: bool = False) -> pd.DataFrame:
        """A row for each row, with a Predicted column; NaN and a Reason where one cannot be scored."""
        return self.model(solution, with_covariance=intervals).predict(table, intervals=intervals)

    def scored_rows(self, solution: int | None = None) -> pd.DataFrame:
        """The fitted table with predictions, residuals and intervals."""
        return handover.scored_rows(Solution(self, solution))

    def profile(self, settings: Mapping[str, object] | None = None, solution: int | None = None) -> pd.DataFrame:
        """The Prediction Profiler's curves: each active predictor varied in turn, with the others at their settings."""
        return profiling.profile(Solution(self, solution), settings or {})

    def best_settings(
        self,
        goal: str | float = "max",
        solution: int | None = None,
        *,
        level: str | None = None,
        hold: Mapping[str, object] | None = None,
    ) -> profiling.Optimum:
        """The settings within the data's range that give the 'max' or 'min' prediction, or come nearest a number."""
        return profiling.best_settings(Solution(self, solution), goal, level, hold or {})

    def scoring_code(self, language: str, solution: int | None = None) -> str:
        """The prediction as 'python', 'sql' or an 'excel' formula."""
        return handover.scoring_code(self.model(solution, with_covariance=False), language)

    def scoring_workbook(self, table: pd.DataFrame | None = None, solution: int | None = None) -> bytes:
        return handover.scoring_workbook(self.model(solution, with_covariance=False), table)

    def script(self, file: str = "data.csv", solution: int | None = None, **read_options: Any) -> str:
        """Python that recreates this fit from the file."""
        return handover.recreating_script(Solution(self, solution), file, read_options)

    def workbook(self, solution: int | None = None) -> bytes:
        """The whole report as an Excel file."""
        return report_workbook(self.report(solution))

    def run_study(self, name: str, progress: Progress = silent) -> None:
        run_study(self, name, progress)

    def save(self, location: storage.Location) -> None:
        """The whole fit, with the columns that it used, for `load_fit`."""
        storage.save_fit(self, location)

    def save_model(self, location: storage.Location, solution: int | None = None) -> None:
        """One solution as JSON, without any rows, for `load_model` and `genreg predict`."""
        content = storage.model_json(self.model(solution))
        with storage.replacing(location) as file:
            file.write(content)


@computing()
def fit(table: pd.DataFrame, response: str | None = None, *, progress: Progress = silent, **keywords: Any) -> Fit:
    """Fit a path of models. The keywords are the fields of `Spec`."""
    progress(0.0, "Preparing the data")
    data, notes = prepare(table, parse_spec({"response": response, **keywords}))
    path, selection = fit_and_select(data, progress)
    notes += [*constant_term_notes(data), *map(Note, (*path.notes, *selection.notes))]
    return Fit(data, path, selection, tuple(notes), {})


@computing()
def load_fit(location: storage.Location) -> Fit:
    return Fit(*storage.read_fit(location))


def warm_up() -> None:
    """Compile the kernels, or load them from the cache, so that a user's first fit does not wait."""
    generator = np.random.default_rng(0)
    table = pd.DataFrame(
        {"x": generator.normal(size=30), "z": generator.normal(size=30), "y": generator.poisson(2, 30)}
    )
    for distribution in ("normal", "negative_binomial", "quantile"):
        fit(table, "y", distribution=distribution, grid_points=3)
    for method in METHODS:
        fit(table, "y", distribution="normal", method=method, grid_points=3, ensemble_size=2)

"""The files that a report can be saved as. Each entry here is an item of the page's Export menu."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from genreg_core.fitted import Fitted
from genreg_core.inference.model import Model
from genreg_core.numerics.threads import computing
from genreg_core.render import handover
from genreg_core.render.csv_text import safe_csv
from genreg_core.render.standalone import standalone_html
from genreg_core.render.workbook import report_workbook
from genreg_core.report.report import Report
from genreg_core.storage import model_json

WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


@dataclass(frozen=True)
class Occasion:
    """What the page knows, and the report does not."""

    opened: Sequence[str] | None = None
    """The titles of the sections that the user has open."""
    file: str = "data.csv"
    reading_options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Export:
    label: str
    filename: str
    media_type: str
    shows_rows: bool
    """It reveals rows or private notes, so a viewer who may not see the data does not get it."""
    build: Callable[[Report, Occasion], bytes]
    applies: Callable[[Fitted], bool] = lambda fit: True
    scores: bool = False
    """It is for predicting elsewhere."""

    @property
    def group(self) -> str:
        return "Scoring" if self.scores else "With data rows" if self.shows_rows else "Without data rows"


def _interactive_page(label: str, rows: bool) -> Export:
    def build(report: Report, occasion: Occasion) -> bytes:
        return standalone_html(report, rows, occasion.opened).encode()

    return Export(label, "report.html", "text/html", rows, build)


def _workbook(label: str, rows: bool) -> Export:
    return Export(label, "report.xlsx", WORKBOOK, rows, lambda report, _: report_workbook(report, rows))


def _scorer(label: str, filename: str, media_type: str, write: Callable[[Model], bytes]) -> Export:
    @computing()
    def build(report: Report, _: Occasion) -> bytes:
        return write(report.solution.model(with_covariance=write is model_json))

    # A model quotes cells: the levels that it pooled for being rare, and the extremes that bound its splines.
    return Export(label, filename, media_type, True, build, scores=True)


def _code(language: str) -> Callable[[Model], bytes]:
    return lambda model: handover.scoring_code(model, language).encode()


def _scored_rows(report: Report, _: Occasion) -> bytes:
    return safe_csv(handover.scored_rows(report.solution)).encode("utf-8-sig")


def _script(report: Report, occasion: Occasion) -> bytes:
    return handover.recreating_script(report.solution, occasion.file, occasion.reading_options).encode()


EXPORTS: dict[str, Export] = {
    "html": _interactive_page("Interactive report", rows=False),
    "workbook": _workbook("Workbook", rows=False),
    "scores": Export("Data with predictions", "predictions.csv", "text/csv", True, _scored_rows),
    "html_rows": _interactive_page("Interactive report with plots of rows", rows=True),
    "workbook_rows": _workbook("Workbook with plots of rows", rows=True),
    "python": _scorer("Scoring code in Python", "score.py", "text/x-python", _code("python")),
    "sql": _scorer("Scoring code in SQL", "score.sql", "application/sql", _code("sql")),
    "excel": _scorer("Scoring formulas for Excel", "score.xlsx", WORKBOOK, handover.scoring_workbook),
    "model": _scorer("Saved model, for genreg predict", "model.json", "application/json", model_json),
    "script": Export("Python script that recreates the fit", "refit.py", "text/x-python", True, _script, scores=True),
}

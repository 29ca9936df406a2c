"""Answers to the questions that widgets ask. They come from viewers, so each is checked and bounded first."""

from collections.abc import Mapping
from typing import Any, Literal, TypeVar

from pydantic import Field, ValidationError

from genreg_core import limits
from genreg_core.errors import InputError
from genreg_core.inference import profiling
from genreg_core.inference.profiling.surface import surface_of
from genreg_core.inference.solution import Solution
from genreg_core.numerics.threads import computing
from genreg_core.render.payloads import block_payload
from genreg_core.report.checks import confusion, residual_plots
from genreg_core.report.profiler import PANELS, Profile, page_value
from genreg_core.spec import Frozen

Answer = dict[str, Any]
Asked = TypeVar("Asked", bound=Frozen)


class ProfilerQuestion(Frozen):
    settings: dict[str, float | str | None] = Field(default={}, max_length=limits.COLUMNS)
    pinned: tuple[str, ...] = Field(default=(), max_length=PANELS)
    held: tuple[str, ...] = Field(default=(), max_length=limits.COLUMNS)
    level: str | None = None
    goal: Literal["max", "min"] | float | None = None


class ThresholdQuestion(Frozen):
    threshold: float = Field(ge=0, le=1)
    guide: bool = False


class ResidualQuestion(Frozen):
    column: str | None = None
    """Without one, the answer lists the columns."""


def _parsed(model: type[Asked], params: Mapping[str, Any]) -> Asked:
    try:
        return model.model_validate(params)
    except ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0])[:40] if fault["loc"] else "question"
        raise InputError(f"The {name} cannot be used. {fault['msg']}.", name) from None


def _profiler(solution: Solution, params: Mapping[str, Any], rows: bool) -> Answer:
    question, surface = _parsed(ProfilerQuestion, params), surface_of(solution, exact=rows)
    settings, outcome, found = surface.settings(question.settings), surface.outcome(question.level), {}
    if question.goal is not None:
        settings, reached = profiling.search(surface, settings, question.goal, outcome, question.held)
        chosen = [(dial.column, page_value(dial, x)) for dial, x in zip(surface.dials, settings, strict=True)]
        found = {"settings": chosen, "reached": reached}
    return Profile(solution.fitted, surface, settings, surface.active(question.pinned), outcome).payload(rows) | found


def _threshold(solution: Solution, params: Mapping[str, Any], rows: bool) -> Answer:
    question = _parsed(ThresholdQuestion, params)
    return {
        "tables": [block_payload(table) for table in confusion.threshold_tables(solution, question.threshold)],
        "guide": confusion.threshold_guide(solution) if question.guide else None,
    }


def _residuals(solution: Solution, params: Mapping[str, Any], rows: bool) -> Answer:
    column, columns = _parsed(ResidualQuestion, params).column, solution.fitted.design.columns
    if column is None:
        return {"columns": columns}
    if column not in columns:
        raise InputError(f"'{column[:80]}' is not a predictor of this fit. Choose one from the list.", "column")
    return {"plot": block_payload(residual_plots.predictor_plot(solution, column))}


@computing()
def answer(solution: Solution, kind: str, params: Mapping[str, Any], rows: bool = False) -> Answer:
    """`rows` says whether the asker may see the data's rows."""
    offered = {"profiler": _profiler}
    if rows and solution.fitted.family.response == "events":
        offered["threshold"] = _threshold
    if rows and residual_plots.has_residuals(solution.fitted):
        offered["residuals"] = _residuals
    if kind not in offered:
        raise InputError("This report has no such control. Reload the page.")
    return offered[kind](solution, params, rows)

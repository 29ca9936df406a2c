"""The versioned record of an analysis. Writing it is what commits every change."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from dashboard.store.disk import new_id
from dashboard.store.errors import Unreadable

FORMAT = 1
ID_PATTERN = r"[0-9a-f]{12}"
Id = Annotated[str, Field(pattern=f"^{ID_PATTERN}$")]


def now() -> datetime:
    return datetime.now(UTC)


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: Id = Field(default_factory=new_id)
    created: AwareDatetime = Field(default_factory=now)


class FitRecord(Record):
    name: str
    keywords: dict[str, Any]
    """The keywords as they were launched; the fit itself holds the settled Spec."""


class Link(Record):
    token: str = Field(repr=False)
    analysis_id: Id
    fit_id: Id
    solution: int
    with_rows: bool


class Problem(BaseModel, frozen=True):
    """Why an upload could not be read, and the read option that would mend it."""

    message: str
    field: str


class Analysis(Record):
    format: int = FORMAT
    name: str
    updated: AwareDatetime = Field(default_factory=now)
    filename: str | None
    """The uploaded file's name. None if the table came from no file."""
    options: dict[str, Any]
    problem: Problem | None = None
    notes: tuple[str, ...]
    rows: int
    columns: int
    table_version: Id
    fits: tuple[FitRecord, ...]
    links: tuple[Link, ...]


@dataclass(frozen=True)
class Damaged:
    id: str
    message: str


def damage(what: str) -> Unreadable:
    return Unreadable(
        f"{what} is damaged or missing. Restore it from a backup, or delete it. Nothing else is affected."
    )


def parse_analysis(content: bytes, analysis_id: str) -> Analysis:
    try:
        fields = json.loads(content)
        newer = fields["format"] > FORMAT
        analysis = None if newer else Analysis.model_validate(fields)
    except (ValueError, KeyError, TypeError):
        raise damage("This analysis's saved record") from None
    if analysis is None:
        raise Unreadable("This analysis was saved by a newer version of GenReg. Upgrade GenReg to open it.")
    if analysis.id != analysis_id:
        raise damage("This analysis's saved record")
    return analysis

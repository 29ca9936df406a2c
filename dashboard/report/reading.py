"""One viewer's reading of one fit. Whatever that viewer may not see is refused here, not merely hidden by the page."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, TypeVar

import orjson
from flask import abort, request, url_for
from pydantic import BaseModel, ValidationError

from dashboard.access import Grant
from dashboard.services import Services
from genreg_core.errors import InputError
from genreg_core.fitted import Fitted
from genreg_core.inference.solution import Solution
from genreg_core.render import payloads
from genreg_core.render.exports import EXPORTS, Export, Occasion
from genreg_core.render.json_report import encode
from genreg_core.render.queries import answer
from genreg_core.render.table_payload import View
from genreg_core.report.blocks import Block, Widget
from genreg_core.report.report import Report
from genreg_core.report.section import Section

NOT_SHARED = "This is not part of what the link shares."
Request = TypeVar("Request", bound=BaseModel)


class Ask(BaseModel):
    """The parts of one solution that the page wants."""

    solution: int | None = None
    sections: tuple[str, ...] = ()
    views: dict[str, View] = {}
    head: bool = False
    estimates: bool = False
    nonzero: bool = False


class Query(BaseModel):
    """A widget's question."""

    solution: int
    section: str
    kind: str
    params: dict[str, Any] = {}


class Reading:
    def __init__(self, services: Services, analysis_id: str, fit_id: str, grant: Grant) -> None:
        self._services, self._analysis_id, self._fit_id = services, analysis_id, fit_id
        self._owner, self._rows = grant.owner, grant.with_rows
        self._fit = services.store.fit(analysis_id, fit_id)

    def overview(self) -> bytes:
        exports = [
            {"name": name, "label": export.label, "filename": export.filename, "group": export.group}
            for name, export in EXPORTS.items()
            if self._offers(export)
        ]
        served = {
            "title": self._services.store.fit_record(self._analysis_id, self._fit_id).name,
            "exports": exports,
            "plotlyUrl": url_for(".plotly"),
            "studies": self._studies() if self._owner else None,
        }
        lasting = self._remembered("overview", lambda: payloads.overview_payload(self._fit, self._rows))
        return encode({"lasting": orjson.Fragment(lasting), "served": served})

    def plots(self) -> bytes:
        return self._remembered("plots", lambda: payloads.plots_payload(self._fit))

    def step(self, text: str) -> bytes:
        ask = _parsed(Ask, text)
        return self._remembered(f"{ask.model_dump_json()} {sorted(self._fit.studies)}", lambda: self._step(ask))

    def query(self, text: bytes) -> bytes:
        query = _parsed(Query, text)
        report = self._report(query.solution)
        section = self._section(report, query.section)
        with self._discreetly():
            blocks = () if payloads.lacks_study(self._fit, section) else report.blocks(section.title, self._rows)
        if not any(isinstance(block, Widget) and block.kind == query.kind for block in blocks):
            abort(404, "That section has no such control.")
        return encode(answer(report.solution, query.kind, query.params, rows=self._rows))

    def export(self, name: str, solution: str | None, opened: Sequence[str] | None) -> tuple[Export, bytes]:
        export = EXPORTS.get(name)
        if export is None or not export.applies(self._fit):
            abort(404, "This fit cannot be exported in that form.")
        if not self._offers(export):
            abort(403, NOT_SHARED)
        report = self._report(solution)
        analysis = self._services.store.get(self._analysis_id)
        occasion = Occasion(opened, analysis.filename or Occasion.file, analysis.options)
        with self._discreetly():
            return export, export.build(report, occasion)

    @contextmanager
    def _discreetly(self) -> Iterator[None]:
        """A message about the data may quote its cells."""
        try:
            yield
        except InputError:
            if self._rows:
                raise
            raise InputError(payloads.UNAVAILABLE) from None

    def _step(self, ask: Ask) -> payloads.Payload:
        began = time.perf_counter()
        report = self._report(ask.solution)

        def render(blocks: Sequence[Block]) -> list[payloads.Payload]:
            return [payloads.block_payload(block, ask.views) for block in blocks]

        return {
            "head": payloads.head_payload(report, self._rows) if ask.head else None,
            "estimates": payloads.estimates_payload(report, ask.views) if ask.estimates else None,
            "nonzero": payloads.nonzero_payload(report) if ask.nonzero else None,
            "sections": {
                title: payloads.section_payload(report, self._section(report, title), self._rows, render)
                for title in ask.sections
            },
            "milliseconds": round(1000 * (time.perf_counter() - began)),
        }

    def _report(self, solution: int | str | None) -> Report:
        text, last = str(self._fit.initial if solution is None else solution), len(self._fit.solutions) - 1
        if not (text.isdecimal() and len(text) < 10 and int(text) <= last):
            raise InputError(f"Choose a Solution ID from 0 to {last}.", "solution")
        return self._fit.once(_recent_reports)(int(text), frozenset(self._fit.studies))

    def _section(self, report: Report, title: str) -> Section:
        section = next((section for section in report.sections if section.title == title), None)
        if section is None:
            abort(404, "This report has no such section.")
        if not payloads.may_see(section, self._rows):
            abort(403, NOT_SHARED)
        return section

    def _offers(self, export: Export) -> bool:
        return (self._rows or not export.shows_rows) and export.applies(self._fit)

    def _studies(self) -> dict[str, Any]:
        """Where the owner starts and watches studies, and those already under way."""
        jobs = self._services.jobs.of(self._analysis_id)
        return {
            "startUrl": url_for("api.start_study", analysis_id=self._analysis_id, fit_id=self._fit_id),
            "jobsUrl": f"{request.script_root}/api/jobs",
            "running": {job.study: job.id for job in jobs if job.study and job.active and job.fit_id == self._fit_id},
        }

    def _remembered(self, key: str, build: Callable[[], object]) -> bytes:
        """Viewers of one fit ask for the same things, so each answer is made once."""
        full_key = ("report", self._fit_id, self._rows, key)
        return self._services.cache.remember(self._analysis_id, full_key, lambda: encode(build()))


def _recent_reports(fit: Fitted) -> Callable[[int, frozenset[str]], Report]:
    """Scrolling a table or using a widget comes back to the same solution. A report may hold arrays of every row."""
    kept = 2 if len(fit.table) > payloads.HEAVY_ROWS else 6
    return lru_cache(kept)(lambda solution, studies: Report(Solution(fit, solution)))


def _parsed(model: type[Request], text: str | bytes) -> Request:
    try:
        return model.model_validate_json(text)
    except ValidationError:
        raise InputError("The page sent a request that this server cannot read. Reload the page.") from None

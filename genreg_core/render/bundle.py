"""The content of an exported page: every payload that its script can ask for, within a size and a time."""

import time
from collections.abc import Sequence

import numpy as np
import orjson

from genreg_core.arrays import Ints
from genreg_core.inference.solution import Solution
from genreg_core.render import cells, payloads
from genreg_core.render.json_report import encode
from genreg_core.render.outline import without_widgets
from genreg_core.render.payloads import Payload
from genreg_core.render.table_payload import WHOLE, row_payloads, table_outline, table_payload
from genreg_core.report.blocks import Block, Table
from genreg_core.report.report import Report
from genreg_core.report.section import Section

MOST_BYTES = 30_000_000
SECONDS_FOR_THE_PATH = 45
SECONDS_FOR_FOLDED_SECTIONS = 10


def bundle(report: Report, rows: bool, opened: Sequence[str] | None = None) -> Payload:
    """The opened sections for every solution, and the folded ones for the report's own solution.

    A path too large for that keeps evenly spaced solutions, and the page says so.
    """
    fit, shown = report.solution.fitted, report.solution.id
    sections = [part for part in payloads.visible_sections(report, rows) if not payloads.lacks_study(fit, part)]
    following = [part for part in sections if (part.opened if opened is None else part.title in opened)]
    writer = _Writer(rows)
    steps: dict[int, object] = {shown: (first := writer.step(report, following))}

    deadline = time.monotonic() + SECONDS_FOR_FOLDED_SECTIONS
    for section in sections:
        if section.title not in first["sections"] and time.monotonic() < deadline:
            first["sections"][section.title] = writer.section(report, section)

    deadline, size = time.monotonic() + SECONDS_FOR_THE_PATH, 0
    for solution in _coarse_to_fine(len(fit.solutions), first=[shown, fit.best, fit.initial])[1:]:
        if solution not in (fit.best, fit.initial) and (size > MOST_BYTES or time.monotonic() > deadline):
            break
        text = encode(writer.step(Report(Solution(fit, solution)), following))
        steps[solution] = orjson.Fragment(text)
        size += len(text)

    overview = payloads.overview_payload(fit, rows)
    overview["sections"] = [
        part | {"opened": any(part["title"] == section.title for section in following)}
        for part in overview["sections"]
        if part["title"] in first["sections"]
    ]
    overview |= {"heavy": False, "exports": [], "saved": sorted(steps), "savedAt": shown}
    return {"overview": overview, "plots": payloads.plots_payload(fit), "steps": steps}


def _coarse_to_fine(count: int, first: list[int]) -> list[int]:
    """Every Solution ID once, in an order whose every beginning covers the path evenly."""
    by_halving = sorted(range(1, count), key=lambda solution: -(solution & -solution))
    return list(dict.fromkeys([*first, 0, count - 1, *by_halving]))


class _Writer:
    """Writes a table whole the first time, and after that only the rows that differ, since most stay zeroed."""

    def __init__(self, rows: bool) -> None:
        self._rows = rows
        self._first_tables: dict[tuple[str, int], Table] = {}
        self._first_solution: int | None = None

    def step(self, report: Report, sections: Sequence[Section]) -> Payload:
        if self._first_solution is None:
            self._first_solution = report.solution.id
        return {
            "head": payloads.head_payload(report, self._rows),
            "nonzero": payloads.nonzero_payload(report),
            "sections": {section.title: self.section(report, section) for section in sections},
        }

    def section(self, report: Report, section: Section) -> Payload:
        def render(blocks: Sequence[Block]) -> list[Payload]:
            return [
                self._table(block, (section.title, place), report.solution.id == self._first_solution)
                if isinstance(block, Table)
                else payloads.block_payload(block)
                for place, block in enumerate(without_widgets(blocks))
            ]

        return payloads.section_payload(report, section, self._rows, render)

    def _table(self, table: Table, place: tuple[str, int], is_first: bool) -> Payload:
        if is_first:
            self._first_tables[place] = table
        elif (changed := _changed_rows(table, self._first_tables.get(place))) is not None:
            return table_outline(table) | {"changed": changed, "rows": row_payloads(table, changed)}
        return table_payload(table, WHOLE)


def _changed_rows(table: Table, first: Table | None) -> Ints | None:
    """The positions at which two tables differ, or None if their rows and columns are not the same."""
    if first is None or table.kinds != first.kinds:
        return None
    new, old = table.frame, first.frame
    if not (new.index.equals(old.index) and new.columns.equals(old.columns) and new.dtypes.equals(old.dtypes)):
        return None
    same = (new.eq(old).fillna(False) | (new.isna() & old.isna())).to_numpy(dtype=bool).all(axis=1)
    return np.flatnonzero(~same | (cells.dimmed_rows(table) != cells.dimmed_rows(first)))

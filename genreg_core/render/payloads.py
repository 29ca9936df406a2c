"""What the page's script reads, whether from the server or from inside an exported file.

Wherever `rows` is false, the reader may not see the data's rows, and nothing that reveals them is included.
"""

import logging
import traceback
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from genreg_core.errors import InputError
from genreg_core.fitted import Fitted
from genreg_core.inference.solution import Solution
from genreg_core.render import cells
from genreg_core.render.figures import plot_figure
from genreg_core.render.path_figures import paths_payload
from genreg_core.render.table_payload import View, table_payload
from genreg_core.report import formatting
from genreg_core.report.blocks import Block, Plot, Table, Text
from genreg_core.report.estimates import estimates_only
from genreg_core.report.glossary import explain
from genreg_core.report.path_plots import path_plots
from genreg_core.report.report import Report
from genreg_core.report.section import Section

Payload = dict[str, Any]
Views = Mapping[str, View]

# The overview stands above the plots. Estimates come next, so that they are on screen with them.
GROUP_ORDER = ("Overview", "Estimates", "Summary", "Fit", "Diagnostics", "Explore", "Trust")
HEAVY_ROWS = 100_000
UNAVAILABLE = "This cannot be computed for the shown solution."

_log = logging.getLogger(__name__)


def may_see(section: Section, rows: bool) -> bool:
    return rows or not section.shows_rows or section.without_rows is not None


def visible_sections(report: Report, rows: bool) -> list[Section]:
    allowed = [section for section in report.sections if may_see(section, rows)]
    return sorted(allowed, key=lambda section: (GROUP_ORDER.index(section.group), not section.opened))


def lacks_study(fit: Fitted, section: Section) -> bool:
    return section.study is not None and section.study not in fit.studies


def overview_payload(fit: Fitted, rows: bool) -> Payload:
    """What stays the same along the path."""
    report = Report(Solution(fit, fit.initial))
    sections = visible_sections(report, rows)
    terms = list(fit.term_labels)
    return {
        "title": fit.title,
        "response": fit.spec.response,
        "count": len(fit.solutions),
        "best": fit.best,
        "initial": fit.initial,
        "zones": fit.selection.zones,
        "heavy": len(fit.table) > HEAVY_ROWS,
        "terms": terms,
        "termColumns": [fit.term_columns.get(term, ()) for term in terms],
        "sections": [
            {"title": part.title, "group": part.group, "opened": part.opened, "help": explain(part.title)}
            for part in sections
        ],
        "withheld": len(report.sections) - len(sections),
        "help": {"Solution ID": explain("Solution ID")},
    }


def plots_payload(fit: Fitted) -> Payload | None:
    plots = path_plots(fit)
    return None if plots is None else paths_payload(plots)


def head_payload(report: Report, rows: bool) -> Payload:
    """The notes and the headline statistics."""
    table = report.headline
    sets = cells.headings(table)[1:]
    statistics = [
        {"name": label, "set": name if len(sets) > 1 else "", "value": text, "help": explain(label)}
        for label, *texts in cells.formatted(table, cells.raw_rows(table))
        for name, text in zip(sets, texts, strict=True)
        if text or len(sets) == 1
    ]
    return {"notes": report.notes if rows else report.shareable_notes, "statistics": statistics}


def nonzero_payload(report: Report) -> str:
    """One bit for each of the fit's terms."""
    nonzero = ~cells.dimmed_rows(estimates_only(report.solution)[0])
    return b64encode(np.packbits(nonzero).tobytes()).decode()


def estimates_payload(report: Report, views: Views) -> list[Payload]:
    """The estimates alone, which are ready at once however large the fit."""
    return [block_payload(table, views) for table in estimates_only(report.solution)]


def section_payload(
    report: Report, section: Section, rows: bool, render: Callable[[Sequence[Block]], list[Payload]]
) -> Payload:
    """A section's blocks, or why there are none. One that fails leaves the rest of the report standing."""
    if lacks_study(report.solution.fitted, section):
        return {"study": section.study}
    try:
        return {"blocks": render(report.blocks(section.title, rows))}
    except InputError as error:
        return {"error": str(error) if rows else UNAVAILABLE}
    except Exception as error:
        # The exception's own text may quote cells, so the log gets only its type and its place.
        place = "".join(traceback.format_tb(error.__traceback__))
        _log.error("The section %r failed with %s.\n%s", section.title, type(error).__name__, place)
        return {"error": UNAVAILABLE}


def block_payload(block: Block, views: Views | None = None) -> Payload:
    if isinstance(block, Table):
        return table_payload(block, (views or {}).get(block.title, View()))
    common = {"title": block.title, "help": explain(block.title)}
    if isinstance(block, Text):
        actions = [(label, int(solution)) for label, solution in block.actions]
        return common | {"kind": "text", "paragraphs": block.paragraphs, "code": block.code, "actions": actions}
    if isinstance(block, Plot):
        terms = [formatting.cell(series.name) for series in block.series] if block.lists_terms else None
        return common | {"kind": "plot", "figure": plot_figure(block), "terms": terms, "captions": block.captions}
    fallback = [block_payload(inner, views) for inner in block.fallback]
    return common | {"kind": "widget", "widget": block.kind, "data": block.data, "fallback": fallback}

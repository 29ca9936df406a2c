"""Which blocks a renderer without interaction shows, and in what order."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from genreg_core.report.blocks import Block, Plot, Table, Text, Widget

if TYPE_CHECKING:
    from genreg_core.report.report import Report


def without_widgets(blocks: Iterable[Block]) -> Iterator[Table | Text | Plot]:
    for block in blocks:
        yield from block.fallback if isinstance(block, Widget) else (block,)


def static_blocks(report: "Report", titles: Sequence[str] | None = None) -> Iterator[Table | Text | Plot]:
    """The blocks of the named sections, or of those that are opened by default."""
    if titles is None:
        titles = [section.title for section in report.sections if section.opened]
    for title in titles:
        yield from without_widgets(report.blocks(title))


def other_titles(report: "Report") -> list[str]:
    return [section.title for section in report.sections if not section.opened]


def solution_line(report: "Report") -> str:
    """Where the shown solution stands on the path, or '' for a path of one."""
    fit = report.solution.fitted
    if len(fit.solutions) == 1:
        return ""
    best = "the best" if report.solution.id == fit.best else f"the best is {fit.best}"
    return f"Solution ID {report.solution.id} of 0 to {len(fit.solutions) - 1} ({best})"

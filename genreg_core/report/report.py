"""A solution's report. Each section is computed when it is first asked for."""

from collections.abc import Iterator, Sequence

import pandas as pd

from genreg_core.errors import quoted
from genreg_core.fitted import Fitted
from genreg_core.inference.solution import Solution
from genreg_core.notes import Note
from genreg_core.numerics.threads import computing, lazy
from genreg_core.report.blocks import Block, Table, Widget
from genreg_core.report.catalog import SECTIONS
from genreg_core.report.model_summary import headline
from genreg_core.report.section import Section
from genreg_core.studies import run_study


def _applicable(fitted: Fitted) -> list[Section]:
    return [section for section in SECTIONS if section.applies(fitted)]


class Report:
    def __init__(self, solution: Solution) -> None:
        self.solution, self.title = solution, solution.fitted.title
        self._blocks: dict[tuple[str, object, int], Sequence[Block]] = {}

    @lazy
    def sections(self) -> list[Section]:
        with computing():
            return self.solution.fitted.once(_applicable)

    def blocks(self, title: str, rows: bool = True) -> Sequence[Block]:
        """A section's content; without `rows`, its coarser form if it has one."""
        section = {section.title: section for section in self.sections}[title]
        build = section.without_rows if section.without_rows and not rows else section.build
        if section.study:
            run_study(self.solution.fitted, section.study)
        key = (title, build, len(self.solution.fitted.studies))  # a finished study adds columns to other tables
        if key not in self._blocks:
            with computing():
                self._blocks[key] = build(self.solution)
        return self._blocks[key]

    def __iter__(self) -> Iterator[str]:
        return (title for section in self.sections for title in (section.title, *section.other_tables))

    def __getitem__(self, title: str) -> pd.DataFrame:
        for section in self.sections:
            if title in (section.title, *section.other_tables):
                for block in self.blocks(section.title):
                    for table in block.fallback if isinstance(block, Widget) else [block]:
                        if isinstance(table, Table) and table.title == title:
                            return table.frame.copy(deep=False)
        raise KeyError(f"This report has no table '{title}'. Its sections are: {', '.join(self)}.")

    @lazy
    def headline(self) -> Table:
        with computing():
            return headline(self.solution)

    @lazy
    def _notes(self) -> list[Note]:
        solution = self.solution
        parameters = solution.fitted.family.parameters
        resting = [p.name for p, value in zip(parameters, solution.theta, strict=True) if p.bounded and value == 0]
        boundary = (
            f"On the boundary, at 0, with no standard error: {quoted(resting)}. A simpler distribution fits as well."
        )
        with computing():
            own = [*solution.unsupported.notes, *[boundary] * bool(resting)]
        return [*solution.fitted.notes, *map(Note, own)]

    @property
    def notes(self) -> list[str]:
        return [note.text for note in self._notes]

    @property
    def shareable_notes(self) -> list[str]:
        """Those that quote no cell and name no unused column."""
        return [note.text for note in self._notes if not note.private]

"""What a report section declares about itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from genreg_core.fitted import Fitted
from genreg_core.inference.solution import Solution
from genreg_core.report.blocks import Block

Group = Literal["Overview", "Summary", "Estimates", "Fit", "Diagnostics", "Explore", "Trust"]


@dataclass(frozen=True)
class Section:
    """A pure function of a fit and a Solution ID, with what a renderer must know before calling it."""

    title: str
    build: Callable[[Solution], Sequence[Block]]
    applies: Callable[[Fitted], bool] = lambda fitted: True
    group: Group = "Fit"
    opened: bool = False
    """Part of the default report. The others are computed only when asked for."""
    shows_rows: bool = False
    """It reveals single rows, so a viewer who may not see the data does not get it."""
    without_rows: Callable[[Solution], Sequence[Block]] | None = None
    """For a section that shows rows: a coarser form, which such a viewer gets instead."""
    study: str | None = None
    """The slow study that it reads, which the page runs as a job, on request."""
    other_tables: tuple[str, ...] = ()
    """The titles of the tables that it holds beside the one with its own title."""

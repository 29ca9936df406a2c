"""The kinds of block that a report is made of. They hold raw numbers; renderers know nothing else."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

from genreg_core.arrays import Floats

NumberKind = Literal["number", "count", "p_value", "percent"]


@dataclass(frozen=True)
class Table:
    title: str
    frame: pd.DataFrame
    """Indexed by the table's first column, whose heading is the index's name. NaN or '' is a blank cell."""
    kinds: Mapping[str, NumberKind] = field(default_factory=dict)
    """How to show numbers, by column or else by row label. The default is 'number'."""
    optional: tuple[str, ...] = ()
    """Columns that the page hides until the user turns them on."""
    dimmed: Sequence[bool] = ()
    """For each row, whether it stands for something that the solution has zeroed."""
    lists_terms: bool = False
    """Its row labels are terms, so selecting one selects its path and its row in other such tables."""
    captions: tuple[str, ...] = ()
    """Lines that stand beneath the table."""


@dataclass(frozen=True)
class Text:
    title: str
    paragraphs: tuple[str, ...]
    code: bool = False
    """Show in a fixed-width face, with its line breaks."""
    actions: tuple[tuple[str, int], ...] = ()
    """Buttons, each a label and the Solution ID that it moves to."""


@dataclass(frozen=True)
class Series:
    name: str
    mark: Literal["points", "line", "dashes", "steps", "bars", "band", "intervals", "reference", "solution"]
    """A band fills from low to high along x. Intervals are horizontal, from low to high, around each x."""
    x: Floats | Sequence[str]
    y: Floats | Sequence[str]
    low: Floats | None = None
    high: Floats | None = None
    colour: int = 0
    """An index into the palette."""


@dataclass(frozen=True)
class Plot:
    title: str
    x_title: str
    y_title: str
    series: tuple[Series, ...]
    log_x: bool = False
    lists_terms: bool = False
    """Each series is named for a term and takes part in the linked selection."""
    captions: tuple[str, ...] = ()


@dataclass(frozen=True)
class Widget:
    """Something the user works with, such as the profiler. Static renderers show its fallback."""

    title: str
    kind: str
    data: Mapping[str, Any]
    fallback: tuple[Table | Text | Plot, ...] = ()


Block = Table | Text | Plot | Widget

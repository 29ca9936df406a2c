"""The report as plain text, for a terminal."""

import re
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.cells import cell_len

from genreg_core.render import cells
from genreg_core.render.outline import other_titles, solution_line, static_blocks
from genreg_core.report.blocks import Plot, Table, Text

if TYPE_CHECKING:
    from genreg_core.report.report import Report

PROSE_WIDTH = 100
_CONTROL_CHARACTERS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def report_text(report: "Report", titles: Sequence[str] | None = None) -> str:
    """The named sections, or the default report followed by the names of the others."""
    title = printable(report.title)
    parts = [f"{title}\n{'=' * cell_len(title)}\n{solution_line(report)}".rstrip()]
    parts.append("\n".join(_wrapped(f"Note: {note}", indent="      ") for note in report.notes))
    parts.extend(block_text(block) for block in static_blocks(report, titles))
    if titles is None and (others := other_titles(report)):
        parts.append(_wrapped(f"Also available: {'; '.join(others)}."))
    return "\n\n".join(filter(None, parts)) + "\n"


def block_text(block: Table | Text | Plot) -> str:
    if isinstance(block, Table):
        lines = _table_lines(block)
    elif isinstance(block, Plot):
        lines = [_wrapped(f"(A plot of {block.y_title} by {block.x_title}, drawn in the HTML report.)")]
        lines.extend(map(_wrapped, block.captions))
    elif block.code:
        lines = [printable(line) for paragraph in block.paragraphs for line in paragraph.split("\n")]
    else:
        lines = [_wrapped(paragraph) for paragraph in block.paragraphs]
    return "\n".join([printable(block.title), *lines])


def printable(text: str) -> str:
    """Spell out control characters, so that a name can neither break a row nor command the terminal."""
    return _CONTROL_CHARACTERS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def _wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(printable(text), PROSE_WIDTH, subsequent_indent=indent, break_on_hyphens=False)


def _table_lines(table: Table) -> list[str]:
    positions, captions = cells.static_rows(table)
    body = cells.formatted(table, cells.raw_rows(table, positions))
    rows = [[printable(text) for text in row] for row in [cells.headings(table), *body]]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    aligned = cells.right_aligned(table)
    return [*("  ".join(map(_padded, row, widths, aligned)).rstrip() for row in rows), *map(_wrapped, captions)]


def _padded(text: str, width: int, right: bool) -> str:
    padding = " " * (width - cell_len(text))
    return padding + text if right else text + padding

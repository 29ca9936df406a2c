"""The report as a fragment of HTML without scripts, for a notebook. It takes its colours from the page around it."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING

from genreg_core.render import cells
from genreg_core.render.outline import other_titles, solution_line, static_blocks
from genreg_core.report.blocks import Plot, Table, Text
from genreg_core.report.glossary import explain

if TYPE_CHECKING:
    from genreg_core.report.report import Report

_STYLE = """<style>
.genreg table { margin: 0; border-collapse: collapse; font-variant-numeric: tabular-nums; }
.genreg th, .genreg td { padding: 3px 10px; border-bottom: 1px solid #8883; text-align: left; }
.genreg .number { text-align: right; }
.genreg .zeroed, .genreg .caption { opacity: 0.6; }
.genreg .note { padding: 4px 10px; border-left: 3px solid #e69f00; }
.genreg h4 { margin: 18px 0 4px; }
</style>"""


def report_html(report: "Report", titles: Sequence[str] | None = None) -> str:
    """The named sections, or the default report followed by the names of the others."""
    parts = [f"<h3>{escape(report.title)}</h3>", _paragraphs([solution_line(report)], "caption")]
    parts.append(_paragraphs(report.notes, "note"))
    parts.extend(block_html(block) for block in static_blocks(report, titles))
    if titles is None and (others := other_titles(report)):
        parts.append(_paragraphs([f"Also available: {'; '.join(others)}."], "caption"))
    # The last two classes keep a notebook from reading a name with dollar signs as mathematics.
    return f'<div class="genreg tex2jax_ignore mathjax_ignore">{_STYLE}{"".join(parts)}</div>'


def block_html(block: Table | Text | Plot) -> str:
    if isinstance(block, Table):
        body = _table(block)
    elif isinstance(block, Plot):
        described = f"A plot of {block.y_title} by {block.x_title}, drawn in the interactive report."
        body = _paragraphs([described, *block.captions], "caption")
    elif block.code:
        body = "".join(f"<pre>{escape(paragraph)}</pre>" for paragraph in block.paragraphs)
    else:
        body = _paragraphs(block.paragraphs, "prose")
    return f"<h4>{escape(block.title)}</h4>{body}"


def _paragraphs(texts: Iterable[str], style: str) -> str:
    return "".join(f'<p class="{style}">{escape(text)}</p>' for text in texts if text)


def _table(table: Table) -> str:
    positions, captions = cells.static_rows(table)
    styles = [' class="number"' * right for right in cells.right_aligned(table)]
    head = "".join(
        f'<th{style} title="{escape(explain(name))}">{escape(name)}</th>'
        for name, style in zip(cells.headings(table), styles, strict=True)
    )
    rows = cells.formatted(table, cells.raw_rows(table, positions))
    body = "".join(
        ('<tr class="zeroed">' if zeroed else "<tr>")
        + "".join(f"<td{style}>{escape(text)}</td>" for text, style in zip(row, styles, strict=True))
        + "</tr>"
        for row, zeroed in zip(rows, cells.dimmed_rows(table)[positions], strict=True)
    )
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{_paragraphs(captions, 'caption')}"

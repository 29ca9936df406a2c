"""The whole report as a workbook: a sheet for each section, with raw numbers that are formatted only for show."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from io import BytesIO
from typing import TYPE_CHECKING, Any

from genreg_core.errors import InputError
from genreg_core.render import cells, payloads
from genreg_core.render.charts import CHART_ROWS, Charts, is_chartable, path_blocks
from genreg_core.render.outline import solution_line, without_widgets
from genreg_core.render.sheets import HEADING, new_workbook, write_cell
from genreg_core.report.blocks import Plot, Table, Text
from genreg_core.report.path_plots import path_plots

if TYPE_CHECKING:
    from genreg_core.report.report import Report

LONGEST_SHEET_NAME = 31
NUMBER_FORMATS = {"p_value": '[<0.0001]"<.0001";0.0000', "percent": "0.0%", "count": "General"}
NARROWEST, WIDEST = 13, 50


def report_workbook(report: "Report", rows: bool = True) -> bytes:
    """Every section, but for slow studies that have not been run.

    Without `rows`, it holds nothing that reveals a row of the data.
    """
    sections = dict(_sections(report, rows))
    file = BytesIO()
    with new_workbook(file) as book:
        writer = _Writer(book)
        front = writer.add_sheet("Report")
        sheets = {title: writer.add_sheet(title) for title in sections}
        notes = report.notes if rows else report.shareable_notes
        heading = Text(report.title, tuple(filter(None, (solution_line(report), *notes))))
        writer.link_to(front, writer.fill(front, [heading]), sheets)
        for title, blocks in sections.items():
            writer.fill(sheets[title], blocks)
    return file.getvalue()


def _sections(report: "Report", rows: bool) -> Iterator[tuple[str, Sequence[Table | Text | Plot]]]:
    fit = report.solution.fitted
    if plots := path_plots(fit):
        yield "Solution Path", list(path_blocks(plots, report.solution.id))
    for section in payloads.visible_sections(report, rows):
        if payloads.lacks_study(fit, section):
            continue
        try:
            blocks = [
                b
                for b in without_widgets(report.blocks(section.title, rows))
                if not isinstance(b, Plot) or is_chartable(b)
            ]
        except InputError as refusal:
            blocks = [Text(section.title, (str(refusal) if rows else payloads.UNAVAILABLE,))]
        if blocks:
            yield section.title, blocks


class _Writer:
    def __init__(self, book: Any) -> None:
        self._book = book
        self._title, self._caption = book.add_format({"bold": True, "font_size": 13}), book.add_format({"italic": True})
        self._headings = [book.add_format(HEADING), book.add_format(HEADING | {"align": "right"})]
        formats = NUMBER_FORMATS | {"number": "#,##0.0000", "whole": "#,##0", "extreme": "0.000E+00"}
        self._numbers = {kind: book.add_format({"num_format": code}) for kind, code in formats.items()}

    @cached_property
    def _charts(self) -> Charts:
        return Charts(self._book)

    def add_sheet(self, title: str) -> Any:
        name = re.sub(r"[\[\]:*?/\\']", " ", title.replace("Parameter Estimates for ", ""))[:LONGEST_SHEET_NAME].strip()
        if any(name.casefold() == sheet.name.casefold() for sheet in self._book.worksheets()):
            name = f"{name[: LONGEST_SHEET_NAME - 4]} {len(self._book.worksheets())}"
        sheet = self._book.add_worksheet(name)
        sheet.hide_gridlines(2)
        return sheet

    def link_to(self, front: Any, first_row: int, sheets: dict[str, Any]) -> None:
        for row, (title, sheet) in enumerate(sheets.items(), first_row):
            front.write_url(row, 0, f"internal:'{sheet.name}'!A1", string=title)
        front.set_column(0, 0, WIDEST)

    def fill(self, sheet: Any, blocks: Sequence[Table | Text | Plot]) -> int:
        """Write the blocks one below the other, and return the first free row."""
        row, widths = 0, dict[int, int]()
        for block in blocks:
            write_cell(sheet, row, 0, block.title, self._title)
            row += 1
            if isinstance(block, Table):
                row = self._table(sheet, row, block, widths)
                lines, style = block.captions, self._caption
            elif isinstance(block, Plot):
                self._charts.draw(block, sheet, row)
                row, lines, style = row + CHART_ROWS, block.captions, self._caption
            else:
                lines, style = tuple(line for paragraph in block.paragraphs for line in paragraph.split("\n")), None
            for line in lines:
                write_cell(sheet, row, 0, line, style)
                row += 1
            row += 1
        for column, width in widths.items():
            sheet.set_column(column, column, min(max(width + 2, NARROWEST), WIDEST))
        return row

    def _table(self, sheet: Any, first_row: int, table: Table, widths: dict[int, int]) -> int:
        headings, body = cells.headings(table), cells.raw_rows(table)
        for column, (heading, right) in enumerate(zip(headings, cells.right_aligned(table), strict=True)):
            write_cell(sheet, first_row, column, heading, self._headings[right])
            texts = [heading, *(values[column] for values in body if isinstance(values[column], str))]
            widths[column] = max(widths.get(column, 0), *map(len, texts))
        column_kinds = ["count", *(table.kinds.get(name) for name in table.frame.columns)]
        for row, values in enumerate(body, first_row + 1):
            row_kind = table.kinds.get(values[0], "number")
            for column, (value, kind) in enumerate(zip(values, column_kinds, strict=True)):
                write_cell(sheet, row, column, value, self._style(value, kind or row_kind))
        return first_row + 1 + len(body)

    def _style(self, value: Any, kind: str) -> Any:
        if not isinstance(value, float | int):
            return None
        size = abs(float(value))
        if kind == "number" and (0 < size < 1e-3 or size >= 1e9):
            return self._numbers["extreme"]
        return self._numbers["whole" if kind == "number" and size.is_integer() else kind]

"""Plots as Excel's own charts, which draw on a sheet of their numbers."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from genreg_core.render.figures import GREY, MOST_LEGEND_ENTRIES
from genreg_core.render.sheets import HEADING, MOST_COLUMNS, write_cell
from genreg_core.report.blocks import Plot, Series
from genreg_core.report.palette import PALETTE
from genreg_core.report.path_plots import PathPlots

CHART_ROWS = 19
MOST_PATHS = 40
MOST_SERIES = 255
TITLE_ROWS = 3


def path_blocks(plots: PathPlots, solution: int) -> Iterator[Plot]:
    """The Solution Path's largest terms and the Validation Plot, with the shown solution marked."""
    drawn = plots.x <= max(plots.x_end, plots.x[solution])
    estimates, x, here = plots.estimates[drawn], plots.x[drawn], plots.x[[solution, solution]]

    def marker(values: Any) -> Series:
        return Series(f"Solution ID {solution}", "reference", here, np.array([np.nanmin(values), np.nanmax(values)]))

    largest = np.argsort(-np.abs(estimates).max(axis=0))[:MOST_PATHS]
    if largest.size:
        lines = [Series(plots.terms[term], "line", x, estimates[:, term], colour=i) for i, term in enumerate(largest)]
        captions = (f"The {MOST_PATHS} largest of {len(plots.terms):,} terms.",) * (len(plots.terms) > MOST_PATHS)
        yield Plot("Solution Path", plots.x_title, "Scaled Estimate", (*lines, marker(estimates)), captions=captions)
    if plots.criterion is not None and np.isfinite(curve := plots.criterion[drawn]).any():
        series = (Series(plots.criterion_title, "line", x, curve), marker(curve))
        yield Plot("Validation Plot", plots.x_title, plots.criterion_title, series)


def is_chartable(plot: Plot) -> bool:
    """A scatter chart has no axis of labels. Plots that need one stand beside a table of the same numbers."""
    axes = [values for series in plot.series for values in (series.x, series.y)]
    return any(map(len, axes)) and not any(isinstance(next(iter(values), 0), str) for values in axes)


class Charts:
    """Titles and names are read from cells, since XlsxWriter would take a name like '=A!B1' for a formula."""

    def __init__(self, book: Any) -> None:
        self._book, self._heading = book, book.add_format(HEADING)
        self._sheet = book.add_worksheet("Plot Data")
        self._next_column = 0

    def draw(self, plot: Plot, sheet: Any, row: int) -> None:
        curves = [(series, *curve) for series in plot.series for curve in _curves(series)][:MOST_SERIES]
        if self._next_column + 2 * len(curves) > MOST_COLUMNS:
            return
        chart, first = self._book.add_chart({"type": "scatter"}), self._next_column
        for series, x, y in curves:
            self._column((plot.title, series.name, plot.x_title), x)
            self._column(("", "", plot.y_title), y)
            name, left = self._sheet.name, self._next_column - 2
            cells = [[name, TITLE_ROWS, column, TITLE_ROWS + len(x) - 1, column] for column in (left, left + 1)]
            chart.add_series({"name": [name, 1, left], "categories": cells[0], "values": cells[1], **_look(series)})
        axis = {"label_position": "low", "major_gridlines": {"visible": True, "line": {"color": "#eef0f4"}}}
        chart.set_x_axis(axis | {"name": [self._sheet.name, 2, first]} | ({"log_base": 10} if plot.log_x else {}))
        chart.set_y_axis(axis | {"name": [self._sheet.name, 2, first + 1]})
        chart.set_title({"none": True})
        chart.set_legend({"none": not 1 < len({series.name for series in plot.series} - {""}) <= MOST_LEGEND_ENTRIES})
        chart.set_size({"width": 680, "height": 20 * (CHART_ROWS - 1)})
        sheet.insert_chart(row, 0, chart, {"object_position": 2})

    def _column(self, titles: Sequence[str], values: Any) -> None:
        for row, title in enumerate(titles):
            write_cell(self._sheet, row, self._next_column, title, self._heading)
        for row, value in enumerate(np.where(np.isfinite(values), values, np.nan).tolist(), TITLE_ROWS):
            write_cell(self._sheet, row, self._next_column, value)
        self._next_column += 1


def _curves(series: Series) -> list[tuple[Any, Any]]:
    x, y = np.asarray(series.x, float), np.asarray(series.y, float)
    if not x.size:
        return []
    if series.mark == "band":
        return [(x, series.low), (x, series.high)]
    return [(np.repeat(x, 2)[1:], np.repeat(y, 2)[:-1])] if series.mark == "steps" else [(x, y)]


def _look(series: Series) -> dict[str, Any]:
    colour = GREY if series.mark == "reference" else PALETTE[series.colour % len(PALETTE)]
    if series.mark in ("points", "bars", "intervals"):
        return {"marker": {"type": "circle", "size": 4, "fill": {"color": colour}, "border": {"none": True}}}
    dash = "dash" if series.mark in ("band", "reference") else "solid"
    return {"marker": {"type": "none"}, "line": {"color": colour, "width": 1.25, "dash_type": dash}}

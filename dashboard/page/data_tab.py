"""The Data tab: the rows, in a grid that pages from the server, beside one column's details."""

from typing import Any

import numpy as np
import pandas as pd
from dash import Dash, Input, Output, State, dcc, html, no_update, remount
from dash_ag_grid import AgGrid

from dashboard.page import form
from dashboard.page.column_edits import edit
from dashboard.page.components import CROSS, Select, aria, button, command, fold, notes, notice, options, script
from dashboard.services import Services
from dashboard.store import Analysis
from genreg_core.arrays import Bools
from genreg_core.data.columns import default_kind
from genreg_core.errors import InputError, counted, listing, name_rows
from genreg_core.spec import parse_spec

WINDOW_COLUMNS = 100
"""The grid holds this many columns at a time, so a block of rows stays small however wide the table is."""
BLOCK_ROWS = 60
LONGEST_CELL = 200
OPERATORS = {"<": "<", "<=": "≤", ">": ">", ">=": "≥", "in": "is", "not in": "is not"}


def layout(analysis: Analysis) -> html.Div:
    starts = range(0, analysis.columns, WINDOW_COLUMNS)
    windows = {start: f"{start + 1:,} to {min(start + WINDOW_COLUMNS, analysis.columns):,}" for start in starts}
    importing = {"dialog": "import-dialog", **command("import-command", "preview")}
    bar = [
        html.Span(id="row-count", className="hint grow"),
        Select(id="column-window", label="Columns", options=options(windows), value=0, hidden=len(windows) < 2),
        button("Exclude / Include", "excludeRows", title="Leave the ticked rows out of new fits, or bring them back."),
        analysis.filename and button("Import Options…", "open", importing),
    ]
    sheet = [
        html.Div(bar, className="row wrap sheet-bar"),
        html.Div(id="row-conditions", className="row wrap sheet-notes"),
        _notes(analysis),
        html.Div(id="grid-holder", className="sheet-grid"),
    ]
    details = html.Aside(id="inspector", className="inspector stack roomy", **aria(label="Column details"))
    content = [html.Div(sheet, className="sheet"), details]
    if analysis.problem:
        content.append(_problem(analysis.problem.message, importing))
    stores = [dcc.Store(id="data-shown"), dcc.Store(id="column-command")]
    return html.Div([*content, *stores], id="pane-data", className="pane", hidden=True)


def _problem(message: str, importing: dict[str, Any]) -> html.Div:
    mending = html.Div(button("Set Import Options…", "open", importing, "primary"), className="row end")
    content = [html.H2("The file has not been read yet"), notice(message), mending]
    return html.Div(html.Div(content, className="card job-card stack roomy"), className="pane centred")


def _notes(analysis: Analysis) -> html.Div | None:
    if not analysis.notes:
        return None
    title = f"{counted(len(analysis.notes), 'note')} on how the file was read"
    return html.Div(fold(title, notes(analysis.notes), open=True), className="sheet-notes")


def register(app: Dash, services: Services) -> None:
    app.clientside_callback(
        script("followColumn"),
        Output("column-window", "value"),
        Input("column-list", "current"),
        State("column-window", "value"),
        State("column-window", "options"),
    )
    app.clientside_callback(script("refreshRows"), Input("held", "data"))

    @app.callback(
        Output("grid-holder", "children"),
        Input("data-shown", "data"),
        Input("column-window", "value"),
        form.ANALYSIS,
        prevent_initial_call=True,
    )
    def draw_grid(shown: bool, start: int, analysis_id: str) -> Any:
        table = services.store.table(analysis_id)
        return remount(_grid(table, start)) if shown and len(table) else no_update

    @app.callback(
        Output("grid", "getRowsResponse"),
        Input("grid", "getRowsRequest"),
        State("column-window", "value"),
        State("held", "data"),
        form.ANALYSIS,
        prevent_initial_call=True,
    )
    def send_rows(request: dict[str, Any] | None, start: int, held: dict[str, Any], analysis_id: str) -> Any:
        return rows_block(services.store.table(analysis_id), request, start, held) if request else no_update

    @app.callback(
        Output("row-count", "children"),
        Output("row-conditions", "children"),
        Input("data-shown", "data"),
        Input("held", "data"),
        form.ANALYSIS,
        prevent_initial_call=True,
    )
    def describe_rows(shown: bool, held: dict[str, Any], analysis_id: str) -> Any:
        if not shown:
            return no_update
        table = services.store.table(analysis_id)
        try:
            kept = int(kept_rows(table, held).sum())
        except InputError as error:
            return "", [*_conditions(held), notice(error)]
        total = counted(len(table), "row")
        return (total if kept == len(table) else f"{kept:,} of {total} go into new fits"), _conditions(held)


def kept_rows(table: pd.DataFrame, held: dict[str, Any]) -> Bools:
    from genreg_core.data.source import Source
    from genreg_core.preparation.rows import wanted_rows

    conditions = {name: held.get(name, ()) for name in ("filters", "exclude_rows")}
    return wanted_rows(Source(table), parse_spec({"response": "", **conditions}))


def _conditions(held: dict[str, Any]) -> list[html.Span]:
    chips = [
        _chip(
            f"{each['column']} {OPERATORS[each['operator']]} {listing(each['values'])}", edit("drop_filter", value=each)
        )
        for each in held.get("filters", ())
    ]
    if excluded := held.get("exclude_rows"):
        chips.append(_chip(f"Without {name_rows(row - 1 for row in excluded)}", edit("toggle_rows", value=excluded)))
    return chips


def _chip(text: str, undoing: dict[str, Any]) -> html.Span:
    undo = button(CROSS, "send", undoing, "quiet small", **aria(label=f"Remove the condition {text}"))
    return html.Span([html.Span(text, className="clip"), undo], className="chip")


def _grid(table: pd.DataFrame, start: int) -> AgGrid:
    # Fields are positions: the grid would read the dot in a name such as Sepal.Length as a path.
    window = table.iloc[:BLOCK_ROWS, start : start + WINDOW_COLUMNS]
    columns = [
        {
            "field": f"c{position}",
            "headerName": name,
            "headerTooltip": name,
            "width": min(240, max(84, 40 + 7 * max(map(len, [name, *cell_texts(column)])))),
            **({"type": "rightAligned"} if default_kind(column.dtype) == "continuous" else {}),
        }
        for position, (name, column) in enumerate(window.items(), start)
    ]
    numbering = {"field": "row", "headerName": "Row", "pinned": "left", "sortable": False, "cellClass": "row-number"}
    return AgGrid(
        id="grid",
        className="data-grid",
        style={"height": "100%"},
        columnDefs=[numbering | {"width": 36 + 8 * len(str(len(table)))}, *columns],
        defaultColDef={"suppressMovable": True},
        rowModelType="infinite",
        rowClassRules={"left-out": "params.data && params.data.out"},
        eventListeners={"firstDataRendered": ["revealColumn(params)"]},
        dashGridOptions={
            "rowHeight": 26,
            "headerHeight": 32,
            "cacheBlockSize": BLOCK_ROWS,
            "maxBlocksInCache": 20,
            "maxConcurrentDatasourceRequests": 1,  # Dash answers only the newest of several.
            "blockLoadDebounceMillis": 20,
            "infiniteInitialRowCount": len(table),
            "rowSelection": {"mode": "multiRow", "headerCheckbox": False},
            "selectionColumnDef": {"pinned": "left", "width": 36, "maxWidth": 36},
            "animateRows": False,
            "enableCellTextSelection": True,
        },
    )


def rows_block(table: pd.DataFrame, request: dict[str, Any], start: int, held: dict[str, Any]) -> dict[str, Any]:
    wanted = slice(request["startRow"], request["endRow"])
    positions = np.arange(len(table))[wanted]
    for order in request.get("sortModel", [])[:1]:
        column = table.iloc[:, int(order["colId"].removeprefix("c"))].reset_index(drop=True)
        positions = column.sort_values(ascending=order["sort"] == "asc", kind="stable").index.to_numpy()[wanted]
    try:
        left_out = ~kept_rows(table, held)[positions]
    except InputError:  # The conditions above the grid say what is wrong.
        left_out = np.zeros(len(positions), dtype=bool)
    window = table.iloc[:, start : start + WINDOW_COLUMNS].iloc[positions]
    fields = {f"c{position}": cell_texts(column) for position, (_, column) in enumerate(window.items(), start)}
    cells: dict[str, list[Any]] = {"row": (positions + 1).tolist(), "out": left_out.tolist(), **fields}
    rows = [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]
    return {"rowData": rows, "rowCount": len(table)}


def cell_texts(column: pd.Series) -> list[str]:
    """Cells as they were written, not rounded like a report's statistics."""
    values = column if pd.api.types.is_float_dtype(column.dtype) else column.astype(str)
    texts = (f"{value:.12g}" if isinstance(value, float) else str(value) for value in values.tolist())
    return ["" if missing else text[:LONGEST_CELL] for text, missing in zip(texts, column.isna().tolist(), strict=True)]

"""The import dialog: how the uploaded file is read, with a preview of the result."""

import re
from typing import Any

import pandas as pd
from dash import ALL, Dash, Input, Output, State, dcc, html, set_props

from dashboard.page import form
from dashboard.page.components import Select, TextInput, button, dialog, notes, notice, options, show_toast
from dashboard.page.data_tab import cell_texts
from dashboard.services import Services
from dashboard.store import Analysis
from genreg_core.data.columns import default_kind
from genreg_core.data.options import LABELS, SEPARATOR_NAMES, ReadOptions
from genreg_core.data.reading import Preview, preview
from genreg_core.errors import InputError

OPTIONS = {"read": ALL}
MENUS: dict[str, dict[Any, str]] = {
    "sheet": {},
    "separator": {character: name.title() for name, character in SEPARATOR_NAMES.items()},
    "decimal": {".": "Point", ",": "Comma"},
    "day_first": {True: "Day First", False: "Month First"},
}
LISTS = {"missing_values": "Such as -999; n.d.", "text_columns": "Such as Zip; Part"}
PREVIEW_ROWS = 20
PREVIEW_COLUMNS = 30


def layout(analysis: Analysis) -> html.Dialog:
    controls = [_control(name, analysis.options.get(name)) for name in LABELS]
    buttons = [
        html.Span("Fits that exist keep the data that they were made from.", className="hint grow"),
        button("Cancel", "closeDialog"),
        html.Button("Apply", id="import-apply", className="button primary"),
    ]
    return dialog(
        "import-dialog",
        f"Import options for {analysis.filename}",
        html.Div(controls, className="import-options labels-above"),
        html.Div(id="import-notes"),
        html.Div(id="import-preview", className="import-preview", tabIndex=0),
        html.Div(buttons, className="row"),
        dcc.Store(id="import-command"),
    )


def register(app: Dash, services: Services) -> None:
    store = services.store

    @app.callback(
        Output("import-preview", "children"),
        Output("import-notes", "children"),
        Input("import-command", "data"),
        Input(OPTIONS, "value"),
        form.ANALYSIS,
        prevent_initial_call=True,
    )
    def show_preview(_: Any, values: list[Any], analysis_id: str) -> tuple[Any, Any]:
        source, name = store.source(analysis_id), store.get(analysis_id).filename
        if source is None:
            return None, None
        try:
            start = preview(source, name=name, rows=PREVIEW_ROWS, **_read_options(values))
        except InputError as error:
            return None, notice(error)
        for option in LABELS:
            set_props({"read": option}, _as_detected(option, start, chosen=option in _read_options(values)))
        return _preview_table(start.table), notes(start.notes)

    @app.callback(
        Input("import-apply", "n_clicks"),
        State(OPTIONS, "value"),
        form.ANALYSIS,
        running=[(Output("import-apply", "disabled"), True, False)],
        prevent_initial_call=True,
    )
    def read_again(_: int, values: list[Any], analysis_id: str) -> None:
        before = store.get(analysis_id)
        try:
            analysis = store.reread(analysis_id, _read_options(values))
        except InputError as error:
            set_props("import-notes", {"children": notice(error)})
        else:
            if rows_may_have_moved(before, analysis) and (draft := store.draft(analysis_id)).pop("exclude_rows", None):
                store.save_draft(analysis_id, draft)
                show_toast("The rows have new numbers, so none is excluded now.")
            set_props("route", {"data": {"analysis": analysis_id, "tab": "data", "version": analysis.table_version}})


def rows_may_have_moved(before: Analysis, after: Analysis) -> bool:
    return before.rows != after.rows or any(
        before.options.get(o) != after.options.get(o) for o in ("sheet", "header_row")
    )


def _control(name: str, value: Any) -> Select | TextInput:
    common = {"id": {"read": name}, "label": LABELS[name], "title": ReadOptions.model_fields[name].description}
    if name in MENUS:
        return Select(**common, value=value, options=options(MENUS[name]), placeholder="Automatic")
    text = "; ".join(value or ()) if name in LISTS else value
    return TextInput(**common, value=text, placeholder=LISTS.get(name, "Automatic"), waits=True)


def _read_options(values: list[Any]) -> dict[str, Any]:
    """Only what the user set, since an explicit option silences the reader's own checks."""
    chosen = form.without_blanks(dict(zip(LABELS, values, strict=True)))
    for name in chosen.keys() & LISTS:
        chosen[name] = [part.strip() for part in re.split(r";|,\s", chosen[name]) if part.strip()]
    return chosen


def _as_detected(name: str, start: Preview, chosen: bool) -> dict[str, Any]:
    properties: dict[str, Any] = {"hidden": name not in start.applicable and not chosen}
    if name == "sheet":
        properties["options"] = options({sheet: sheet for sheet in start.sheets})
    if name not in LISTS:
        found = None if chosen else getattr(start.options, name)
        shown = MENUS.get(name, {}).get(found, found)
        properties["placeholder"] = "Automatic" if shown is None else f"Automatic: {shown}"
    return properties


def _preview_table(table: pd.DataFrame) -> html.Table:
    columns = [table[name] for name in table.columns[:PREVIEW_COLUMNS]]
    kinds = [default_kind(column.dtype) for column in columns]
    styles = ["number" if kind == "continuous" else "" for kind in kinds]
    head = [
        html.Th([html.Span(className=f"kind {kind}", title=kind), column.name], className=style)
        for column, kind, style in zip(columns, kinds, styles, strict=True)
    ]
    rows = [
        html.Tr([html.Td(text, className=style) for text, style in zip(row, styles, strict=True)])
        for row in zip(*map(cell_texts, columns), strict=True)
    ]
    return html.Table([html.Thead(html.Tr(head)), html.Tbody(rows)], className="plain-table")

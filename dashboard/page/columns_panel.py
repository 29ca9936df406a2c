"""The Data panel: every column with its type, shape and missing count."""

import math
from typing import Any

import orjson
import pandas as pd
from dash import Dash, Input, Output, html

from dashboard.page import form
from dashboard.page.components import Fault, PickList, TextInput, command, panel, script
from dashboard.page.home import size
from dashboard.services import Services
from dashboard.store import Analysis
from genreg_core.data.summary import glance

MISSING = {"exclude": "Leave Rows Out", "informative": "Informative Missing"}


def layout(services: Services, analysis: Analysis, entries: form.Entries) -> html.Section:
    key = ("columns", analysis.table_version)
    listed = services.cache.remember(analysis.id, key, lambda: orjson.dumps(_items(services.store.table(analysis.id))))
    columns = PickList(
        id="column-list",
        label="Columns",
        items=orjson.loads(listed),
        value=[],
        keys={"Enter": command("effect-command", "add")},
        placeholder="No column matches." if analysis.columns else "No columns yet.",
    )
    return panel(
        "Data",
        TextInput(id="column-search", label="Search columns", placeholder="Search columns", search=True),
        columns,
        html.P(id="row-settings", className="hint", hidden=True),
        Fault(fields=[name for name in form.HELD if name not in form.EFFECT_LISTS]),
        entries.choice("missing", "Missing Values", MISSING),
        aside=size(analysis),
        look="columns",
    )


def register(app: Dash, services: Services) -> None:
    app.clientside_callback(
        script("searchColumns"),
        Output("column-list", "search"),
        Input("column-search", "value"),
        prevent_initial_call=True,
    )
    app.clientside_callback(
        script("decorateColumns"),
        Output("column-list", "kinds"),
        Output("column-list", "tags"),
        Output("row-settings", "children"),
        Output("row-settings", "hidden"),
        Input("held", "data"),
        Input({"setting": "response"}, "value"),
    )


def _items(table: pd.DataFrame) -> list[dict[str, Any]]:
    return [
        {"label": column.name, "kind": column.kind, "bars": "".join(str(math.ceil(9 * bar)) for bar in column.bars)}
        | ({"missing": column.missing} if column.missing else {})
        for column in glance(table)
    ]

"""The frame of the page, and which analysis it shows."""

from html import escape
from typing import Any

from dash import Dash, Input, Output, dcc, html, remount

from dashboard.page import (
    columns_panel,
    comparison_tab,
    data_tab,
    fits,
    form,
    home,
    import_dialog,
    launch_panel,
    menus,
    model_panel,
    scatter_tab,
    share_dialog,
)
from dashboard.page.components import aria, button, command, script
from dashboard.services import Services
from dashboard.store import Analysis
from genreg_core import limits
from genreg_core.data.reading import EXTENSIONS
from genreg_core.errors import InputError

INDEX = """<!DOCTYPE html>
<html lang="en">
<head>{%%metas%%}<title>{%%title%%}</title><link rel="icon" href="%(root)sassets/workspace/logo.svg">{%%css%%}</head>
<body data-root="%(root)s" data-most-bytes="%(most_bytes)d" data-extensions="%(extensions)s">
{%%app_entry%%}{%%config%%}{%%scripts%%}{%%renderer%%}
</body>
</html>"""


def index(root: str) -> str:
    return INDEX % {"root": escape(root), "most_bytes": limits.FILE_BYTES, "extensions": ",".join(EXTENSIONS)}


def layout(services: Services) -> list[Any]:
    """It holds the first page, which is then painted without a callback."""
    first = html.Div(home.layout(services), className="first-page")
    return [dcc.Store(id="route"), dcc.Store(id="toast"), dcc.Store(id="fault"), html.Div(first, id="page")]


def register(app: Dash, services: Services) -> None:
    app.clientside_callback(script("readAddress"), Output("route", "data"), Input("page", "id"))
    app.clientside_callback(script("toast"), Input("toast", "data"), prevent_initial_call=True)
    app.clientside_callback(script("fault"), Input("fault", "data"), prevent_initial_call=True)

    @app.callback(
        Output("page", "children"),
        Input("route", "data"),
        running=[(Output("page", "aria-busy"), "true", "false")],
        prevent_initial_call=True,
    )
    def show_page(route: dict[str, Any]) -> Any:
        if not route.get("analysis"):
            return remount(home.layout(services))
        try:
            return remount(_workspace(services, services.store.get(route["analysis"]), route))
        except InputError as error:
            return remount(home.layout(services, problem=str(error)))

    @app.callback(
        Output("analysis-name", "children"), Input("analysis-command", "data"), form.ANALYSIS, prevent_initial_call=True
    )
    def rename(sent: dict[str, Any], analysis_id: str) -> html.Button:
        return _name(services.store.rename(analysis_id, sent["value"]))


def _name(analysis: Analysis) -> html.Button:
    ask = {"title": "Rename this analysis", "verb": "Rename", "entry": analysis.name}
    renaming = command("analysis-command", "rename", ask=ask)
    return button(analysis.name, "send", renaming, "quiet analysis-name clip", title=f"Rename {analysis.name}")


def _workspace(services: Services, analysis: Analysis, route: dict[str, Any]) -> html.Div:
    table = services.store.table(analysis.id)
    draft = form.within_columns(services.store.draft(analysis.id), table)
    entries = form.Entries(draft, table.columns.tolist(), menus.settled(services, analysis.id, draft))
    head = [
        home.brand(),
        html.Span("/", className="slash", **aria(hidden="true")),
        html.Div(_name(analysis), id="analysis-name", className="row grow clip"),
    ]
    panels = [
        columns_panel.layout(services, analysis, entries),
        model_panel.layout(entries),
        launch_panel.layout(entries),
    ]
    side = [html.Div(panels, className="side-scroll"), launch_panel.footer()]
    panes = [
        data_tab.layout(analysis),
        *fits.panes(),
        comparison_tab.layout(),
        scatter_tab.layout(menus.scatter_pair(table, draft)),
    ]
    return html.Div(
        [
            html.Header(head, className="side-head"),
            fits.tab_bar(services, analysis, route),
            html.Aside(side, className="side"),
            html.Main(panes, className="panes"),
            share_dialog.layout(services),
            import_dialog.layout(analysis),
            dcc.Store(id="analysis", data=analysis.id),
            dcc.Store(id="analysis-command"),
            dcc.Store(id="held", data=form.held_part(draft)),
        ],
        className="workspace",
    )

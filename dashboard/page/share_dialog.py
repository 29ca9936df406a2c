"""The Share dialog: make, copy and revoke links to a fit."""

from typing import Any

from dash import Dash, Input, Output, State, dcc, html, no_update

from dashboard.page import form
from dashboard.page.components import Tick, button, command, dialog
from dashboard.page.home import age
from dashboard.services import Services
from dashboard.store import Link

ABOUT = (
    "Anyone with a link can open this fit at the solution shown, drag along its path and read its tables. "
    "They need no key, and can change nothing."
)
ROWS = "Without this, they see estimates and summaries, but no rows, no plots of single rows and no unused columns."


def layout(services: Services) -> html.Dialog:
    rows = Tick(id="share-rows", label="Include the data rows", hint=ROWS, value=False)
    making = button("Create Link", "send", command("share-command", "create"), "primary")
    saving = button("Save as a File", "saveReport", title="One page that opens anywhere, without GenReg.")
    return dialog(
        "share-dialog",
        "Share this fit",
        html.P(ABOUT),
        _local_only() if services.settings.local_only else None,
        html.Div(rows, className="ticks-first"),
        html.Div([making, saving], className="row"),
        html.Div(id="share-links", className="stack"),
        dcc.Store(id="share-command"),
    )


def register(app: Dash, services: Services) -> None:
    @app.callback(
        Output("share-links", "children"),
        Output("share-rows", "value"),
        Input("share-command", "data"),
        State("share-rows", "value"),
        form.ANALYSIS,
        prevent_initial_call=True,
    )
    def share(sent: dict[str, Any], with_rows: bool, analysis_id: str) -> tuple[list[Any], Any]:
        fit_id = sent["fit"]
        if sent["action"] == "create":
            solution = sent["solutions"].get(fit_id, services.store.fit(analysis_id, fit_id).initial)
            services.links.create(analysis_id, fit_id, solution, with_rows=with_rows)
        elif sent["action"] == "revoke":
            services.links.revoke(analysis_id, sent["link"])
        rows = [_link_row(link, services.link_url(link)) for link in reversed(services.links.of(analysis_id, fit_id))]
        # The tick is cleared, so that rows are never shared because an earlier link had them.
        return ([html.H3("Links to this fit"), *rows] if rows else []), False if sent[
            "action"
        ] == "create" else no_update


def _local_only() -> html.Div:
    ways = [
        html.Li([html.Strong("Send a file. "), "The red line still drags in the page that Save as a File makes."]),
        html.Li(
            [html.Strong("Run a team server. "), "Start GenReg with ", html.Code("genreg serve --host 0.0.0.0"), "."]
        ),
    ]
    message = html.P(
        "Links work on this computer only, because GenReg is not listening to the network. For colleagues:"
    )
    return html.Div([message, html.Ul(ways, className="ways-out")], className="notice warning")


def _link_row(link: Link, url: str) -> html.Div:
    revoking = command("share-command", "revoke", link=link.id)
    address = [
        html.Code(url, className="grow clip"),
        button("Copy", "copy", look="small"),
        button("Revoke", "send", revoking, "quiet small", title="The link stops working at once."),
    ]
    facts = [
        html.Span(f"Solution ID {link.solution} · made {age(link.created)}", className="hint"),
        html.Span("With rows", className="badge warning")
        if link.with_rows
        else html.Span("No rows", className="badge"),
    ]
    return html.Div(
        [html.Div(address, className="row"), html.Div(facts, className="row")], className="share-link stack"
    )

"""The Model Comparison tab: a row for each fit, at its red line."""

from typing import Any

import pandas as pd
from dash import Dash, Input, Output, dcc, html

from dashboard.page import form
from dashboard.page.components import button, notice
from dashboard.page.fits import open_fits, red_lines, tab_names
from dashboard.services import Services
from genreg_core.report.formatting import cell
from genreg_core.report.glossary import explain

TEXT_COLUMNS = ("Distribution", "Estimation Method", "Validation Method")
ABOUT = (
    "Each fit is shown where its red line stands, and 1 marks the best. Fits share a table only when their likelihoods "
    "describe the same response on the same rows. RSquare is ranked only within one distribution."
)


def layout() -> html.Div:
    content = [
        html.H2("Model Comparison"),
        html.P(ABOUT, className="hint"),
        html.Div(id="comparison", className="stack roomy"),
    ]
    stack = html.Div(content, className="stack roomy")
    return html.Div(
        [stack, dcc.Store(id="comparison-request")], id="pane-comparison", className="pane page", hidden=True
    )


def register(app: Dash, services: Services) -> None:
    @app.callback(
        Output("comparison", "children"), Input("comparison-request", "data"), form.ANALYSIS, prevent_initial_call=True
    )
    def compare(sent: dict[str, Any], analysis_id: str) -> list[Any]:
        from genreg_core.report.comparison import compare_fits

        names = tab_names(services.store.get(analysis_id))
        fits, problems = open_fits(services, analysis_id, names)
        solutions = {names[id_]: solution for id_, solution in red_lines(fits, sent).items()}
        compared = compare_fits({names[id_]: fit for id_, fit in fits.items()}, solutions)
        ids = {name: id_ for id_, name in names.items()}
        groups = [_group(str(title), rows, ids) for title, rows in compared.groupby("Group", sort=False)]
        return [*map(notice, problems), *groups]


def _group(title: str, rows: pd.DataFrame, ids: dict[str, str]) -> html.Section:
    statistics = [name for name in rows.columns if name != "Group" and not name.endswith(" Rank")]
    columns = [name for name in statistics if rows[name].notna().any()]
    head = [html.Th("Fit"), *(html.Th(name, className=_alignment(name), **_help(name)) for name in columns)]
    body = [
        html.Tr(
            [html.Th(button(name, "showTab", ids[name], "link-button"), scope="row"), *(_cell(row, c) for c in columns)]
        )
        for name, row in rows.to_dict("index").items()
    ]
    table = html.Table([html.Thead(html.Tr(head)), html.Tbody(body)], className="plain-table")
    alone = html.P("No other fit can be compared with this one.", className="hint") if len(rows) == 1 else None
    return html.Section([html.H3(title), table, alone], className="card comparison")


def _alignment(column: str) -> str:
    return "" if column in TEXT_COLUMNS else "number"


def _help(column: str) -> dict[str, Any]:
    return {"data-help": explain(column)}


def _cell(row: dict[str, Any], column: str) -> html.Td:
    rank = row.get(f"{column} Rank")
    if pd.isna(rank):
        return html.Td(cell(row[column]), className=_alignment(column))
    badge = html.Span(cell(rank), className="rank", title=f"Rank {cell(rank)}")
    return html.Td([cell(row[column]), badge], className="number ranked best" if rank == 1 else "number ranked")

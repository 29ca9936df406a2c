"""The Model Comparison tab: a row for each fit, at its red line."""

from typing import Any

import pandas as pd
from dash import Dash, Input, Output, dcc, html

from dashboard.page import form
from dashboard.page.components import aria, button, command, notice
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
        if not fits:
            return list(map(notice, problems))
        solutions = {names[id_]: solution for id_, solution in red_lines(fits, sent).items()}
        compared = compare_fits({names[id_]: fit for id_, fit in fits.items()}, solutions)
        ids = {name: id_ for id_, name in names.items()}
        groups = [_group(str(title), rows, ids) for title, rows in compared.groupby("Group", sort=False)]
        return [*map(notice, problems), *groups]


def _group(title: str, rows: pd.DataFrame, ids: dict[str, str]) -> html.Section:
    statistics = [name for name in rows.columns if name != "Group" and not name.endswith(" Rank")]
    styles = {name: _style(name, rows) for name in statistics if rows[name].notna().any()}
    head = [html.Th("Fit"), *(html.Th(name, className=style, **_help(name)) for name, style in styles.items())]
    body = [
        html.Tr([_name(str(name), ids[str(name)]), *(_cell(row, column, style) for column, style in styles.items())])
        for name, row in rows.iterrows()
    ]
    table = html.Table([html.Thead(html.Tr(head)), html.Tbody(body)], className="plain-table")
    alone = html.P("No other fit can be compared with this one.", className="hint") if len(rows) == 1 else None
    return html.Section([html.H3(title), table, alone], className="card comparison")


def _style(column: str, rows: pd.DataFrame) -> str:
    return "described" if column in TEXT_COLUMNS else "number ranked" if f"{column} Rank" in rows else "number"


def _help(column: str) -> dict[str, Any]:
    return {"data-help": explain("Generalized RSquare" if column.endswith("RSquare") else column)}


def _name(name: str, fit_id: str) -> html.Th:
    actions = {
        "Relaunch": ("send", command("fit-command", "relaunch", fit=fit_id)),
        "Rename": ("renameFit", fit_id),
        "Remove": ("removeFit", fit_id),
    }
    buttons = [button(verb, *does, "quiet small", **aria(label=f"{verb} {name}")) for verb, does in actions.items()]
    content = [button(name, "showTab", fit_id, "link-button"), html.Div(buttons, className="row row-actions")]
    return html.Th(content, scope="row")


def _cell(row: pd.Series, column: str, style: str) -> html.Td:
    rank = row.get(f"{column} Rank")
    badge = None if pd.isna(rank) else html.Span(cell(rank), className="rank", title=f"Rank {cell(rank)}")
    return html.Td([cell(row[column]), badge], className=f"{style} best" if rank == 1 else style)

"""The first page: somewhere to drop a table, the recent analyses and the examples."""

from datetime import UTC, datetime
from typing import Any

from dash import Dash, Input, Output, dcc, html, set_props

from dashboard.page.components import aria, button, command, dialog, notice
from dashboard.services import Services
from dashboard.store import Analysis, Damaged
from genreg_core.errors import counted
from genreg_core.examples import EXAMPLES, Example, load_example

AGE_UNITS = (("day", 86_400), ("hour", 3_600), ("minute", 60))
MOST_DAYS_AGO = 14


def brand() -> html.A:
    return _link("GenReg", None, className="brand", title="All analyses")


def layout(services: Services, problem: str | None = None) -> html.Main:
    heading = [
        html.H1("Find the terms that matter"),
        html.P("Open a table, choose a response, and drag along the path from simple models to rich ones."),
    ]
    examples = html.Div([_example(example) for example in EXAMPLES.values()], className="examples")
    content = [
        brand(),
        problem and notice(problem),
        html.Div(heading, className="intro"),
        _drop_zone(),
        html.Section(_recent(services), id="recent", className="stack roomy"),
        html.Section([html.H2("Examples"), examples], className="stack roomy"),
        _paste_dialog(),
        dcc.Store(id="example-command"),
        dcc.Store(id="delete-command"),
    ]
    return html.Main(content, id="home", className="home")


def register(app: Dash, services: Services) -> None:
    @app.callback(
        Input("example-command", "data"),
        running=[(Output("home", "aria-busy"), "true", "false")],
        prevent_initial_call=True,
    )
    def open_example(sent: dict[str, Any]) -> None:
        example = EXAMPLES[sent["name"]]
        analysis = services.store.create_from_table(example.title, load_example(example.name), draft=example.spec)
        job = services.jobs.start_fit(analysis.id, example.spec)
        set_props("route", {"data": {"analysis": analysis.id, "fit": job.fit_id}})

    @app.callback(Output("recent", "children"), Input("delete-command", "data"), prevent_initial_call=True)
    def delete(sent: dict[str, Any]) -> list[Any]:
        services.store.delete(sent["analysis"])
        return _recent(services)


def size(analysis: Analysis) -> str:
    return f"{counted(analysis.rows, 'row')}, {counted(analysis.columns, 'column')}"


def age(moment: datetime) -> str:
    seconds = (datetime.now(UTC) - moment).total_seconds()
    if seconds > MOST_DAYS_AGO * AGE_UNITS[0][1]:
        return f"{moment.day} {moment:%b %Y}"
    ages = (f"{counted(int(seconds // length), unit)} ago" for unit, length in AGE_UNITS if seconds >= length)
    return next(ages, "just now")


def _link(content: Any, analysis_id: str | None, **attributes: Any) -> html.A:
    wiring: dict[str, Any] = {"data-action": "follow"}
    return html.A(content, href=f"./?analysis={analysis_id}" if analysis_id else "./", **wiring, **attributes)


def _drop_zone() -> html.Section:
    buttons = [
        button("Choose a File", "chooseTable", look="primary"),
        button("Paste Cells", "open", {"dialog": "paste-dialog"}),
    ]
    formats = html.P("CSV and text, Excel, OpenDocument, Parquet, SAS, SPSS, Stata or JMP", className="hint")
    content = [html.H2("Drop a table here"), formats, html.Div(buttons, className="row")]
    return html.Section(content, className="drop-zone")


def _paste_dialog() -> html.Dialog:
    return dialog(
        "paste-dialog",
        "Paste cells",
        html.Label("Copy cells from a spreadsheet, with their column names, and paste them here.", htmlFor="pasted"),
        html.Textarea(id="pasted", className="input", spellCheck="false"),
        html.Div(button("Open as a Table", "uploadPasted", look="primary"), className="row end"),
    )


def _recent(services: Services) -> list[Any]:
    rows = [*map(_recent_row, services.store.analyses()), *map(_damaged_row, services.store.damaged())]
    return [html.H2("Recent analyses"), html.Div(rows, className="card recent")] if rows else []


def _recent_row(analysis: Analysis) -> html.Div:
    contents = "Not read yet" if analysis.problem else f"{size(analysis)} · {counted(len(analysis.fits), 'fit')}"
    cells = [
        html.Span(analysis.name, className="clip"),
        html.Span(contents, className="hint"),
        html.Span(age(analysis.updated), className="hint"),
    ]
    return html.Div([_link(cells, analysis.id), _delete(analysis.id, analysis.name)], className="recent-row")


def _damaged_row(damaged: Damaged) -> html.Div:
    message = html.P(damaged.message, className="hint damaged")
    return html.Div([message, _delete(damaged.id, "the damaged analysis")], className="recent-row")


def _delete(analysis_id: str, name: str) -> html.Button:
    text = "Its table and fits are removed for good, and its shared links stop working."
    ask = {"title": f"Delete {name}?", "text": text, "verb": "Delete"}
    deleting = command("delete-command", "delete", analysis=analysis_id, ask=ask)
    return button("Delete", "send", deleting, "quiet small", **aria(label=f"Delete {name}"))


def _example(example: Example) -> html.Button:
    content = [
        html.Strong(example.title),
        html.Span(example.description, className="about"),
        html.Span(example.credit, className="credit"),
    ]
    return button(content, "send", command("example-command", "open", name=example.name), "example")

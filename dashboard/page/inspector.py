"""One column's details: its type and distribution, its levels, and which of its rows to keep."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from dash import Dash, Input, Output, State, html, no_update

from dashboard.page import form
from dashboard.page.column_edits import Column, apply_edit, edit
from dashboard.page.components import Select, TextInput, Tick, aria, button, notice, options, show_fault
from dashboard.services import Services
from genreg_core import limits
from genreg_core.data.columns import is_date, stray_cells
from genreg_core.data.summary import LevelProfile, profile_numbers
from genreg_core.errors import InputError, name_rows, quoted
from genreg_core.report.formatting import cell
from genreg_core.spec import Spec

KINDS = {kind: kind.title() for kind in form.KINDS}
TRANSFORMS = {"log": "Log", "sqrt": "Square Root", "square": "Square", "reciprocal": "Reciprocal", "exp": "Exponential"}
SPLINES = {terms: f"{terms} terms" for terms in range(2, 31)}
MOST_LEVELS_LISTED = 40


def register(app: Dash, services: Services) -> None:
    @app.callback(
        Output("inspector", "children"),
        Input("data-shown", "data"),
        Input("column-list", "current"),
        Input("held", "data"),
        State("column-list", "value"),
        form.ANALYSIS,
        prevent_initial_call=True,
    )
    def inspect(shown: bool, position: int | None, held: dict[str, Any], selected: list[int], analysis_id: str) -> Any:
        table = services.store.table(analysis_id)
        if not shown or table.columns.empty:
            return no_update
        together = table.columns[selected if position in selected else [position or 0]].tolist()
        return details(Column(table.iloc[:, position or 0], held), together)

    @app.callback(
        Input("column-command", "data"),
        State("held", "data"),
        form.ANALYSIS,
        prevent_initial_call=True,
    )
    def edit_column(sent: dict[str, Any], held: dict[str, Any], analysis_id: str) -> None:
        try:
            form.hold(apply_edit(services.store.table(analysis_id), held, sent))
        except InputError as error:
            show_fault(str(error), error.field)


def details(column: Column, together: list[str]) -> html.Div:
    """`together` are the selected columns, which all take a change of type."""
    hint = f"Applies to all {len(together):,} selected columns." if len(together) > 1 else None
    kind = Select(
        label="Type", options=options(KINDS), value=column.kind, hint=hint, sends=edit("kind", columns=together)
    )
    rest = _numbers(column) if column.kind == "continuous" else _levels(column)
    return html.Div([html.H2(column.name), kind, *rest], className="stack roomy", key=column.name)


def _setting(column: Column, keyword: str, label: str, labels: dict[Any, str], unset: str) -> Select:
    return Select(
        label=label,
        title=Spec.model_fields[keyword].description,
        options=options(labels),
        placeholder=unset,
        value=column.setting(keyword),
        sends=edit("set", column=column.name, keyword=keyword),
    )


def _facts(facts: dict[str, Any]) -> html.Dl:
    return html.Dl(
        [part for name, value in facts.items() for part in (html.Dt(name), html.Dd(cell(value)))], className="facts"
    )


def _numbers(column: Column) -> list[Any]:
    profile = profile_numbers(column.cells)
    bars = [
        html.Div(style={"height": f"{count / max(profile.counts):.1%}"}, title=f"{count:,} rows")
        for count in profile.counts
    ]
    bounds = [
        TextInput(
            label=label,
            value=next(iter(column.condition(operator)), None),
            placeholder="YYYY-MM-DD" if is_date(column.cells.dtype) else "No limit",
            sends=edit("bound", column=column.name, operator=operator),
        )
        for operator, label in ((">=", "At Least"), ("<=", "At Most"))
    ]
    modelling = [
        _setting(column, "transform", "Transform", TRANSFORMS, "None"),
        _setting(column, "splines", "Spline", SPLINES, "None"),
    ]
    return [
        html.Div(bars, className="histogram", role="img", **aria(label=f"Histogram of {column.name}"))
        if bars
        else notice("This column holds no numbers.", "warning"),
        _facts({**profile.statistics, "Missing": profile.missing}),
        html.H3("In the model"),
        html.Div(modelling, className="stack"),
        html.H3("Keep only rows"),
        html.Div(bounds, className="stack"),
    ]


def _levels(column: Column) -> list[Any]:
    # Sorting a million identifiers would take seconds, and no model can use them.
    if (distinct := column.cells.nunique()) > limits.LEVELS:
        refusal = notice(f"An effect can have at most {limits.LEVELS:,} levels.", "warning")
        return [_facts({"Levels": distinct, "Missing": column.cells.isna().sum()}), *_stray_advice(column), refusal]
    profile = column.levels()
    listed = list(islice(profile.counts, MOST_LEVELS_LISTED))
    unlisted = len(profile.counts) - len(listed)
    pooling = TextInput(
        label="Pool if Rows Under",
        field="pool",
        title=Spec.model_fields["pool_rare"].description,
        value=column.setting("pool_rare"),
        placeholder="No pooling",
        sends=edit("pool", column=column.name),
    )
    references = {level: level for level in islice(profile.counts, 10 * form.MOST_MENU_OPTIONS)}
    reference = _setting(column, "reference", "Reference Level", references, "The last")
    return [
        _facts({"Levels": len(profile.counts), "Missing": profile.missing}),
        *_spelling_advice(column, profile),
        *_stray_advice(column),
        html.H3("Levels, in order"),
        html.Div([_level(column, profile, level) for level in listed], className="levels"),
        html.P(
            f"{f'{unlisted:,} more are not listed. ' * bool(unlisted)}"
            "Untick a level to leave its rows out. Click its name to rename or merge it.",
            className="hint",
        ),
        button("Undo Renaming and Merging", "send", edit("unmerge", column=column.name), "small")
        if column.setting("merge_levels")
        else None,
        html.H3("In the model"),
        html.Div([reference if column.kind == "categorical" else None, pooling], className="stack"),
    ]


def _advice(text: str, remedies: dict[str, dict[str, Any]]) -> html.Div:
    buttons = [button(label, "send", action, "small") for label, action in remedies.items()]
    return html.Div([html.P(text), *buttons], className="notice warning stack")


def _spelling_advice(column: Column, profile: LevelProfile) -> Iterator[html.Div]:
    if merges := profile.spelling_merges():
        spellings = quoted(dict.fromkeys(level for pair in merges.items() for level in pair))
        yield _advice(f"{spellings} are spelled nearly alike.", {"Merge Them": edit("merge_alike", column=column.name)})


def _stray_advice(column: Column) -> Iterator[html.Div]:
    if len(stray := stray_cells(column.cells)):
        words = f"{quoted(column.cells.iloc[stray].unique())} in {name_rows(stray)}"
        remedies = {"Treat Those as Missing": edit("kind", columns=[column.name], value="continuous")}
        # A fit waits to be told the type, and the menu cannot choose the one that it already shows.
        if not any(column.name in column.held.get(kind, ()) for kind in form.KINDS):
            remedies["Keep as Levels"] = edit("kind", columns=[column.name], value=column.kind)
        yield _advice(f"This column holds numbers, apart from {words}.", remedies)


def _level(column: Column, profile: LevelProfile, level: str) -> html.Div:
    about, count = {"column": column.name, "level": level}, profile.counts[level]
    ask = {"title": f"Rename {level}", "text": "Another level's name merges the two.", "verb": "Rename", "entry": level}
    share = button(
        [html.Span(level, className="clip"), html.Span(f"{count:,}", className="hint")],
        "send",
        edit("rename_level", **about, ask=ask),
        "quiet small share grow",
        title=level,
        style={"--share": f"{count / max(profile.counts.values()):.0%}"},
    )
    moves = [
        button(
            arrow,
            "send",
            edit("move_level", **about, by=by),
            "quiet small move",
            disabled=level == next(end(profile.counts)),
            **aria(label=f"Move {level} {way}"),
        )
        for arrow, way, by, end in (("↑", "up", -1, iter), ("↓", "down", 1, reversed))
    ]
    keeping = Tick(
        label=f"Keep {level}",
        value=not set(column.parts(level)) <= set(column.condition("not in")),
        sends=edit("keep_level", **about),
    )
    return html.Div([keeping, share, *moves], className="row level")

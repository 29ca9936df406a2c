"""The list of effects, and the buttons that build it from the selected columns."""

from typing import Any

import pandas as pd
from dash import Dash, Input, Output, State, dcc, html

from dashboard.page import form
from dashboard.page.components import Fault, PickList, button, command, script, show_fault
from dashboard.services import Services
from genreg_core.errors import InputError
from genreg_core.spec import ROLES, parse_spec

SPLINE_TERMS = 4
BUILDERS = {
    "add": ("Add", "Add the selected columns. Shift selects a range, and Ctrl adds to the selection."),
    "cross": ("Cross", "Add the product of the selected columns, or cross them with the selected effects."),
    "squares": ("Square", "Add the selected continuous columns and their squares."),
    "splines": ("Spline", "Add the selected continuous columns as smooth curves."),
    "two_way": ("All Two-Way", "Add the selected columns and the product of every pair."),
    "response_surface": ("Response Surface", "Add the selected columns, their squares and the product of every pair."),
}
EDITORS = {
    "force": ("Force", "Never penalize or remove the selected effects. Press again to free them."),
    "remove": ("Remove", "Remove the selected effects."),
    "clear": ("Clear", "Remove every effect."),
}
Effect = list[str]


def layout() -> list[Any]:
    def buttons(labels: dict[str, tuple[str, str]], style: str) -> list[html.Button]:
        return [
            button(label, "send", command("effect-command", action), style, title=title)
            for action, (label, title) in labels.items()
        ]

    heading = html.Span("Effects", id="effect-count", className="label grow")
    removing = command("effect-command", "remove")
    return [
        html.Div([heading, *buttons(EDITORS, "quiet small")], className="row effects-head"),
        PickList(
            id="effect-list",
            label="Effects",
            value=[],
            keys={"Delete": removing, "Backspace": removing},
            placeholder="All other columns. To choose, select columns above and press Add.",
        ),
        html.Div(buttons(BUILDERS, "small"), className="effect-buttons"),
        Fault(fields=list(form.EFFECT_LISTS)),
        dcc.Store(id="effect-command"),
    ]


def register(app: Dash, services: Services) -> None:
    app.clientside_callback(
        script("listEffects"),
        Output("effect-list", "items"),
        Output("effect-list", "value"),
        Output("effect-count", "children"),
        Input("held", "data"),
        Input({"setting": "response"}, "value"),
    )

    @app.callback(
        Input("effect-command", "data"),
        State("column-list", "value"),
        State("effect-list", "value"),
        form.ANALYSIS,
        *form.STATE,
        prevent_initial_call=True,
    )
    def edit_effects(
        sent: dict[str, Any], columns: list[int], effects: list[int], analysis_id: str, *state: Any
    ) -> None:
        table, entries, held = services.store.table(analysis_id), form.entered(*state), state[-1]
        chosen = [entries["effects"][position] for position in effects]
        try:
            if sent["action"] in EDITORS:
                changes = edited(sent["action"], entries, chosen)
            else:
                changes = built(sent["action"], table, entries, table.columns[sorted(columns)].tolist(), chosen)
        except InputError as error:
            show_fault(str(error), error.field or "effects")
        else:
            form.hold(held | changes)


def edited(action: str, entries: dict[str, Any], chosen: list[Effect]) -> dict[str, Any]:
    effects, forced = entries.get("effects", []), entries.get("force", [])
    if action == "clear":
        chosen = effects
    elif not chosen:
        raise InputError("Select effects in the list first." if effects else "Add effects to the list first.")
    if action == "force":
        return {"force": _distinct([*forced, *chosen]) if _without(chosen, forced) else _without(forced, chosen)}
    left = _without(effects, chosen)
    used = {column for effect in left for column in effect}
    splines = {column: terms for column, terms in entries.get("splines", {}).items() if column in used}
    return {"effects": left, "force": _without(forced, chosen), "splines": splines}


def built(
    action: str, table: pd.DataFrame, entries: dict[str, Any], selected: list[str], chosen: list[Effect]
) -> dict[str, Any]:
    """The effects after a button has added to them."""
    from genreg_core.design import macros

    effects, splines = entries.get("effects", []), entries.get("splines", {})
    columns = _subjects(action, table, entries, selected, chosen)
    continuous = [column for column, kind in form.kinds_of(table, entries, columns).items() if kind == "continuous"]
    if action in ("squares", "splines") and not continuous:
        raise InputError("Select at least one continuous column.")
    added: list[Any]
    match action:
        case "cross":
            added = _crossed(columns, chosen) if effects else [*([c] for c in columns), *_crossed(columns, [])]
        case "squares":
            added = [*([c] for c in columns), *macros.squares(continuous)]
        case "splines":
            added, splines = [[c] for c in continuous], dict.fromkeys(continuous, SPLINE_TERMS) | splines
        case "two_way":
            added = macros.two_way(columns)
        case "response_surface":
            added = macros.response_surface(columns, set(continuous))
        case _:
            added = [[c] for c in columns]
    return {"effects": _distinct([*effects, *added]), "splines": splines}


def _subjects(
    action: str, table: pd.DataFrame, entries: dict[str, Any], selected: list[str], chosen: list[Effect]
) -> list[str]:
    """The selected columns. With none selected, macros take those of the selected effects, or of the whole model."""
    with_roles = {entries.get(role) for role in ROLES}
    if len(selected) == 1 and action in ("two_way", "response_surface"):
        selected = []  # One column has no pairs, so it was selected only to be looked at.
    if len(selected) == 1 and selected[0] != entries.get("response"):
        return selected
    if selected:
        if columns := [column for column in selected if column not in with_roles]:
            return columns
        raise InputError("The selected columns already have a role. Select others.")
    if action in ("add", "cross") or (action == "splines" and not chosen):
        raise InputError("Select columns in the Data panel first. Shift selects a range.")
    named = (column for effect in chosen or entries.get("effects") or _usable(table, entries) for column in effect)
    return [column for column in dict.fromkeys(named) if column not in with_roles]


def _usable(table: pd.DataFrame, entries: dict[str, Any]) -> list[Effect]:
    """The effects that a fit takes when none are listed."""
    from genreg_core.choices import SHAPE_THE_MENUS
    from genreg_core.data.source import Source
    from genreg_core.preparation.naming import with_effects, with_table_names

    source = Source(table)
    spec = parse_spec({name: entries[name] for name in (*SHAPE_THE_MENUS, "pool_rare") if name in entries})
    return [list(effect) for effect in with_effects(with_table_names(spec, source), source)[0].effects or ()]


def _crossed(columns: list[str], chosen: list[Effect]) -> list[Effect]:
    from genreg_core.design.design import check_term_count

    if chosen:
        check_term_count(len(chosen) * len(columns))
        return [[*effect, column] for effect in chosen for column in columns]
    if len(columns) < 2:
        raise InputError("Select two or more columns to cross, or a column and some effects.")
    return [columns]


def _key(effect: Effect) -> tuple[str, ...]:
    return tuple(sorted(effect))


def _distinct(effects: list[Any]) -> list[Effect]:
    first: dict[tuple[str, ...], Effect] = {}
    for effect in effects:
        first.setdefault(_key(effect), list(effect))
    return list(first.values())


def _without(effects: list[Effect], unwanted: list[Effect]) -> list[Effect]:
    keys = set(map(_key, unwanted))
    return [effect for effect in effects if _key(effect) not in keys]

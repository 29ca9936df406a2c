"""The form: a control for each keyword of the Spec, and what its entries mean.

Most keywords have a control of their own. Those edited piece by piece, such as effects and column types, are held
together in one store. The entries are saved with the analysis at every change.
"""

import math
import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import pandas as pd
from dash import ALL, Dash, Input, Output, State, ctx, no_update, set_props

from dashboard.page.components import Select, TextInput, Tick, options
from dashboard.services import Services
from genreg_core.data.columns import Kind, as_levels, default_kind
from genreg_core.spec import ROLES, Spec

if TYPE_CHECKING:
    from genreg_core.choices import Choice

EFFECT_LISTS = ("effects", "force")
KINDS: tuple[Kind, ...] = ("continuous", "categorical", "ordinal")
BY_COLUMN = ("levels", "reference", "merge_levels", "pool_rare", "splines", "transform")
HELD = (*EFFECT_LISTS, *KINDS, *BY_COLUMN, "filters", "exclude_rows")
NUMBERS = frozenset(
    name
    for name, schema in Spec.model_json_schema()["properties"].items()
    if {"integer", "number"} & {each.get("type") for each in schema.get("anyOf", [schema])}
)
MENUS = ("distribution", "method", "validation")
MOST_MENU_OPTIONS = 300

ANALYSIS = State("analysis", "data")
SETTINGS = {"setting": ALL}
STATE = (State(SETTINGS, "id"), State(SETTINGS, "value"), State("held", "data"))
"""What `entered` takes."""


class Entries:
    """Builds the controls from saved entries, without any that name a column which the table no longer has."""

    def __init__(self, draft: dict[str, Any], columns: list[str]) -> None:
        self.columns = columns
        self.values = within_columns(draft, set(columns))
        self.held = {name: self.values[name] for name in HELD if name in self.values}

    def _common(self, name: str, label: str) -> dict[str, Any]:
        title = Spec.model_fields[name].description
        return {"id": {"setting": name}, "field": name, "label": label, "title": title, "value": self.values.get(name)}

    def column(self, name: str, label: str, placeholder: str = "None") -> Select | TextInput:
        if len(self.columns) > MOST_MENU_OPTIONS:
            return TextInput(**self._common(name, label), suggests="column-list", placeholder="Type a column name")
        return Select(
            **self._common(name, label), options=options({c: c for c in self.columns}), placeholder=placeholder
        )

    def choice(self, name: str, label: str, labels: dict[str, str] | None = None, unset: str | None = None) -> Select:
        """Without labels, the options depend on the other entries and arrive with the menus."""
        default = Spec.model_fields[name].default
        return Select(**self._common(name, label), options=options(labels or {}), fallback=default, placeholder=unset)

    def number(self, name: str, label: str, unset: str = "Automatic") -> TextInput:
        default = Spec.model_fields[name].default
        return TextInput(**self._common(name, label), placeholder=unset if default is None else str(default))

    def tick(self, name: str, label: str, inverted: bool = False) -> Tick:
        value = self.values.get(name, Spec.model_fields[name].default)
        return Tick(**self._common(name, label) | {"value": value}, inverted=inverted)


def within_columns(draft: dict[str, Any], columns: set[str]) -> dict[str, Any]:
    kept = {name: value for name, value in draft.items() if name not in ROLES or value in columns}
    for name in kept.keys() & EFFECT_LISTS:
        effects = ([effect] if isinstance(effect, str) else effect for effect in kept[name] or ())
        kept[name] = [effect for effect in effects if columns.issuperset(effect)]
    for name in kept.keys() & KINDS:
        kept[name] = [column for column in kept[name] if column in columns]
    for name in kept.keys() & BY_COLUMN:
        kept[name] = {column: value for column, value in kept[name].items() if column in columns}
    kept["filters"] = [condition for condition in kept.get("filters", ()) if condition["column"] in columns]
    return without_blanks(kept)


def without_blanks(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value not in (None, "", [], {})}


def entered(ids: list[dict[str, str]], values: list[Any], held: dict[str, Any]) -> dict[str, Any]:
    return without_blanks({control["setting"]: value for control, value in zip(ids, values, strict=True)} | held)


def fill(ids: list[dict[str, str]], draft: dict[str, Any], columns: list[str]) -> None:
    """Replace the form's entries, from within a callback."""
    entries = Entries(draft, columns)
    for control in ids:
        default = Spec.model_fields[control["setting"]].default
        unset = default if isinstance(default, bool) else None
        set_props(control, {"value": entries.values.get(control["setting"], unset)})
    set_props("held", {"data": entries.held})


def parsed(entries: dict[str, Any]) -> dict[str, Any]:
    """The entries as keywords. Text that is no number stays as it is, for the Spec to refuse."""
    keywords = {name: as_number(value) if name in NUMBERS else value for name, value in entries.items()}
    if isinstance(lambdas := keywords.get("lambdas"), str):
        keywords["lambdas"] = [as_number(part) for part in re.split(r"[\s,;]+", lambdas) if part]
    # Effects are struck out while their column is the response, and return when it no longer is.
    for name in keywords.keys() & EFFECT_LISTS:
        keywords[name] = [effect for effect in keywords[name] if keywords.get("response") not in effect]
    return keywords


def as_number(entry: Any) -> Any:
    if isinstance(entry, str):
        with suppress(ValueError):
            return int(entry)
        with suppress(ValueError):
            return number if math.isfinite(number := float(entry)) else entry
    return entry


def keywords_to_fit(table: pd.DataFrame, entries: dict[str, Any]) -> dict[str, Any]:
    """What Go launches: hidden controls keep their entries, but have no say."""
    from genreg_core.choices import OPTIONAL_CONTROLS, menus

    keywords = parsed(entries)
    hidden = OPTIONAL_CONTROLS - menus(table, keywords).controls
    return {name: value for name, value in keywords.items() if name not in hidden}


def kind_of(column: pd.Series, entries: dict[str, Any]) -> Kind:
    return next((kind for kind in KINDS if column.name in entries.get(kind, ())), None) or default_kind(column.dtype)


def scatter_pair(table: pd.DataFrame, entries: dict[str, Any]) -> list[str] | None:
    """The response and the predictor, when the model has one of each and both are continuous."""
    named = {column for effect in entries.get("effects", ()) for column in effect} or set(table.columns.tolist())
    pair = [entries.get("response"), *named - {entries.get(role) for role in ROLES}]
    if len(pair) != 2 or pair[0] not in table.columns:
        return None
    return pair if all(kind_of(table[name], entries) == "continuous" for name in pair) else None


def register(app: Dash, services: Services) -> None:
    @app.callback(
        Output(SETTINGS, "hidden"),
        Output(SETTINGS, "value"),
        Output("menus", "data"),
        State(SETTINGS, "id"),
        Input(SETTINGS, "value"),
        Input("held", "data"),
        State(SETTINGS, "hidden"),
        State("menus", "data"),
        State("scatter-pair", "data"),
        ANALYSIS,
    )
    def follow_entries(
        ids: list[dict[str, str]],
        values: list[Any],
        held: dict[str, Any],
        were_hidden: list[bool | None],
        drawn: dict[str, Any],
        plotted: list[str] | None,
        analysis_id: str,
    ) -> tuple[list[Any], list[Any], dict[str, Any]]:
        table, entries = services.store.table(analysis_id), entered(ids, values, held)
        hidden, properties, withdrawn = _settle(table, parsed(entries))
        if ctx.triggered_id is not None:
            services.store.save_draft(analysis_id, {k: v for k, v in entries.items() if k not in withdrawn})
        # Every property that is set costs the browser a pass over the page, so only changes are sent.
        for name, now in properties.items():
            if now != drawn.get(name):
                set_props({"setting": name}, now)
        if (pair := scatter_pair(table, entries)) != plotted:
            set_props("scatter-pair", {"data": pair})
        names = [control["setting"] for control in ids]
        return (
            [no_update if (n in hidden) == bool(was) else not was for n, was in zip(names, were_hidden, strict=True)],
            [None if name in withdrawn else no_update for name in names],
            properties,
        )


def _settle(table: pd.DataFrame, keywords: dict[str, Any]) -> tuple[frozenset[str], dict[str, Any], set[str]]:
    """The controls to hide, the properties of the menus, and the choices that other entries have made impossible."""
    from genreg_core.choices import OPTIONAL_CONTROLS, menus

    keywords, properties, withdrawn = dict(keywords), {}, set()
    offered = menus(table, keywords)
    for name in MENUS:
        choices: list[Choice] = getattr(offered, f"{name}s")
        chosen = next((choice for choice in choices if choice.name == keywords.get(name)), None)
        automatic = menus(table, {k: v for k, v in keywords.items() if k != name}) if chosen else offered
        hint = None
        if chosen and chosen.reason:
            hint, offered = f"{chosen.label} no longer applies. {chosen.reason}", automatic
            withdrawn.add(name)
            del keywords[name]
        fallback = getattr(automatic, name)
        suggested = fallback if name == "distribution" and "response" in keywords else None
        properties[name] = {"options": [_option(c, suggested) for c in choices], "fallback": fallback, "hint": hint}
    censor = keywords.get("censor")
    codes = as_levels(table[censor]).labels[:MOST_MENU_OPTIONS] if censor in table.columns else ()
    for name, levels in (("event", offered.event_levels), ("censor_code", codes)):
        properties[name] = {"options": options({level: level for level in levels})}
        if name in keywords and keywords[name] not in levels:
            withdrawn.add(name)
    properties["event"]["fallback"] = offered.event_levels[-1] if offered.event_levels else None
    return OPTIONAL_CONTROLS - offered.controls, properties, withdrawn


def _option(choice: "Choice", suggested: str | None) -> dict[str, Any]:
    label = f"{choice.label} (suggested)" if choice.name == suggested else choice.label
    return {"value": choice.name, "label": label, "group": choice.group, "reason": choice.reason}

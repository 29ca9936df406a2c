"""The form: a control for each keyword of the Spec, and what its entries mean.

Most keywords have a control of their own. Those edited piece by piece, such as effects and column types, are held
together in one store.
"""

import math
import re
from contextlib import suppress
from typing import Any

import pandas as pd
from dash import ALL, State, set_props

from dashboard.page.components import Select, TextInput, Tick, options
from genreg_core.data.columns import Kind, default_kind
from genreg_core.spec import ROLES, Spec

EFFECT_LISTS = ("effects", "force")
KINDS: tuple[Kind, ...] = ("continuous", "categorical", "ordinal")
BY_COLUMN = ("levels", "reference", "merge_levels", "pool_rare", "splines", "transform")
HELD = (*EFFECT_LISTS, *KINDS, *BY_COLUMN, "filters", "exclude_rows")
NUMBERS = frozenset(
    name
    for name, schema in Spec.model_json_schema()["properties"].items()
    if {"integer", "number"} & {each.get("type") for each in schema.get("anyOf", [schema])}
)
MOST_MENU_OPTIONS = 300

ANALYSIS = State("analysis", "data")
SETTINGS = {"setting": ALL}
STATE = (State(SETTINGS, "id"), State(SETTINGS, "value"), State("held", "data"))
"""What `entered` takes."""


class Entries:
    """Builds the controls from saved entries, each with the properties that `controls` has for it."""

    def __init__(self, values: dict[str, Any], columns: list[str], controls: dict[str, dict[str, Any]]) -> None:
        self.values, self.columns, self.controls = values, columns, controls

    def _properties(self, name: str, label: str, **own: Any) -> dict[str, Any]:
        title = Spec.model_fields[name].description
        common = {"id": {"setting": name}, "field": name, "label": label, "title": title}
        return common | {"value": self.values.get(name)} | own | self.controls.get(name, {})

    def column(self, name: str, label: str, unset: str = "None") -> Select | TextInput:
        if len(self.columns) > MOST_MENU_OPTIONS:
            return TextInput(**self._properties(name, label, suggests="column-list", placeholder="Type a column name"))
        return Select(**self._properties(name, label, options=options({c: c for c in self.columns}), placeholder=unset))

    def choice(self, name: str, label: str, labels: dict[str, str] | None = None, unset: str | None = None) -> Select:
        """Without labels, the options depend on the other entries."""
        own = {"options": options(labels or {}), "fallback": Spec.model_fields[name].default, "placeholder": unset}
        return Select(**self._properties(name, label, **own))

    def number(self, name: str, label: str, unset: str = "Automatic") -> TextInput:
        default = Spec.model_fields[name].default
        return TextInput(**self._properties(name, label, placeholder=unset if default is None else str(default)))

    def tick(self, name: str, label: str, inverted: bool = False) -> Tick:
        return Tick(**self._properties(name, label, fallback=Spec.model_fields[name].default, inverted=inverted))


def within_columns(draft: dict[str, Any], table: pd.DataFrame) -> dict[str, Any]:
    """Saved entries, without any that name a column which the table has lost by being read again."""
    columns = set(table.columns.tolist())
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


def held_part(entries: dict[str, Any]) -> dict[str, Any]:
    return {name: entries[name] for name in HELD if name in entries}


def hold(entries: dict[str, Any]) -> None:
    """Set from within a callback rather than output, so that it is in place before the next command is sent."""
    set_props("held", {"data": held_part(without_blanks(entries))})


def fill(ids: list[dict[str, str]], entries: dict[str, Any]) -> None:
    """Replace the form's entries, from within a callback."""
    for control in ids:
        set_props(control, {"value": entries.get(control["setting"])})
    hold(entries)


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


def kinds_of(table: pd.DataFrame, entries: dict[str, Any], columns: list[str]) -> dict[str, Kind]:
    """Each column's type, as the user has set it or else as it was read."""
    chosen = {column: kind for kind in KINDS for column in entries.get(kind, ())}
    dtypes = table.dtypes[columns].tolist()
    as_read = {dtype: default_kind(dtype) for dtype in set(dtypes)}
    return {column: chosen.get(column, as_read[dtype]) for column, dtype in zip(columns, dtypes, strict=True)}

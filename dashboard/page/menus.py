"""Keeps the form's menus, and which controls show, in step with its entries; and saves the entries as they change."""

from typing import TYPE_CHECKING, Any

import orjson
import pandas as pd
from dash import Dash, Input, Output, State

from dashboard.page import form
from dashboard.page.components import options, script
from dashboard.services import Services
from genreg_core.data.columns import as_levels
from genreg_core.spec import ROLES

if TYPE_CHECKING:
    from genreg_core.choices import Choice

MENUS = ("distribution", "method", "validation")
Controls = dict[str, dict[str, Any]]
"""By keyword, the properties that its control should have."""


def register(app: Dash, services: Services) -> None:
    # The browser sets only the properties that differ, since each costs it a pass over the page.
    app.clientside_callback(script("applyMenus"), Input("menus", "data"), State(form.SETTINGS, "id"))

    @app.callback(
        Output("menus", "data"),
        State(form.SETTINGS, "id"),
        Input(form.SETTINGS, "value"),
        Input("held", "data"),
        form.ANALYSIS,
        prevent_initial_call=True,
    )
    def follow_entries(ids: list[dict[str, str]], values: list[Any], held: dict[str, Any], analysis_id: str) -> Any:
        entries = form.entered(ids, values, held)
        services.store.save_draft(analysis_id, entries)
        pair = scatter_pair(services.store.table(analysis_id), entries)
        return {"controls": settled(services, analysis_id, entries), "pair": pair}


def keywords_to_fit(services: Services, analysis_id: str, entries: dict[str, Any]) -> dict[str, Any]:
    """What Go launches: hidden controls keep their entries, but have no say."""
    controls = settled(services, analysis_id, entries)
    return {name: value for name, value in form.parsed(entries).items() if not controls.get(name, {}).get("hidden")}


def scatter_pair(table: pd.DataFrame, entries: dict[str, Any]) -> list[str] | None:
    """The response and the predictor, when the model has one of each and both are continuous."""
    named = {column for effect in entries.get("effects", ()) for column in effect} or set(table.columns.tolist())
    pair = [entries.get("response", ""), *named - {entries.get(role) for role in ROLES}]
    if len(pair) != 2 or pair[0] not in table.columns:
        return None
    return pair if set(form.kinds_of(table, entries, pair).values()) == {"continuous"} else None


def settled(services: Services, analysis_id: str, entries: dict[str, Any]) -> Controls:
    """Remembered, since it reads the whole response and most changes to the form do not bear on it."""
    from genreg_core.choices import SHAPE_THE_MENUS

    keywords = {name: entries[name] for name in (*SHAPE_THE_MENUS, *MENUS, "event", "censor_code") if name in entries}
    table = services.store.table(analysis_id)
    # A name that is still being typed would start a search of every column for a likely spelling.
    keywords = {name: value for name, value in keywords.items() if name not in ROLES or value in table.columns}
    key = ("menus", services.store.get(analysis_id).table_version, orjson.dumps(keywords).decode())
    return orjson.loads(services.cache.remember(analysis_id, key, lambda: orjson.dumps(_controls(table, keywords))))


def _controls(table: pd.DataFrame, keywords: dict[str, Any]) -> Controls:
    """A choice that other entries have made impossible is `withdrawn`: its control clears it and says why."""
    from genreg_core.choices import OPTIONAL_CONTROLS, menus

    offered = menus(table, keywords)
    controls: Controls = {name: {"hidden": name not in offered.controls} for name in OPTIONAL_CONTROLS}
    suggested = offered.suggested_distribution if "response" in keywords else None
    for name in MENUS:
        choices: list[Choice] = getattr(offered, f"{name}s")
        listed = [_option(choice, name == "distribution" and choice.name == suggested) for choice in choices]
        controls[name] = {"options": listed, "fallback": getattr(offered, name)}
        for choice in choices:
            if choice.name == keywords.get(name) and choice.reason:
                controls[name]["withdrawn"] = [choice.name, f"{choice.label} was set aside. {choice.reason}"]
    controls["distribution"]["fallback"] = offered.suggested_distribution
    censor = keywords.get("censor")
    codes = as_levels(table[censor].drop_duplicates().head(form.MOST_MENU_OPTIONS)).labels if censor else ()
    for name, levels in (("event", offered.event_levels), ("censor_code", codes)):
        controls[name]["options"] = options({level: level for level in levels})
        if levels and name in keywords and keywords[name] not in levels:
            controls[name]["withdrawn"] = [keywords[name], None]
    controls["event"]["fallback"] = offered.event_levels[-1] if offered.event_levels else None
    return controls


def _option(choice: "Choice", suggested: bool) -> dict[str, Any]:
    label = f"{choice.label} (suggested)" if suggested else choice.label
    return {"value": choice.name, "label": label, "group": choice.group, "reason": choice.reason}

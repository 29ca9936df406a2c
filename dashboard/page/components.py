"""The page's own Dash components, drawn by assets/workspace, and the small pieces that panels share.

Dash's dropdown cannot group its options or take a label, and indexes every option when it mounts, which stalls a form
with a dozen menus of 20,000 columns. These are thin wrappers of native controls instead.
"""

import json
import time
from collections.abc import Iterable
from typing import Any, ClassVar

from dash import ClientsideFunction, html, set_props
from dash.development.base_component import Component

CROSS = "\N{MULTIPLICATION SIGN}"


class _Own(Component):
    _namespace = "dashboard"
    _valid_wildcard_attributes: ClassVar[list[str]] = []  # type: ignore[misc]
    properties: ClassVar[tuple[str, ...]]

    def __init__(self, **properties: Any) -> None:
        self._type = type(self).__name__
        self._prop_names = self.available_properties = ["id", *self.properties]
        super().__init__(**{name: value for name, value in properties.items() if value is not None})


class _Field(_Own):
    """A labelled control. It shows the fault that names its `field`; `title` explains it on hover.

    With `sends`, made by `command`, it leaves its value alone and sends each entry as that command's `value`.
    """

    properties: ClassVar[tuple[str, ...]] = ("label", "title", "hint", "field", "value", "hidden", "disabled", "sends")


class Select(_Field):
    """`options` have a value and a label, and may have a group and a reason for being disabled.

    While the value is None it shows the option `fallback`, or else the `placeholder`. `withdrawn` is a value that it
    must give up, and the reason to show.
    """

    properties = (*_Field.properties, "options", "fallback", "placeholder", "withdrawn")


class TextInput(_Field):
    """`suggests` names a PickList whose labels complete what is typed. One that `waits` reports whole entries."""

    properties = (*_Field.properties, "placeholder", "search", "suggests", "waits")


class Tick(_Field):
    """An `inverted` box is ticked when its value is false. `fallback` stands for a value of None."""

    properties = (*_Field.properties, "inverted", "fallback")


class Fault(_Own):
    """Shows the fault that names one of its `fields`. Without any, it shows the faults that nothing else does."""

    properties = ("fields",)


class PickList(_Own):
    """`value` holds the positions of the selected `items`, and `current` that of the last one touched.

    `kinds` and `tags` decorate items by label, `marked` highlights labels, and `keys` maps keys to commands.
    """

    properties = ("label", "items", "value", "current", "search", "kinds", "tags", "marked", "keys", "placeholder")


class TabStrip(_Own):
    properties = ("tabs", "value")


def script(name: str) -> ClientsideFunction:
    """A callback written in assets/workspace."""
    return ClientsideFunction("workspace", name)


def command(store: str, action: str, **details: Any) -> dict[str, Any]:
    """A message for the callback that listens to a store.

    Rows that come and go send these rather than having callbacks of their own, which would fire as they appear.
    With `ask`, a dictionary of title, text and verb, the user confirms first; with its `entry` too, they type a value.
    """
    return {"store": store, "action": action, **details}


def button(label: Any, action: str, argument: Any = None, look: str = "", **attributes: Any) -> html.Button:
    """A button that calls one of the page's `dashboard.actions`."""
    wiring: dict[str, Any] = {"data-action": action, "data-argument": json.dumps(argument)}
    return html.Button(label, className=f"button {look}", **wiring, **attributes)


def aria(**attributes: Any) -> dict[str, Any]:
    return {f"aria-{name}": value for name, value in attributes.items()}


def dialog(name: str, title: str, *content: Any) -> html.Dialog:
    close = button(CROSS, "closeDialog", look="quiet close", **aria(label="Close"))
    head = html.Div([html.H2(title), close], className="dialog-head")
    return html.Dialog([head, *content], id=name, className="dialog", **aria(label=title))


def fold(title: Any, *content: Any, **attributes: Any) -> html.Details:
    return html.Details([html.Summary(title), html.Div(content, className="stack")], className="fold", **attributes)


def notice(message: object, tone: str = "error") -> html.P:
    return html.P(str(message), className=f"notice {tone}", role="alert" if tone == "error" else None)


def notes(texts: Iterable[str]) -> html.Ul | None:
    items = [html.Li(text) for text in texts]
    return html.Ul(items, className="notice warning notes") if items else None


def options(labels: dict[Any, str]) -> list[dict[str, Any]]:
    return [{"value": value, "label": label} for value, label in labels.items()]


def panel(title: str, *content: Any, aside: str = "", look: str = "") -> html.Section:
    head = html.Div([html.H2(title, className="eyebrow"), html.Span(aside, className="hint")], className="panel-head")
    return html.Section([head, *content], className=f"panel {look}", **aria(label=title))


def show_fault(message: str, field: str | None) -> None:
    """From within a callback, put a message at the control of that name."""
    set_props("fault", {"data": {"message": message, "field": field, "at": time.time()}})


def show_toast(text: str, failed: bool = False) -> None:
    set_props("toast", {"data": {"text": text, "failed": failed, "at": time.time()}})

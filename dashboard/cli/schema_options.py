"""Command-line options made from a pydantic schema, so that a new keyword needs no code here."""

import json
import re
from collections.abc import Iterable
from typing import Any

import click

from genreg_core.errors import InputError

Schema = dict[str, Any]
_METAVARS = {"integer": "N", "number": "X", "string": "TEXT"}


class SchemaOption(click.Option):
    """Passes on text, or lists and mappings of text; the schema converts and checks it. Unset, it passes None."""

    def __init__(self, keyword: str, field: Schema) -> None:
        self.schema = _plain(field)
        self.kind = self.schema.get("type", "string")
        flag = "--" + keyword.replace("_", "-")
        names = [f"{flag}/--no-{flag[2:]}" if self.kind == "boolean" else flag, keyword]
        repeatable = self.kind in ("array", "object")
        super().__init__(names, default=None, multiple=repeatable, metavar=self._metavar(), help=_help(field))

    def _metavar(self) -> str | None:
        if self.kind == "array":
            return "JSON" if "$ref" in self.schema["items"] else "A,B,..."
        if self.kind == "object":
            return {"array": "COLUMN=A,B,...", "object": "JSON"}.get(self._values.get("type", ""), "COLUMN=VALUE")
        return "|".join(self.schema["enum"]) if "enum" in self.schema else _METAVARS.get(self.kind)

    @property
    def _values(self) -> Schema:
        return self.schema.get("additionalProperties", {})

    def keyword_value(self, given: Any, columns: frozenset[str]) -> Any:
        if self.kind == "array":
            return [item for text in given for item in self._items(text, columns)]
        if self.kind == "object":
            return {column: value for text in given for column, value in self._pairs(text, columns)}
        return given

    def _items(self, text: str, columns: frozenset[str]) -> list[Any]:
        products = self.schema["items"].get("type") == "array"
        items = _split(text, columns, products)
        if text.startswith(("[", "{")) and items[0][0] not in columns:
            parsed = self._json(text)
            return parsed if isinstance(parsed, list) else [parsed]
        return items if products else [name for [name] in items]

    def _pairs(self, text: str, columns: frozenset[str]) -> Iterable[tuple[str, Any]]:
        cuts = [at for at, character in enumerate(text) if character == "="]
        cut = next((at for at in cuts if text[:at] in columns), None)
        if cut is None and text.startswith("{"):
            return self._json(text).items()
        if not cuts:
            raise InputError(f"{self.opts[0]} takes {self.metavar}, not '{text}'.")
        cut = cuts[0] if cut is None else cut
        column, value = text[:cut], text[cut + 1 :]
        is_list = self._values.get("type") == "array"
        return [(column, [level.strip() for level in value.split(",")] if is_list else value)]

    def _json(self, text: str) -> Any:
        try:
            return json.loads(text)
        except ValueError as error:
            raise InputError(f"{self.opts[0]} was given text that starts like JSON, but is not: {error}.") from None


def options_of(schema: Schema) -> list[SchemaOption]:
    return [SchemaOption(name, field) for name, field in schema["properties"].items()]


def given_keywords(
    options: Iterable[SchemaOption], values: dict[str, Any], columns: Iterable[str] = ()
) -> dict[str, Any]:
    names = frozenset(columns)
    given = ((option, values[str(option.name)]) for option in options)
    return {str(option.name): option.keyword_value(value, names) for option, value in given if value not in (None, ())}


def _plain(field: Schema) -> Schema:
    """The schema of a field's values other than None."""
    return next((choice for choice in field.get("anyOf", ()) if choice.get("type") != "null"), field)


def _help(field: Schema) -> str:
    default, description = field.get("default"), field.get("description", "")
    if default in (None, [], {}) or default is False:
        return description
    return f"{description} Default: {'on' if default is True else default}."


def _split(text: str, columns: frozenset[str], products: bool = False) -> list[list[str]]:
    """The items between commas, each as its factors. A column's name stays whole even if it holds a separator."""
    pieces = re.split("([,*])" if products else "(,)", text)  # Text and separators alternate.
    most_pieces = 1 + 2 * max((name.count(",") + name.count("*") for name in columns), default=0)
    items: list[list[str]] = [[]]
    start = 0
    while start < len(pieces):
        ends = range(min(len(pieces), start + most_pieces), start, -2)
        end = next((end for end in ends if "".join(pieces[start:end]).strip() in columns), start + 1)
        if name := "".join(pieces[start:end]).strip():
            items[-1].append(name)
        if pieces[end : end + 1] == [","]:
            items.append([])
        start = end + 1
    return [item for item in items if item]

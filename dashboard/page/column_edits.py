"""What each edit of a column, or of the rows in use, does to the keywords that the form holds."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from dashboard.page import form
from dashboard.page.components import command
from genreg_core.data.columns import Kind
from genreg_core.data.summary import LevelProfile, profile_levels
from genreg_core.errors import InputError

Changes = dict[str, Any]
FOR_NUMBERS = ("splines", "transform")
FOR_LEVELS = ("levels", "reference", "merge_levels", "pool_rare")


def edit(action: str, **details: Any) -> dict[str, Any]:
    return command("column-command", action, **details)


@dataclass(frozen=True)
class Column:
    """One column, as the held keywords have it."""

    cells: pd.Series
    held: dict[str, Any]

    @property
    def name(self) -> str:
        return str(self.cells.name)

    @property
    def kind(self) -> Kind:
        return form.kinds_of(self.cells.to_frame(), self.held, [self.name])[self.name]

    def setting(self, keyword: str) -> Any:
        return self.held.get(keyword, {}).get(self.name)

    def levels(self) -> LevelProfile:
        return profile_levels(self.cells, self.setting("levels") or (), self.setting("merge_levels"))

    def parts(self, level: str) -> list[str]:
        """The cells that make up a level. Filters name these, since they come before any merging."""
        if not (merges := self.setting("merge_levels")):
            return [level]
        return [
            cell for cell in dict.fromkeys([level, *merges]) if merges.get(cell, cell) == level and cell in self._cells
        ]

    @cached_property
    def _cells(self) -> frozenset[str]:
        return frozenset(profile_levels(self.cells).counts)

    def condition(self, operator: str) -> list[str]:
        mine = (each for each in self.held.get("filters", ()) if each["column"] == self.name)
        return next((list(each["values"]) for each in mine if each["operator"] == operator), [])

    def with_settings(self, **values: Any) -> Changes:
        """Set this column's entry under each keyword; a blank value removes it."""
        return {
            keyword: form.without_blanks(self.held.get(keyword, {}) | {self.name: value})
            for keyword, value in values.items()
        }

    def with_condition(self, operator: str, values: list[str]) -> Changes:
        others = [c for c in self.held.get("filters", ()) if (c["column"], c["operator"]) != (self.name, operator)]
        return {"filters": others + [{"column": self.name, "operator": operator, "values": values}] * bool(values)}


def apply_edit(table: pd.DataFrame, held: dict[str, Any], sent: dict[str, Any]) -> dict[str, Any]:
    match sent["action"]:
        case "toggle_rows":
            excluded, rows = set(held.get("exclude_rows", ())), set(sent["value"])
            changes = {"exclude_rows": sorted(excluded - rows if rows <= excluded else excluded | rows)}
        case "drop_filter":
            changes = {"filters": [each for each in held.get("filters", ()) if each != sent["value"]]}
        case "kind":
            changes = _set_kind(held, sent["columns"], sent["value"])
        case action:
            changes = COLUMN_EDITS[action](Column(table[sent["column"]], held), sent)
    return form.without_blanks(held | changes)


def _set_kind(held: dict[str, Any], columns: list[str], kind: Kind) -> Changes:
    """The columns also lose the settings that only their old type could have."""
    changed = set(columns)
    changes: Changes = {each: [name for name in held.get(each, ()) if name not in changed] for each in form.KINDS}
    changes[kind] += columns
    for keyword in {"continuous": FOR_LEVELS, "ordinal": (*FOR_NUMBERS, "reference")}.get(kind, FOR_NUMBERS):
        changes[keyword] = {name: value for name, value in held.get(keyword, {}).items() if name not in changed}
    return changes


def _set_keyword(column: Column, sent: dict[str, Any]) -> Changes:
    return column.with_settings(**{sent["keyword"]: sent["value"]})


def _pool(column: Column, sent: dict[str, Any]) -> Changes:
    rows = form.as_number(sent["value"])
    if rows is not None and not (isinstance(rows, int) and rows >= 2):
        raise InputError("Enter a whole number of rows, 2 or more.", "pool")
    return column.with_settings(pool_rare=rows)


def _move_level(column: Column, sent: dict[str, Any]) -> Changes:
    order = list(column.levels().counts)
    at = order.index(sent["level"])
    order.insert(max(0, at + sent["by"]), order.pop(at))
    return column.with_settings(levels=order)


def _merged(column: Column, renamed: dict[str, str]) -> Changes:
    """Rename levels as they now stand, in the merges, the order and the reference."""

    def follow(levels: Any) -> list[str]:
        return list(dict.fromkeys(renamed.get(level, level) for level in levels or ()))

    earlier = column.setting("merge_levels") or {}
    merges = renamed | {cell: renamed.get(level, level) for cell, level in earlier.items()}
    reference = column.setting("reference")
    return column.with_settings(
        merge_levels={cell: level for cell, level in merges.items() if cell != level},
        levels=follow(column.setting("levels")),
        reference=renamed.get(reference, reference),
    )


def _rename_level(column: Column, sent: dict[str, Any]) -> Changes:
    return _merged(column, {sent["level"]: sent["value"].strip() or sent["level"]})


def _unmerge(column: Column, _: dict[str, Any]) -> Changes:
    """A merged level's parts take its place in the order, and the first of them is the reference if it was."""
    order = [cell for level in column.setting("levels") or () for cell in column.parts(level)]
    reference = next(iter(column.parts(column.setting("reference") or "")), None)
    return column.with_settings(merge_levels=None, levels=order, reference=reference)


def _keep_level(column: Column, sent: dict[str, Any]) -> Changes:
    parts = column.parts(sent["level"])
    others = [cell for cell in column.condition("not in") if cell not in parts]
    return column.with_condition("not in", others if sent["value"] else [*others, *parts])


def _bound(column: Column, sent: dict[str, Any]) -> Changes:
    return column.with_condition(sent["operator"], [sent["value"].strip()] if (sent["value"] or "").strip() else [])


COLUMN_EDITS: dict[str, Callable[[Column, dict[str, Any]], Changes]] = {
    "set": _set_keyword,
    "pool": _pool,
    "move_level": _move_level,
    "rename_level": _rename_level,
    "merge_alike": lambda column, _: _merged(column, column.levels().spelling_merges()),
    "unmerge": _unmerge,
    "keep_level": _keep_level,
    "bound": _bound,
}

"""Matches a spec's column names to a table, and chooses the effects when the spec leaves them open."""

import re
from itertools import chain
from typing import Any

import numpy as np

from genreg_core.data.columns import ColumnFinder, except_for, stray_cells
from genreg_core.data.source import Source
from genreg_core.design.design import Effect, check_term_count
from genreg_core.design.learning import is_identifier, level_kinds
from genreg_core.errors import InputError, quoted
from genreg_core.notes import Note
from genreg_core.spec import Spec

COLUMN_LISTS = ("categorical", "ordinal", "continuous")
COLUMN_MAPS = ("levels", "reference", "merge_levels", "pool_rare", "splines", "transform")
NEVER_EFFECTS = ("response", "response_upper", "censor", "validation_column")
COUNTER_NAME = re.compile(
    r"(?i)(^|[^a-z])(id|row|no|nr|num|number|index|obs|case|record|unnamed|column 1)([^a-z]|$)|^#$"
)
MOSTLY_EMPTY = 0.5


def with_table_names(spec: Spec, source: Source) -> Spec:
    find = ColumnFinder(source.names)
    changes: dict[str, Any] = {role: find(column, role) for role, column in spec.roles.items()}
    changes |= {key: tuple(find(column, key) for column in getattr(spec, key)) for key in COLUMN_LISTS}
    changes |= {key: {find(column, key): value for column, value in getattr(spec, key).items()} for key in COLUMN_MAPS}
    changes["filters"] = tuple(
        rule.model_copy(update={"column": find(rule.column, "filters")}) for rule in spec.filters
    )
    for key in ("effects", "force"):
        if effects := getattr(spec, key):
            check_term_count(len(effects))
            changes[key] = _named_effects(effects, find, key)
    return spec.model_copy(update=changes)


def _named_effects(effects: tuple[Effect, ...], find: ColumnFinder, key: str) -> tuple[Effect, ...]:
    """Without repeats, in whatever order a product's columns were given."""
    if max(map(len, effects)) == 1 and find.knows(chain.from_iterable(effects)):
        return tuple(dict.fromkeys(effects))
    distinct: dict[Effect, Effect] = {}
    for effect in effects:
        named = tuple(find(column, key) for column in effect)
        distinct.setdefault(tuple(sorted(named)), named)
    return tuple(distinct.values())


def with_effects(spec: Spec, source: Source) -> tuple[Spec, list[Note]]:
    notes: list[Note] = []
    if spec.effects is None:
        roles = set(spec.roles.values())
        candidates = except_for(tuple(source.names), roles)
        unusable = _unusable_columns(spec, source, candidates)
        for reason in dict.fromkeys(unusable.values()):
            columns = [column for column, own in unusable.items() if own == reason]
            notes.append(Note(f"Left out of the effects, as {reason}: {quoted(columns)}.", private=True))
        spec = spec.model_copy(update={"effects": tuple(zip(except_for(candidates, unusable)))})
    else:
        used = set(chain.from_iterable(spec.effects))
        for role in NEVER_EFFECTS:
            if (column := getattr(spec, role)) in used:
                role_name = role.replace("_", " ").removesuffix(" column")
                raise InputError(f"'{column}' is the {role_name} column. Remove it from the effects.", "effects")
    if not spec.effects:
        raise InputError(" ".join(["Choose at least one effect.", *(note.text for note in notes)]), "effects")
    if spec.force:
        by_columns = {tuple(sorted(effect)): effect for effect in spec.effects}
        if absent := ["*".join(effect) for effect in spec.force if tuple(sorted(effect)) not in by_columns]:
            raise InputError(
                f"Only effects can be forced in, and the model lacks {quoted(absent)}. Add it first.", "force"
            )
        spec = spec.model_copy(update={"force": tuple(by_columns[tuple(sorted(effect))] for effect in spec.force)})
    return spec, notes


def _unusable_columns(spec: Spec, source: Source, columns: tuple[str, ...]) -> dict[str, str]:
    kinds, unusable = level_kinds(source, spec), {}
    numeric = except_for(columns, kinds)
    with_levels = list(filter(kinds.__contains__, columns))
    counts = np.ones(len(source))
    for column in filter(None, (spec.freq, spec.trials)):
        counts *= np.nan_to_num(source.numbers(column))
    for column in (*source.not_finite(numeric), *with_levels):
        missing = source.missing(column)
        if missing.mean() > MOSTLY_EMPTY:
            unusable[column] = "mostly empty"
        elif column in kinds and column not in spec.pool_rare:
            identifies = is_identifier(len(source.levels(column).labels), counts[~missing])
            if identifies and not stray_cells(source.table[column]).size:
                unusable[column] = "identifiers"
    plain = except_for(numeric, source.other_types)
    first, last = source.ends(plain)
    for i in np.flatnonzero((last - first == len(source) - 1) & (len(source) > 2)).tolist():
        if COUNTER_NAME.search(plain[i]) and (np.diff(source.numbers(plain[i])) == 1).all():
            unusable[plain[i]] = "identifiers"
    return unusable

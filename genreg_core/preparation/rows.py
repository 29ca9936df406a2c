"""Decides, once, which rows a model uses."""

import operator
from itertools import chain

import numpy as np
import pandas as pd

from genreg_core.arrays import Bools, Ints
from genreg_core.data.columns import as_numbers, except_for, is_date, stray_cells
from genreg_core.data.source import Source
from genreg_core.design.learning import level_kinds
from genreg_core.design.transforms import TRANSFORMS, transformed, transformed_name
from genreg_core.errors import InputError, counted, listing, name_rows, quoted
from genreg_core.notes import Note
from genreg_core.spec import RowFilter, Spec

NUMERIC_ROLES = ("response_upper", "freq", "weight", "offset", "exposure", "trials")
COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def refuse_rows(faulty: Bools, rows: Ints, column: str, field: str, problem: str, remedy: str) -> None:
    """Raise if any of the rows is faulty: "'cost' is negative in rows 4 and 9. Correct them."."""
    if faulty.any():
        raise InputError(f"'{column}' {problem} in {name_rows(rows[faulty])}. {remedy}", field)


def refuse_words(source: Source, column: str, positions: Ints, field: str, remedy: str) -> None:
    if positions.size:
        words = quoted(source.table[column].iloc[positions].unique())
        raise InputError(f"'{column}' has text ({words}) in {name_rows(positions)}. {remedy}", field)


def wanted_rows(source: Source, spec: Spec) -> Bools:
    """The rows that the filters and exclusions let through."""
    wanted = np.ones(len(source), bool)
    for rule in spec.filters:
        wanted &= _passes(source, rule)
    if beyond := [row for row in spec.exclude_rows if row > len(source)]:
        raise InputError(
            f"The table has {counted(len(source), 'row')}, so it has no row {listing(beyond)}.", "exclude_rows"
        )
    wanted[np.array(spec.exclude_rows, int) - 1] = False
    return wanted


def _passes(source: Source, rule: RowFilter) -> Bools:
    if rule.operator in COMPARISONS:
        dated = is_date(source.other_types.get(rule.column))
        given = pd.Series(rule.values, dtype=object)
        limits = as_numbers(pd.to_datetime(given, errors="coerce", format="ISO8601") if dated else given)
        if len(limits) != 1 or np.isnan(limits[0]):
            wanted = "one date, such as 2024-01-31" if dated else "one number"
            raise InputError(
                f"The filter on '{rule.column}' compares with {quoted(rule.values)}. Give {wanted}.", "filters"
            )
        return COMPARISONS[rule.operator](source.numbers(rule.column), limits[0])
    if rule.column in source.other_types:
        found = source.levels(rule.column)
        listed = np.array([*(label in rule.values for label in found.labels), False])[found.codes]
    else:
        listed = np.isin(source.numbers(rule.column), as_numbers(pd.Series(rule.values, dtype=object)))
    return listed if rule.operator == "in" else ~listed


def used_rows(source: Source, spec: Spec) -> tuple[Ints, list[Note]]:
    wanted, notes = wanted_rows(source, spec), []
    if not wanted.any():
        raise InputError("The filters and exclusions leave no rows. Loosen them.", "filters")
    if not wanted.all():
        notes.append(Note(f"Filters and exclusions leave out {counted(int((~wanted).sum()), 'row')}."))
    for role in ("freq", "weight"):
        if column := getattr(spec, role):
            wanted &= source.numbers(column) != 0
            if not wanted.any():
                raise InputError(f"'{column}' is 0 in every row, so no row counts. Choose another column.", role)
    gaps = _role_gaps(source, spec, wanted) | _predictor_gaps(source, spec, wanted)
    costs = {column: int(lost) for column, gap in gaps.items() if (lost := (gap & wanted).sum())}
    used = wanted.copy()
    for column in costs:
        used &= ~gaps[column]
    if costs:
        worst_first = sorted(costs, key=costs.__getitem__, reverse=True)
        each = ", ".join(f"'{column}' {costs[column]:,}" for column in worst_first[:30])
        each += f", and {len(costs) - 30:,} more columns" * (len(costs) > 30)
        if not used.any():
            raise InputError(
                f"Every row lacks a value that the model needs (missing values by column: {each}). "
                "Remove the emptiest columns, or turn on Informative Missing.",
                "response" if worst_first[0] == spec.response else "effects",
            )
        lost = int(wanted.sum() - used.sum())
        notes.append(Note(f"Missing values leave out {counted(lost, 'row')} of {wanted.sum():,}. By column: {each}."))
    return np.flatnonzero(used), notes


def _number_gaps(source: Source, spec: Spec, column: str, field: str, wanted: Bools) -> Bools:
    numbers, everywhere = source.numbers(column), np.arange(len(source))
    if column in source.other_types and column not in spec.continuous:
        words = np.flatnonzero(wanted & np.isnan(numbers) & ~source.missing(column))
        refuse_words(
            source, column, words, field, "It must hold numbers: correct those cells, or choose another column."
        )
    if not (spec.response_upper and field in ("response", "response_upper")):
        refuse_rows(
            wanted & np.isinf(numbers), everywhere, column, field, "is infinite", "Correct or exclude those rows."
        )
    if transform := spec.transform.get(column):
        outside = wanted & np.isfinite(numbers) & ~np.isfinite(transformed(numbers, transform))
        remedy = (
            f"{transformed_name(column, transform)} needs {TRANSFORMS[transform].needs}; choose another transformation."
        )
        refuse_rows(outside, everywhere, column, "transform", "cannot be transformed", remedy)
    return np.isnan(numbers)


def _role_gaps(source: Source, spec: Spec, wanted: Bools) -> dict[str, Bools]:
    gaps = {}
    for role, column in spec.roles.items():
        numeric = role in NUMERIC_ROLES or (
            role == "response" and (column in spec.continuous or column not in source.other_types)
        )
        gaps[column] = _number_gaps(source, spec, column, role, wanted) if numeric else source.missing(column)
    if spec.response_upper:  # an empty limit is an open one
        gaps[spec.response] = gaps[spec.response] & gaps.pop(spec.response_upper)
    return gaps


def _predictor_gaps(source: Source, spec: Spec, wanted: Bools) -> dict[str, Bools]:
    kinds = level_kinds(source, spec)
    columns = dict.fromkeys(chain.from_iterable(spec.effects or ()))
    numeric = except_for(tuple(columns), kinds)
    suspects = dict.fromkeys(
        [*source.not_finite(numeric), *(c for c in spec.transform if c in columns and c not in kinds)]
    )
    gaps = {column: _number_gaps(source, spec, column, "effects", wanted) for column in suspects}
    for column in filter(columns.__contains__, kinds):
        if column not in spec.categorical and column not in spec.ordinal:
            remedy = (
                "Its other cells are numbers. Correct the text, make the column continuous to treat the text as "
                "missing, or make it categorical."
            )
            refuse_words(source, column, stray_cells(source.table[column]), "effects", remedy)
        gaps[column] = source.levels(column).codes < 0
    return gaps if spec.missing == "exclude" else {}

"""Learns a design's levels, centres, fills and knots from the rows."""

from dataclasses import replace
from itertools import chain

import numpy as np

from genreg_core import limits
from genreg_core.arrays import Bools, Floats, Ints
from genreg_core.data.columns import Kind, as_levels, default_kind, except_for, is_date
from genreg_core.data.source import Source
from genreg_core.design.design import Design
from genreg_core.design.factors import Categorical, Factor, Numeric
from genreg_core.design.transforms import transformed
from genreg_core.errors import InputError, quoted
from genreg_core.spec import Spec

IDENTIFIER_SHARE = 0.9
LONGEST_LIST_OF_LEVELS = 20


def level_kinds(source: Source, spec: Spec) -> dict[str, Kind]:
    """The columns that are read as levels. All others are numbers."""
    kinds: dict[str, Kind] = {column: default_kind(dtype) for column, dtype in source.other_types.items()}
    for column in chain(spec.levels, spec.reference, spec.merge_levels, spec.pool_rare):
        if kinds.get(column, "continuous") == "continuous":
            kinds[column] = "categorical"
    kinds.update(dict.fromkeys(spec.continuous, "continuous"))
    kinds.update(dict.fromkeys(spec.categorical, "categorical"))
    kinds.update(dict.fromkeys(spec.ordinal, "ordinal"))
    return {column: kind for column, kind in kinds.items() if kind != "continuous"}


def ordered_levels(source: Source, spec: Spec, column: str, rows: Ints) -> tuple[tuple[str, ...], Ints]:
    """The levels that these rows have, merged and ordered as the spec says, and each row's level or -1."""
    order, merge = spec.levels.get(column, ()), spec.merge_levels.get(column)
    found = as_levels(source.table[column], order, merge) if order or merge else source.levels(column)
    if order and not set(order) & set(found.labels):
        raise InputError(f"'{column}' has none of the levels {quoted(order)}. It has {quoted(found.labels)}.", "levels")
    codes = found.codes[rows]
    present = np.bincount(codes + 1, minlength=len(found.labels) + 1)[1:] > 0
    labels = tuple(label for label, seen in zip(found.labels, present, strict=True) if seen)
    return labels, np.append(np.cumsum(present) - 1, -1)[codes]


def is_identifier(n_levels: int, counts: Floats) -> bool:
    """`counts` is how many observations each row with a level stands for. A short table of counts may list them."""
    n_rows = len(counts) if n_levels > LONGEST_LIST_OF_LEVELS else counts.sum()
    return bool(n_levels > 2 and n_levels >= IDENTIFIER_SHARE * n_rows)


def learn_design(source: Source, spec: Spec, rows: Ints, counts: Floats, training_mass: Floats) -> Design:
    """Levels come from all the used rows, so that each can be scored; every number, from the training rows alone.

    `counts` says how many observations each used row stands for, and `training_mass` is zero outside training.
    """
    effects, kinds = spec.effects or (), level_kinds(source, spec)
    products = [effect for effect in effects if len(effect) > 1] if max(map(len, effects)) > 1 else []
    in_products = set(chain.from_iterable(products))
    special = kinds.keys() | source.other_types.keys() | spec.transform.keys() | spec.splines.keys() | in_products
    factors: dict[str, Factor] = {}
    design = Design(effects, factors)
    columns = design.columns
    gapped: set[str] = set()
    if spec.missing == "informative":
        suspects = source.not_finite(except_for(columns, kinds))
        gapped = {column for column in suspects if np.isnan(source.numbers(column)[rows]).any()}
    for effect in products:
        if repeated := [column for column in effect if column in kinds and effect.count(column) > 1]:
            raise InputError(f"'{repeated[0]}' has levels, so it cannot be squared. Remove that effect.", "effects")
    training = training_mass > 0
    for column in filter((special | gapped).__contains__, columns):
        if column in kinds:
            factors[column] = _learn_levels(source, spec, column, kinds[column], rows, counts, training)
            continue
        factor = Numeric(column, spec.transform.get(column), is_date(source.other_types.get(column)))
        factor = _learn_numbers(
            factor, source, rows[training], training_mass[training], column in gapped, spec.splines.get(column)
        )
        if column in in_products and spec.center_polynomials:
            values = factor.values(source, rows[training], in_product=True)
            means = np.average(values, axis=0, weights=training_mass[training])
            factor = replace(factor, centres=tuple((means * (np.abs(means) > 1e-14 * np.abs(values).max())).tolist()))
        factors[column] = factor
    design.check_size(len(rows))
    return design


def _learn_numbers(
    factor: Numeric, source: Source, rows: Ints, mass: Floats, gapped: bool, spline_terms: int | None
) -> Numeric:
    if not gapped and not spline_terms:
        return factor
    values = transformed(source.numbers(factor.column)[rows], factor.transform)
    values, mass = values[~np.isnan(values)], mass[~np.isnan(values)]
    if gapped:
        factor = replace(factor, fill=float(np.average(values, weights=mass)) if values.size else 0.0)
    if not spline_terms:
        return factor
    distinct, shares = np.unique(values), np.linspace(0, 1, spline_terms + 1)
    if len(distinct) <= spline_terms:
        raise InputError(
            f"A spline with {spline_terms} terms needs more than {spline_terms} different values, and "
            f"'{factor.column}' has {len(distinct)} in the rows that it is fitted to. Use fewer terms, or no spline.",
            "splines",
        )
    knots = np.quantile(values, shares, weights=mass, method="inverted_cdf")
    return replace(
        factor, knots=tuple((knots if (np.diff(knots) > 0).all() else np.quantile(distinct, shares)).tolist())
    )


def learns_in_folds(design: Design) -> bool:
    return any(isinstance(f, Numeric) and (f.fill is not None or f.knots) for f in design.factors.values())


def relearned(design: Design, source: Source, rows: Ints, mass: Floats) -> Design:
    """The same terms, with fills and knots from a fold's own training rows."""
    factors = {
        column: _learn_numbers(factor, source, rows, mass, factor.fill is not None, max(len(factor.knots) - 1, 0))
        for column, factor in design.factors.items()
        if isinstance(factor, Numeric)
    }
    return Design(design.effects, design.factors | factors)


def _learn_levels(
    source: Source, spec: Spec, column: str, kind: Kind, rows: Ints, counts: Floats, training: Bools
) -> Categorical:
    for keyword in ("transform", "splines"):
        if column in getattr(spec, keyword):
            raise InputError(f"'{column}' has levels, and only numbers take that. Make it continuous first.", keyword)
    labels, codes = ordered_levels(source, spec, column, rows)
    aliases, default_reference = dict(spec.merge_levels.get(column, {})), None
    if column in spec.pool_rare:
        sizes = np.bincount(codes + 1, counts * training, len(labels) + 1)[1:]
        rare = {label for label, size in zip(labels, sizes, strict=True) if size < spec.pool_rare[column]}
        if rare:
            common = tuple(label for label in labels if label not in rare)
            other, default_reference = _unused("Other", common), (common or (None,))[-1]
            aliases = {value: other if level in rare else level for value, level in aliases.items()}
            aliases, labels = dict.fromkeys(sorted(rare), other) | aliases, (*common, other)
    _check_level_count(column, len(labels), counts[codes >= 0])
    missing_level = _unused("Missing", labels) if (codes < 0).any() else None
    reference = spec.reference.get(column, default_reference or (labels or (missing_level,))[-1])
    labels = labels if missing_level is None else (*labels, missing_level)
    if reference not in labels:
        raise InputError(
            f"The rows used have no level '{reference}' of '{column}'. Choose among {quoted(labels)}.", "reference"
        )
    coding = "steps" if kind == "ordinal" else spec.coding
    return Categorical(column, labels, labels.index(reference), coding, aliases, missing_level)


def _unused(label: str, taken: tuple[str, ...]) -> str:
    return _unused(f"({label})", taken) if label in taken else label


def _check_level_count(column: str, n_levels: int, counts: Floats) -> None:
    if is_identifier(n_levels, counts):
        raise InputError(
            f"'{column}' has {n_levels:,} different values in {len(counts):,} rows, so it identifies rows rather than "
            "explains them. Remove it from the effects, or make it continuous if it holds measurements.",
            "effects",
        )
    if n_levels > limits.LEVELS:
        raise InputError(
            f"'{column}' has {n_levels:,} levels, and the limit is {limits.LEVELS:,}. "
            "Pool its rare levels, or remove it.",
            "effects",
        )

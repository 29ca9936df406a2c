"""Comparisons between two settings of a predictor, as differences in the linear predictor."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import sparse

from genreg_core.arrays import Bools, Floats, Ints
from genreg_core.data.source import Source
from genreg_core.design.design import Design
from genreg_core.design.factors import Categorical, Factor, Numeric
from genreg_core.errors import listing
from genreg_core.fitted import Fitted
from genreg_core.inference.solution import Solution
from genreg_core.inference.wald import Estimates
from genreg_core.numerics.threads import block_slices
from genreg_core.report.formatting import brief

MOST_LEVELS_PAIRED = 6
BLOCK_CELLS = 4_000_000


@dataclass(frozen=True)
class Contrast:
    label: str
    terms: Sequence[int] | Ints
    weights: Sequence[float] | Floats
    note: str = ""
    spans_range: bool = False


def contrasts_of(solution: Solution) -> list[Contrast]:
    """For the solution's effects: each column by itself, and then the terms of products of different columns."""
    design = solution.fitted.design
    own: dict[str, list[int]] = {}
    partners: dict[str, dict[str, None]] = {}
    products = []
    for effect in solution.active_effects.tolist():
        columns = dict.fromkeys(design.effects[effect])
        if len(columns) == 1:
            own.setdefault(design.effects[effect][0], []).append(effect)
            continue
        products.append(effect)
        for column in columns:
            partners.setdefault(column, {}).update(columns)
    found: list[Contrast] = []
    for column, effects in own.items():
        others = [_resting_value(design.factor(other)) for other in partners.get(column, ()) if other != column]
        found += _of_column(solution.fitted, column, effects, f"Only with {listing(others)}." if others else "")
    note = "A ratio of ratios: how much one column changes the other's ratio."
    terms = np.intersect1d(design.terms_of(products), solution.terms).tolist()
    return found + [Contrast(design.term_labels[term], [term], [1.0], note) for term in terms]


def _resting_value(factor: Factor) -> str:
    """Where a column's products vanish, so that the other columns' main effects are all that is left."""
    if isinstance(factor, Categorical):
        if factor.coding == "effect":
            return f"{factor.name} averaged over its levels"
        return f"{factor.name} at {factor.levels[_base_level(factor)]}"
    if factor.knots:
        return f"{factor.name} {'averaged over the rows' if factor.centres else 'at its lowest'}"
    return f"{factor.name} at its mean" if factor.centres else f"{factor.name} at 0"


def _base_level(factor: Categorical) -> int:
    return 0 if factor.coding == "steps" else factor.reference


def _of_column(fitted: Fitted, column: str, effects: list[int], condition: str) -> Iterator[Contrast]:
    design, factor = fitted.design, fitted.design.factor(column)
    first = int(design.starts[effects[0]])
    if isinstance(factor, Categorical):
        yield from _between_levels(factor, first, condition)
        return
    if factor.knots or any(len(design.effects[effect]) > 1 for effect in effects):
        yield from _along_a_curve(fitted, factor, effects, condition)
    else:
        yield Contrast(f"{factor.name}, per {'day' if factor.date else 'unit'}", [first], [1.0], condition)
        span = fitted.once(_term_spans)[first]
        yield Contrast(f"{factor.name}, over its range", [first], [span], condition, spans_range=True)
    for effect in effects:
        if factor.fill is not None and len(design.effects[effect]) == 1:
            yield Contrast(f"{column}: missing vs its mean", [design.starts[effect + 1] - 1], [1.0], condition)


def _term_spans(fitted: Fitted) -> Floats:
    values = fitted.data.problem.matrix.values
    spans = values.max(axis=0) - values.min(axis=0)
    return spans.toarray() if sparse.issparse(spans) else spans


def _between_levels(factor: Categorical, first_term: int, condition: str) -> Iterator[Contrast]:
    base = _base_level(factor)
    others = [level for level in range(len(factor.levels)) if level != base]
    pairs = [(level, base) for level in others]
    if len(factor.levels) <= MOST_LEVELS_PAIRED:
        pairs += [(later, earlier) if base == 0 else (earlier, later) for earlier, later in combinations(others, 2)]
    if not pairs:
        return
    levels, bases = np.array(pairs).T
    differences = factor.contrasts[levels] - factor.contrasts[bases]
    terms, weights = (np.split(part, differences.indptr[1:-1]) for part in (differences.indices, differences.data))
    for (level, other), own_terms, own_weights in zip(pairs, terms, weights, strict=True):
        label = f"{factor.column}: {factor.levels[level]} vs {factor.levels[other]}"
        yield Contrast(label, first_term + own_terms, own_weights, condition)


def _along_a_curve(fitted: Fitted, factor: Numeric, effects: list[int], condition: str) -> Iterator[Contrast]:
    """A unit's worth changes along a spline or a polynomial, so stated values are compared instead."""
    design = fitted.design
    values = fitted.data.source.numbers(factor.column)[fitted.data.rows_of("Training")]
    seen = ~np.isnan(values)
    if not seen.any():
        return
    mass = fitted.data.problem.sample.mass[seen]
    points = np.quantile(values[seen], [0, 0.25, 0.75, 1], weights=mass, method="inverted_cdf")
    curve: Design = design.restricted(effects)
    rows = curve.matrix(Source(pd.DataFrame({factor.column: points})), np.arange(len(points))).dense()
    shown = [str(np.datetime64(int(np.floor(point)), "D")) if factor.date else brief(point, 5) for point in points]
    # The extremes are cells of single rows, and this table reaches readers who may not see those.
    shown[0], shown[3] = "its smallest", "its largest value"
    for name, low, high in (("across its middle half", 1, 2), ("over its range", 0, 3)):
        note = f"Curved, so no one ratio per unit: this is {shown[high]} vs {shown[low]}. {condition}".strip()
        yield Contrast(f"{factor.column}, {name}", design.terms_of(effects), rows[high] - rows[low], note, low == 0)


@dataclass(frozen=True)
class Compared:
    """One entry for each contrast, for each linear predictor in turn."""

    estimates: Estimates
    zeroed: Bools
    unsupported: Bools


def compare(solution: Solution, contrasts: Sequence[Contrast]) -> Compared:
    starts = np.cumsum([0, *(len(contrast.terms) for contrast in contrasts)])
    cells = np.concatenate([c.weights for c in contrasts]), np.concatenate([c.terms for c in contrasts]), starts
    everywhere = sparse.csr_array(cells, (len(contrasts), solution.fitted.design.n_terms))
    weights, slopes = everywhere[:, solution.terms], solution.coefficients[:, 1:]

    def touches(matrix: sparse.csr_array, marked: Bools) -> Bools:
        return (abs(matrix) @ marked.T.astype(float)).T.ravel() > 0

    in_model = solution.path.active[0] | (slopes != 0)
    zeroed, unsupported = ~touches(weights, in_model), touches(everywhere, solution.unsupported.mask[:, 1:])
    tested = ~(zeroed | unsupported | touches(weights, in_model & ~solution.tested[:, 1:]))
    errors = np.full(len(tested), np.nan)
    if tested.any():
        blocks = block_slices(len(contrasts), BLOCK_CELLS // (1 + len(solution.factor)))
        factors = (np.ascontiguousarray(own.T) for own in solution.factor[..., 1:].swapaxes(0, 1))
        spreads = [np.linalg.norm(weights[block] @ factor, axis=1) for factor in factors for block in blocks]
        errors[tested] = np.concatenate(spreads)[tested]
    values = (weights @ slopes.T).T.ravel()
    return Compared(
        Estimates(values, errors, solution.error_df, solution.fitted.spec.significance), zeroed, unsupported
    )

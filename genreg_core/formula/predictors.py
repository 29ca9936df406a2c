"""A model's linear predictors, as expressions in the columns of a table."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, count

import numpy as np

from genreg_core.arrays import Floats
from genreg_core.design.design import Effect
from genreg_core.design.factors import Categorical, Numeric
from genreg_core.formula.expressions import (
    ByLevel,
    Cell,
    Expression,
    Function,
    Largest,
    LevelCode,
    Step,
    call,
    times,
    total,
)
from genreg_core.inference.model import Model
from genreg_core.numerics.threads import lazy

FORWARD: dict[str, Function] = {
    "log": "log",
    "sqrt": "sqrt",
    "square": "square",
    "reciprocal": "reciprocal",
    "exp": "exp",
}
TRUTH_SPELLINGS = {"True": ("TRUE", "true", "1"), "False": ("FALSE", "false", "0")}
"""How spreadsheets and databases hold the levels of a true-or-false column."""


class _Levels:
    def __init__(self, factor: Categorical, name: str) -> None:
        self.factor = factor
        codes = {level: code for code, level in enumerate(factor.levels, 1)}
        missing_code = None if factor.missing_level is None else codes[factor.missing_level]
        texts = {text: factor.aliases.get(text, text) for text in (*codes, *factor.aliases)}
        known = {text: codes[level] for text, level in texts.items() if level in codes and text.strip()}
        if known.keys() - {factor.missing_level} <= TRUTH_SPELLINGS.keys():
            known |= {other: code for text, code in known.items() for other in TRUTH_SPELLINGS.get(text, ())}
        self._code = Step(f"{name}_level", LevelCode(factor.column, factor.levels, known, missing_code))

    def combination(self, weights: Floats, in_product: bool) -> Expression:
        return ByLevel(self._code, tuple((self.factor.contrasts @ weights).tolist()))


class _Numbers:
    def __init__(self, factor: Numeric, name: str, reused: bool) -> None:
        self.factor, self._name = factor, name
        self._cell: Expression = Cell(factor.column, factor.date, factor.fill is not None)
        if factor.transform or factor.fill is not None:
            self._cell = Step(f"{name}_cell", self._cell)
        value = call(FORWARD[factor.transform], self._cell) if factor.transform else self._cell
        if factor.fill is not None:
            value = call("filled", self._cell, value, float(factor.fill))
        changed = value is not self._cell
        self.value: Expression = Step(name, call("finite", value) if changed else value) if changed or reused else value

    @lazy
    def _spline_pieces(self) -> list[Expression]:
        """The position between the outer knots, and its truncated cube beyond each knot."""
        first, span = self.factor.knots[0], self.factor.knots[-1] - self.factor.knots[0]
        position = Step(f"{self._name}_position", times(1 / span, total(self.value, -first)))
        beyond = (Largest((total(position, (first - knot) / span), 0.0)) for knot in self.factor.knots)
        return [position, *(Step(f"{self._name}_cube{i}", call("cube", part)) for i, part in enumerate(beyond, 1))]

    def _spline(self, weights: Floats) -> Expression:
        """`Numeric.spline_powers`, multiplied out."""
        knots = np.array(self.factor.knots)
        line, *bends = self.factor.spline_weights @ weights
        cubes = np.array([*bends, -sum(bends)]) * (knots[-1] - knots[0]) / (knots[-1] - knots[:-1])
        return total(*map(times, np.array([line, *cubes, -cubes.sum()]).tolist(), self._spline_pieces))

    def combination(self, weights: Floats, in_product: bool) -> Expression:
        """The sum of its terms, each times its weight."""
        factor, own = self.factor, weights[: self.factor.width(in_product=True)]
        centres = factor.centres if in_product else ()
        if factor.knots:
            value = total(self._spline(own), -float(own @ centres) if centres else 0.0)
        else:
            value = times(float(own[0]), total(self.value, -centres[0]) if centres else self.value)
        if len(own) < len(weights) and weights[-1]:
            return total(value, times(float(weights[-1]), call("is_missing", self._cell)))
        return value


def linear_predictors(model: Model) -> list[Expression]:
    """Offset and exposure included."""
    design, spec = model.design, model.spec
    uses, names = Counter(chain.from_iterable(design.effects)), (f"x{number}" for number in count(1))
    columns: dict[str, _Levels | _Numbers] = {}
    for column, name in zip(design.columns, names, strict=False):
        factor = design.factor(column)
        reused = uses[column] > 1 or column in design.factors or len(model.coefficients) > 1
        columns[column] = _Levels(factor, name) if isinstance(factor, Categorical) else _Numbers(factor, name, reused)
    roles = (("offset", spec.offset, None), ("exposure", spec.exposure, "log"))
    offsets = [_Numbers(Numeric(column, log), role, False).value for role, column, log in roles if column]

    predictors = []
    for intercept, *held in model.coefficients.tolist():
        slopes = np.zeros(design.n_terms)
        slopes[model.terms] = held
        by_effect = zip(design.effects, np.split(slopes, design.starts[1:-1]), strict=False)
        parts = chain.from_iterable(_effect_parts(effect, columns, own) for effect, own in by_effect)
        predictors.append(total(intercept, *parts, *offsets))
    return predictors


def _effect_parts(effect: Effect, columns: dict[str, _Levels | _Numbers], slopes: Floats) -> Iterator[Expression]:
    """The widest column takes in the slopes, so there is a part only for each choice among the others' terms."""
    if len(effect) == 1:
        yield columns[effect[0]].combination(slopes, in_product=False)
        return
    members = [columns[column] for column in effect]
    widths = [member.factor.width(in_product=True) for member in members]
    widest = widths.index(max(widths))
    grid = np.moveaxis(slopes.reshape(widths), widest, -1)
    # Even with no slope left, one part stays, so that a row that `predict` cannot score gets no number here either.
    for others in np.argwhere(grid.any(axis=-1)).tolist() or [[0] * (len(effect) - 1)]:
        weights = [np.eye(1, width, term)[0] for width, term in zip(grid.shape, others, strict=False)]
        weights.insert(widest, grid[tuple(others)])
        yield times(*(member.combination(own, in_product=True) for member, own in zip(members, weights, strict=True)))

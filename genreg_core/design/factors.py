"""How one column becomes terms."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from scipy import sparse

from genreg_core.arrays import Bools, Floats, Ints
from genreg_core.data.cells.numbers import parse_number
from genreg_core.data.source import Source
from genreg_core.design.transforms import TRANSFORMS, transformed, transformed_name
from genreg_core.numerics.threads import lazy
from genreg_core.spec import level_label

MISSING, UNSEEN = -1, -2
Rows = slice | Ints


@dataclass(frozen=True)
class Numeric:
    column: str
    transform: str | None = None
    date: bool = False
    """Its numbers are days from 1970-01-01."""
    fill: float | None = None
    """Stands in for a missing value, after the transformation. The main effect then has an indicator too."""
    knots: tuple[float, ...] = ()
    """A natural cubic spline, with a term for each knot but the first: the curve's height there, above the first."""
    centres: tuple[float, ...] = ()
    """What is subtracted from each term inside a product."""
    kind: Literal["numeric"] = "numeric"

    @property
    def name(self) -> str:
        return transformed_name(self.column, self.transform)

    def width(self, in_product: bool) -> int:
        return max(len(self.knots) - 1, 1) + (self.fill is not None and not in_product)

    def labels(self, in_product: bool) -> list[str]:
        if self.knots:
            labels = [f"Spline({self.name})[{number}]" for number in range(1, len(self.knots))]
        elif in_product and any(self.centres):
            shift = np.format_float_positional(-self.centres[0], 4, fractional=False, sign=True, trim="-")
            shift = f"{-self.centres[0]:+.0f}" if abs(self.centres[0]) >= 1e4 else shift
            labels = [f"({self.name}{shift if len(shift) < 14 else f'{-self.centres[0]:+.4g}'})"]
        else:
            labels = [self.name]
        return labels if in_product or self.fill is None else [*labels, f"{self.column} Is Missing"]

    @lazy
    def spline_weights(self) -> Floats:
        """From `spline_powers` to the terms."""
        return np.linalg.inv(self.spline_powers(np.array(self.knots[1:])))

    def spline_powers(self, values: Floats) -> Floats:
        """Rows x terms: a line, and for each inner knot a truncated cubic that is straight beyond the last."""
        first, span = self.knots[0], self.knots[-1] - self.knots[0]
        position, knots = (values[:, None] - first) / span, (np.array(self.knots[:-1]) - first) / span
        cubics = (np.maximum(position - knots, 0) ** 3 - np.maximum(position - 1, 0) ** 3) / (1 - knots)
        return np.hstack([position, cubics[:, :-1] - cubics[:, -1:]])

    def values(self, source: Source, rows: Rows, in_product: bool) -> Floats:
        values = transformed(source.numbers(self.column)[rows], self.transform)
        filled = values if self.fill is None else np.where(np.isnan(values), self.fill, values)
        terms = self.spline_powers(filled) @ self.spline_weights if self.knots else filled[:, None]
        if in_product:
            return terms - np.array(self.centres) if self.centres else terms
        return terms if self.fill is None else np.column_stack([terms, np.isnan(values)])

    def faults(self, source: Source) -> Iterator[tuple[Bools, str]]:
        """Rows that cannot be scored, with the reason."""
        numbers, missing = source.numbers(self.column), source.missing(self.column)
        if self.fill is None:
            yield missing, f"'{self.column}' is missing"
            yield ~missing & ~np.isfinite(numbers), f"'{self.column}' is not a number"
        else:
            yield np.isinf(numbers), f"'{self.column}' is not a number"
        if self.transform:
            outside = np.isfinite(numbers) & ~np.isfinite(transformed(numbers, self.transform))
            yield outside, f"{self.name} needs {TRANSFORMS[self.transform].needs}"


@dataclass(frozen=True)
class Categorical:
    column: str
    levels: tuple[str, ...]
    reference: int
    coding: Literal["indicator", "effect", "steps"]
    aliases: dict[str, str] = field(default_factory=dict)
    """Values that count as another level, because they were merged or pooled."""
    missing_level: str | None = None
    kind: Literal["categorical"] = "categorical"

    @property
    def name(self) -> str:
        return self.column

    def width(self, in_product: bool) -> int:
        return max(len(self.levels) - 1, 1)

    def labels(self, in_product: bool) -> list[str]:
        levels, reference = self.levels, self.levels[self.reference]
        if len(levels) == 1:
            parts = [reference]
        elif self.coding == "steps":
            parts = [f"{level}-{levels[self._step_from(i)]}" for i, level in enumerate(levels) if i]
        else:
            parts = [
                level if self.coding == "effect" else f"{level}-{reference}" for level in levels if level != reference
            ]
        return [f"{self.column}[{part}]" for part in parts]

    def _step_from(self, level: int) -> int:
        """Missing has no place in the order, so it is compared with the first level."""
        return 0 if self.levels[level] == self.missing_level else level - 1

    @lazy
    def contrasts(self) -> sparse.csr_array:
        """Levels x terms."""
        count = len(self.levels)
        if count == 1:
            return sparse.csr_array((1, 1))
        if self.coding == "steps":
            steps = np.tri(count, count - 1, -1)
            steps[-1, : count - 2] *= self._step_from(count - 1) > 0
            return sparse.csr_array(steps)
        contrasts = sparse.lil_array(sparse.eye_array(count, format="csr")[:, np.arange(count) != self.reference])
        if self.coding == "effect":
            contrasts[[self.reference]] = -np.ones(count - 1)
        return sparse.csr_array(contrasts)

    def codes(self, source: Source) -> Ints:
        """Each row's level, or MISSING or UNSEEN."""
        found, index = source.levels(self.column), {level: i for i, level in enumerate(self.levels)}
        index |= {value: index[level] for value, level in self.aliases.items() if level in index}
        if source.table[self.column].dtype.kind in "iufb":
            index |= _as_read_alone(index)
        known = [index.get(label, UNSEEN) for label in found.labels]
        return np.array([*known, MISSING if self.missing_level is None else self.levels.index(self.missing_level)])[
            found.codes
        ]

    def values(self, source: Source, rows: Rows, in_product: bool) -> sparse.csr_array:
        return self.contrasts[self.codes(source)[rows]]

    def faults(self, source: Source) -> Iterator[tuple[Bools, str]]:
        codes = self.codes(source)
        yield codes == MISSING, f"'{self.column}' is missing"
        yield codes == UNSEEN, f"'{self.column}' has a level that the model was not fitted on"


def _as_read_alone(index: dict[str, int]) -> dict[str, int]:
    """What levels such as 5% and TRUE become in a file that holds no other text. Two that become one match neither."""
    found: dict[str, int] = {}
    for label, level in index.items():
        number = parse_number(label)
        if number and label != level_label(number.with_point):
            spellings = {level_label(number.value(mark)) for mark in ".,"}
        else:
            spellings = {label.capitalize()}
        for spelling in spellings:
            found[spelling] = level if found.get(spelling, level) == level else UNSEEN
    return found


Factor = Numeric | Categorical

"""Many settings that move one predictor at a time, at the cost of only the effects which that predictor is in."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from genreg_core.arrays import Floats
from genreg_core.data.source import Source
from genreg_core.design.factors import Categorical, Factor
from genreg_core.inference.profiling.surface import Surface

Line = Callable[[Floats], Floats]
"""From walkers x candidate values of one predictor, to predictors x walkers x candidates of the linear predictor."""


@dataclass(frozen=True)
class Share:
    """An effect as one of its columns sees it."""

    power: int
    """How many times the column is in the product; 0 for its main effect."""
    others: tuple[int, ...]
    coefficients: Floats
    """The other columns' terms x (predictors x the column's own terms)."""


def shares_by_dial(surface: Surface) -> list[list[Share]]:
    model, design = surface.model, surface.model.design
    slopes = np.zeros((len(model.coefficients), design.n_terms))
    slopes[:, model.terms] = model.coefficients[:, 1:]
    shares: list[list[Share]] = [[] for _ in surface.dials]
    for effect, start, stop in zip(design.effects, design.starts, design.starts[1:], strict=False):
        in_product = len(effect) > 1
        tensor = slopes[:, start:stop].reshape(-1, *(design.factor(column).width(in_product) for column in effect))
        for column in dict.fromkeys(effect):
            own = [axis for axis, name in enumerate(effect, 1) if name == column]
            others = [axis for axis, name in enumerate(effect, 1) if name != column]
            rows = int(np.prod([tensor.shape[axis] for axis in others]))
            places = tuple(surface.places[effect[axis - 1]] for axis in others)
            arranged = tensor.transpose(*others, 0, *own).reshape(rows, -1)
            shares[surface.places[column]].append(Share(len(own) * in_product, places, arranged))
    return shares


class _Numbers(Source):
    """Stands in for a table of one column, which would take far longer to build than to use."""

    _EMPTY = pd.DataFrame()

    def __init__(self, values: Floats) -> None:
        super().__init__(self._EMPTY)
        self._values = values

    def numbers(self, column: str) -> Floats:
        return self._values


def _terms(factor: Factor, values: Floats, in_product: bool) -> Floats:
    if isinstance(factor, Categorical):
        return factor.contrasts[values.astype(int)].toarray()
    return factor.values(_Numbers(values), slice(None), in_product)


def _times(left: Floats, right: Floats) -> Floats:
    """Each row's terms multiplied in pairs. A single row stands for all."""
    product = left[:, :, None] * right[:, None, :]
    return product.reshape(len(product), -1)


class Walkers:
    def __init__(self, surface: Surface, shares: list[list[Share]], settings: Floats, eta: Floats, count: int) -> None:
        self._surface, self._shares, self._origin, self.count = surface, shares, settings, count
        self._moved: dict[int, Floats] = {}
        self._product_terms: dict[int, Floats] = {}
        self.eta = np.repeat(eta[:, None], count, axis=1)

    def values(self, place: int) -> Floats:
        return self._moved[place] if place in self._moved else np.full(self.count, self._origin[place])

    def _factor(self, place: int) -> Factor:
        return self._surface.model.design.factor(self._surface.dials[place].column)

    def _in_products(self, place: int) -> Floats:
        if place not in self._product_terms:
            self._product_terms[place] = _terms(self._factor(place), self.values(place), in_product=True)
        return self._product_terms[place]

    def _slopes(self, place: int) -> dict[int, Floats]:
        """By power: walkers x predictors x the column's own terms, with every other column where it stands."""
        slopes: dict[int, Floats] = {}
        for share in self._shares[place]:
            others = self._in_products(share.others[0]) if share.others else np.ones((self.count, 1))
            for other in share.others[1:]:
                others = _times(others, self._in_products(other))
            slopes[share.power] = slopes.get(share.power, 0) + others @ share.coefficients
        return {power: values.reshape(self.count, len(self.eta), -1) for power, values in slopes.items()}

    def line(self, place: int) -> Line:
        factor, slopes = self._factor(place), self._slopes(place)

        def contribution(candidates: Floats) -> Floats:
            if isinstance(factor, Categorical):
                summed = np.sum(list(slopes.values()), axis=0)
                by_level = (factor.contrasts @ summed.reshape(-1, summed.shape[2]).T).T.reshape(*summed.shape[:2], -1)
                return np.take_along_axis(by_level, candidates.astype(int)[:, None], axis=2).swapaxes(0, 1)
            total = np.zeros((len(self.eta), *candidates.shape))
            for power, slope in slopes.items():
                terms = single = _terms(factor, candidates.ravel(), in_product=power > 0)
                for _ in range(power - 1):
                    terms = _times(terms, single)
                total += np.einsum("wct,wpt->pwc", terms.reshape(*candidates.shape, -1), slope)
            return total

        rest = self.eta[..., None] - contribution(self.values(place)[:, None])
        return lambda candidates: rest + contribution(candidates)

    def move(self, place: int, values: Floats, line: Line | None = None) -> None:
        self.eta = (line or self.line(place))(values[:, None])[..., 0]
        self._moved[place] = values
        self._product_terms.pop(place, None)

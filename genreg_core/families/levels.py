"""Responses with several levels. The sample's y is the level's index."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import special

from genreg_core.arrays import Bools, Floats, Ints
from genreg_core.families.base import Family, Parameter, Shape
from genreg_core.families.sample import Sample
from genreg_core.numerics import jet
from genreg_core.numerics.jet import Jet
from genreg_core.numerics.threads import lazy

BEYOND_EVERY_THRESHOLD = 1e100


class OfLevels(Family):
    group = "Events and levels"
    modelled = "Probability"
    response = "levels"
    measure = "discrete"
    ratio = "Odds Ratio"

    def shares(self, sample: Sample) -> Floats:
        totals = np.bincount(sample.y.astype(int), sample.mass, minlength=self.shape.n_levels)
        return np.maximum(totals / totals.sum(), 1e-12)


class Multinomial(OfLevels):
    label = "Multinomial"
    link = "Logit of each level against the last"

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.n_predictors = shape.n_levels - 1

    def log_density(self, sample: Sample, eta: Jet, *theta: Jet) -> Jet:
        return _LogSoftmax(sample.y, eta, *theta)  # every variable is a linear predictor

    def start(self, sample: Sample) -> Sequence[float]:
        shares = self.shares(sample)
        return list(np.log(shares[:-1] / shares[-1]))

    def probabilities(self, eta: Floats, theta: Floats) -> Floats:
        return special.softmax(np.vstack([eta, np.zeros_like(eta[:1])]), axis=0)

    def one_sided(self, sample: Sample, levels: Sequence[str]) -> Mapping[str, Bools]:
        return {f"no response '{level}'": sample.y != index for index, level in enumerate(levels)}

    def predictor_names(self, levels: Sequence[str]) -> Sequence[str]:
        return [f"{level}: " for level in levels[:-1]]

    def intercept_rows(self, levels: Sequence[str]) -> Mapping[str, Floats]:
        names = (f"{name}Intercept" for name in self.predictor_names(levels))
        return dict(zip(names, np.eye(self.n_predictors), strict=True))


class _LogSoftmax(Jet):
    def __init__(self, observed: Floats, *predictors: Jet) -> None:
        super().__init__(*predictors)
        self._observed = observed

    @lazy
    def _normalized(self) -> tuple[Floats, Floats, Any]:
        """Each predictor's probability, and the total odds with the shift that kept them finite."""
        odds = np.stack([predictor.value for predictor in self.arguments])
        shift: Any = 0.0
        if odds.max() > 80:
            shift = odds.max(axis=0, initial=0)
            odds -= shift
        total = np.exp(odds, out=odds).sum(axis=0)
        total += np.exp(-shift, dtype=total.dtype)
        odds *= 1 / total
        return odds, total, shift

    def compute(self) -> Floats:
        _, total, shift = self._normalized
        own = sum(predictor.value * (self._observed == level) for level, predictor in enumerate(self.arguments))
        return own - shift - np.log(total)

    def slope(self, argument: int) -> Floats:
        probabilities = self._normalized[0][argument]
        return (self._observed == argument).astype(probabilities.dtype) - probabilities

    def bend(self, argument: int, other: int) -> Floats:
        probabilities = self._normalized[0]
        return probabilities[argument] * (probabilities[other] - (argument == other))


class Ordinal(OfLevels):
    """The intercept is the first threshold, and the parameters are the later ones' distances from it."""

    label = "Ordinal Logistic"
    link = "Cumulative Logit"
    has_reference = False

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.parameters = (Parameter("Threshold", "threshold"),) * max(shape.n_levels - 2, 0)

    def log_density(self, sample: Sample, eta: Jet, *theta: Jet) -> Jet:
        level = sample.y.astype(int)
        below, above = _Threshold(level, theta), _Threshold(level + 1, theta)
        return jet.log_complement(below - above) - jet.softplus(-(above + eta)) - jet.softplus(below + eta)

    def start(self, sample: Sample) -> Sequence[float]:
        first, *rest = special.logit(np.minimum(np.cumsum(self.shares(sample))[:-1], 1 - 1e-12))
        return [sample.mean(sample.without_offset(np.full(len(sample), first))), *(np.array(rest) - first)]

    def probabilities(self, eta: Floats, theta: Floats) -> Floats:
        return np.diff(special.expit(np.r_[-np.inf, 0, theta, np.inf][:, None] + eta), axis=0)

    def one_sided(self, sample: Sample, levels: Sequence[str]) -> Mapping[str, Bools]:
        return {f"only the response '{levels[end]}'": sample.y == end for end in (0, len(levels) - 1)}

    def intercept_rows(self, levels: Sequence[str]) -> Mapping[str, Floats]:
        rows = np.eye(len(levels) - 1)
        rows[:, 0] = 1
        return {f"Intercept[{level}]": row for level, row in zip(levels, rows, strict=False)}


class _Threshold(Jet):
    """Each row's pick among: far below, 0, the parameters, and far above."""

    def __init__(self, position: Ints, distances: Sequence[Jet]) -> None:
        super().__init__(*distances)
        self._position = position

    def compute(self) -> Floats:
        inner = [distance.value for distance in self.arguments]
        zero = np.zeros_like(inner[0]) if inner else np.zeros((1, 1))
        table = np.hstack([zero - BEYOND_EVERY_THRESHOLD, zero, *inner, (inner or [zero])[-1] + BEYOND_EVERY_THRESHOLD])
        return table.take(self._position, axis=1)

    def slope(self, argument: int) -> Floats:
        return (self._position == argument + 2).astype(float)

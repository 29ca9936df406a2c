"""Continuous responses with a bounded range, modelled through their mean."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import special

from genreg_core.arrays import Floats
from genreg_core.families.base import CENSORING, DISPERSION, POSITIVE, Domain, Family, LogLinear
from genreg_core.families.sample import Sample
from genreg_core.families.scipy_laws import law
from genreg_core.numerics import jet
from genreg_core.numerics.jet import Jet
from genreg_core.numerics.threads import lazy


class Exponential(LogLinear):
    label = "Exponential"
    group = "Positive and lifetimes"
    domain = POSITIVE
    controls = CENSORING

    def log_density(self, sample: Sample, eta: Jet, *theta: Jet) -> Jet:
        return self.log_survival(sample.y, eta) - eta

    def log_survival(self, limit: Floats, eta: Jet, *theta: Jet) -> Jet:
        return jet.exp(-eta) * -limit

    def start(self, sample: Sample) -> Sequence[float]:
        return [self.mean_start(sample)[0]]

    def distribution(self, eta: Floats, theta: Floats, trials: Floats | None) -> Any:
        return law("expon", scale=np.exp(eta))


class Gamma(LogLinear):
    label = "Gamma"
    group = "Positive and lifetimes"
    domain = POSITIVE
    controls = CENSORING
    parameters = (DISPERSION,)

    def log_density(self, sample: Sample, eta: Jet, *theta: Jet) -> Jet:
        shape, log_y = jet.exp(-theta[0]), np.log(sample.y)
        log_ratio = log_y - eta
        return shape * (log_ratio - jet.exp(log_ratio)) - (shape * theta[0] + jet.log_gamma(shape)) - log_y

    def log_survival(self, limit: Floats, eta: Jet, *theta: Jet) -> Jet:
        return _GammaTail(np.log(limit) - eta, theta[0])

    def start(self, sample: Sample) -> Sequence[float]:
        intercept, mean = self.mean_start(sample)
        return [intercept, np.log(sample.mean((sample.typical / mean - 1) ** 2) or 1.0)]

    def distribution(self, eta: Floats, theta: Floats, trials: Floats | None) -> Any:
        return law("gamma", np.exp(-theta[0]), scale=np.exp(eta + theta[0]))


class _GammaTail(Jet):
    """log P(Y > y), in log(y / mean) and the log dispersion.

    The incomplete gamma function has no closed derivative in its shape, so that one is a central difference.
    """

    STEP = 1e-4

    def _at(self, shift: float) -> tuple[Floats, Floats]:
        """The value, and its derivative in the first argument, at a shifted log dispersion."""
        log_ratio, log_dispersion = self.arguments[0].value, self.arguments[1].value + shift
        shape, x = np.broadcast_arrays(np.exp(-log_dispersion), np.exp(log_ratio - log_dispersion))
        log_kernel = shape * (log_ratio - log_dispersion) - x - special.gammaln(shape[:, :1])
        value = np.log1p(-special.gammainc(shape, x))
        far = value < -5
        value[far] = np.log(special.gammaincc(shape[far], x[far]))
        value = np.where(np.isinf(value), log_kernel - np.log(x - shape + 1), value)
        return value, -np.exp(log_kernel - value)

    @lazy
    def _here(self) -> tuple[Floats, Floats]:
        return self._at(0)

    @lazy
    def _beside(self) -> tuple[tuple[Floats, Floats], tuple[Floats, Floats]]:
        return self._at(-self.STEP), self._at(self.STEP)

    def compute(self) -> Floats:
        return self._here[0]

    def slope(self, argument: int) -> Floats:
        return (self._beside[1][0] - self._beside[0][0]) / (2 * self.STEP) if argument else self._here[1]

    def bend(self, argument: int, other: int) -> Floats:
        below, above = self._beside
        if argument != other:
            return (above[1] - below[1]) / (2 * self.STEP)
        if argument:
            return (above[0] - 2 * self.value + below[0]) / self.STEP**2
        shape = np.exp(-self.arguments[1].value)
        return self.slope(0) * (-shape * np.expm1(self.arguments[0].value) - self.slope(0))


class Beta(Family):
    label = "Beta"
    link = "Logit"
    domain = Domain("values between 0 and 1, but neither of them", lambda y: (y > 0) & (y < 1))
    parameters = (DISPERSION,)

    def log_density(self, sample: Sample, eta: Jet, *theta: Jet) -> Jet:
        precision = jet.exp(-theta[0])
        first, second = jet.sigmoid(eta) * precision, jet.sigmoid(-eta) * precision
        normalizer = jet.log_gamma(precision) - jet.log_gamma(first) - jet.log_gamma(second)
        return normalizer + (first - 1) * np.log(sample.y) + (second - 1) * np.log1p(-sample.y)

    def start(self, sample: Sample) -> Sequence[float]:
        mean = sample.mean(sample.y)
        share = sample.deviation(sample.y) ** 2 / (mean * (1 - mean)) or 0.5
        return [sample.mean(sample.without_offset(np.full(len(sample), special.logit(mean)))), special.logit(share)]

    def predicted(self, eta: Floats, theta: Floats) -> Floats:
        return special.expit(eta)

    def distribution(self, eta: Floats, theta: Floats, trials: Floats | None) -> Any:
        return law("beta", special.expit(eta) / np.exp(theta[0]), special.expit(-eta) / np.exp(theta[0]))

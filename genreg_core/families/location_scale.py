"""Distributions with a location and a scale, of the response or of its logarithm."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import special

from genreg_core.arrays import Floats
from genreg_core.families.base import CENSORING, POSITIVE, SCALE, Family
from genreg_core.families.sample import Sample
from genreg_core.families.scipy_laws import law
from genreg_core.numerics import jet
from genreg_core.numerics.jet import Constant, Jet


class LocationScale(Family):
    parameters = (SCALE,)
    controls = frozenset({"transform"})

    def standard_density(self, z: Jet) -> Jet:
        raise NotImplementedError

    def standard_survival(self, z: Jet) -> Jet:
        raise NotImplementedError

    def located(self, y: Floats) -> Floats:
        return y

    def working_response(self, sample: Sample) -> Floats:
        return self.located(sample.typical)

    def log_density(self, sample: Sample, eta: Jet, *theta: Jet) -> Jet:
        return self.standard_density((self.located(sample.y) - eta) * jet.exp(-theta[0])) - theta[0]

    def log_survival(self, limit: Floats, eta: Jet, *theta: Jet) -> Jet:
        return self.standard_survival((self.located(limit) - eta) * jet.exp(-theta[0]))

    def start(self, sample: Sample) -> Sequence[float]:
        values = sample.without_offset(self.working_response(sample))
        return [sample.mean(values), np.log(sample.deviation(values) or 1.0)]


class Normal(LocationScale):
    label = "Normal"
    controls = LocationScale.controls | CENSORING
    least_squares = True

    def standard_density(self, z: Jet) -> Jet:
        return jet.square(z) * -0.5 - np.log(2 * np.pi) / 2

    def standard_survival(self, z: Jet) -> Jet:
        return jet.log_normal_cdf(-z)

    def distribution(self, eta: Floats, theta: Floats, trials: Floats | None) -> Any:
        return law("norm", eta, np.exp(theta[0]))


class StudentT5(LocationScale):
    label = "t(5)"
    degrees = 5.0

    def standard_density(self, z: Jet) -> Jet:
        constant = special.betaln(self.degrees / 2, 0.5) + np.log(self.degrees) / 2
        return jet.log1p(jet.square(z) * (1 / self.degrees)) * (-(self.degrees + 1) / 2) - constant

    def start(self, sample: Sample) -> Sequence[float]:
        values = sample.without_offset(sample.y)
        low, middle, high = np.quantile(values, [0.25, 0.5, 0.75], weights=sample.mass, method="inverted_cdf")
        return [middle, np.log((high - low) / 2 or sample.deviation(values) or 1.0)]

    def distribution(self, eta: Floats, theta: Floats, trials: Floats | None) -> Any:
        return law("t", self.degrees, eta, np.exp(theta[0]))


class Cauchy(StudentT5):
    label = "Cauchy"
    modelled = "Location"
    degrees = 1.0


class OfLogarithm(LocationScale):
    """The location and scale are those of log Y; the likelihood is that of Y."""

    group = "Positive and lifetimes"
    modelled = "Location"
    link = "Identity, on log Y"
    domain = POSITIVE
    controls = CENSORING
    ratio = "Mean Ratio"

    def located(self, y: Floats) -> Floats:
        return np.log(y)

    def log_density(self, sample: Sample, eta: Jet, *theta: Jet) -> Jet:
        return super().log_density(sample, eta, *theta) - Constant(lambda: np.log(sample.y))


class LogNormal(OfLogarithm, Normal):
    label = "Lognormal"

    def predicted(self, eta: Floats, theta: Floats) -> Floats:
        return np.exp(eta + np.exp(2 * theta[0]) / 2)

    def distribution(self, eta: Floats, theta: Floats, trials: Floats | None) -> Any:
        return law("lognorm", np.exp(theta[0]), scale=np.exp(eta))


class Weibull(OfLogarithm):
    label = "Weibull"

    def standard_density(self, z: Jet) -> Jet:
        return z - jet.exp(z)

    def standard_survival(self, z: Jet) -> Jet:
        return -jet.exp(z)

    def predicted(self, eta: Floats, theta: Floats) -> Floats:
        return np.exp(eta + special.gammaln(1 + np.exp(theta[0])))

    def distribution(self, eta: Floats, theta: Floats, trials: Floats | None) -> Any:
        return law("weibull_min", np.exp(-theta[0]), scale=np.exp(eta))


class Quantile(Family):
    """The check loss. It stands where a log-likelihood would, with its sign reversed."""

    label = "Quantile Regression"
    group = "Without a distribution"
    modelled = "Location"
    controls = frozenset({"quantile", "transform"})
    measure = None

    def working_response(self, sample: Sample) -> Floats:
        return sample.y

    def log_density(self, sample: Sample, eta: Jet, *theta: Jet) -> Jet:
        return (sample.y - eta) * ((sample.y < eta.value) - self.shape.quantile)

    def start(self, sample: Sample) -> Sequence[float]:
        values = sample.without_offset(sample.y)
        return [float(np.quantile(values, self.shape.quantile, weights=sample.mass, method="inverted_cdf"))]

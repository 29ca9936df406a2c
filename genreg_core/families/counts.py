"""Counts, with or without a number of trials."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from genreg_core.arrays import Floats
from genreg_core.families.base import COUNTS, Family, LogLinear, Parameter, Shape
from genreg_core.families.phi import Overdispersion, Phi
from genreg_core.families.sample import Sample
from genreg_core.families.scipy_laws import law
from genreg_core.numerics import jet
from genreg_core.numerics.jet import ONE, Constant, Jet, Piecewise


def _log_factorial(counts: Floats) -> Jet:
    return Constant(lambda: special.gammaln(counts + 1))


class Poisson(LogLinear):
    label = "Poisson"
    group = "Counts"
    domain = COUNTS
    measure = "discrete"
    ratio = "Rate Ratio"

    def log_density(self, sample: Sample, eta: Jet, *theta: Jet) -> Jet:
        return eta * sample.y - jet.exp(eta) - _log_factorial(sample.y)

    def start(self, sample: Sample) -> Sequence[float]:
        return [self.mean_start(sample)[0]]

    def distribution(self, eta: Floats, theta: Floats, trials: Floats | None) -> Any:
        return law("poisson", np.exp(eta))


class NegativeBinomial(Poisson):
    label = "Negative Binomial"
    parameters = (Parameter("Dispersion", "excess", power=1),)

    def phi_rule(self, sample: Sample) -> Phi:
        return Overdispersion(sample.mean(sample.y))

    def log_density(self, sample: Sample, eta: Jet, *theta: Jet) -> Jet:
        y, mean, dispersion = sample.y, jet.exp(eta), theta[0]
        excess = mean * dispersion
        decay = jet.log1p(excess) * y + mean * jet.log1p_ratio(excess)
        return eta * y - decay + jet.log_rising(dispersion, y) - _log_factorial(y)

    def start(self, sample: Sample) -> Sequence[float]:
        intercept, mean = self.mean_start(sample)
        return [intercept, np.clip(sample.mean((sample.y - mean) ** 2 - mean) / sample.mean(mean**2), 0, 2)]

    def distribution(self, eta: Floats, theta: Floats, trials: Floats | None) -> Any:
        if theta[0] == 0:
            return super().distribution(eta, theta, trials)
        return law("nbinom", 1 / theta[0], 1 / (1 + theta[0] * np.exp(eta)))


@dataclass(frozen=True)
class _Link:
    label: str
    of_probability: Callable[[float], float]
    probability: Callable[[Floats], Floats]
    log_event: Callable[[Jet], Jet]
    log_other: Callable[[Jet], Jet]


_LINKS = {
    "logit": _Link("Logit", special.logit, special.expit, lambda x: -jet.softplus(-x), lambda x: -jet.softplus(x)),
    "probit": _Link("Probit", special.ndtri, special.ndtr, jet.log_normal_cdf, lambda x: jet.log_normal_cdf(-x)),
    "cloglog": _Link(
        "Complementary Log-Log",
        lambda p: np.log(-np.log1p(-p)),
        lambda x: -np.expm1(-np.exp(x)),
        lambda x: jet.log_complement(-jet.bounded_exp(x)),
        lambda x: -jet.bounded_exp(x),
    ),
}


class Binomial(Family):
    label = "Binomial"
    group = "Events and levels"
    modelled = "Probability"
    response = "events"
    domain = COUNTS
    measure = "discrete"
    controls = frozenset({"trials", "event", "link", "firth"})

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self._link = _LINKS[shape.link]
        self.link = self._link.label
        self.ratio = "Odds Ratio" if shape.link == "logit" else None

    def log_density(self, sample: Sample, eta: Jet, *theta: Jet) -> Jet:
        y, trials = sample.y, sample.trials
        if self.shape.link == "logit":  # the canonical form takes one exponential
            kernel = eta * y - jet.softplus(eta) * (ONE if trials is None else trials)
        elif trials is None:
            sides = [(np.flatnonzero(y), self._link.log_event), (np.flatnonzero(y == 0), self._link.log_other)]
            kernel = Piecewise(eta, sides)
        else:
            kernel = self._link.log_event(eta) * y + self._link.log_other(eta) * (trials - y)
        if trials is None:
            return kernel
        return kernel + (_log_factorial(trials) - _log_factorial(y) - _log_factorial(trials - y))

    def start(self, sample: Sample) -> Sequence[float]:
        share = sample.mean(sample.y) / (1 if sample.trials is None else sample.mean(sample.trials))
        intercept = self._link.of_probability(float(np.clip(share, 1e-12, 1 - 1e-12)))
        return [sample.mean(sample.without_offset(np.full(len(sample), intercept)))]

    def predicted(self, eta: Floats, theta: Floats) -> Floats:
        return self._link.probability(eta)

    def probabilities(self, eta: Floats, theta: Floats) -> Floats:
        event = self.predicted(eta[0], theta)
        return np.stack([1 - event, event])

    def distribution(self, eta: Floats, theta: Floats, trials: Floats | None) -> Any:
        return law("binom", 1 if trials is None else trials, self._link.probability(eta))


class BetaBinomial(Binomial):
    label = "Beta Binomial"
    needs_trials = True
    controls = frozenset({"trials"})
    parameters = (Parameter("Dispersion", "share", power=1),)

    def phi_rule(self, sample: Sample) -> Phi:
        assert sample.trials is not None
        return Overdispersion(sample.mean(sample.trials) - 1, ceiling=1)

    def log_density(self, sample: Sample, eta: Jet, *theta: Jet) -> Jet:
        assert sample.trials is not None
        step, odds = theta[0] / (1 - theta[0]), jet.exp(eta)
        events = jet.log_rising(step * (jet.reciprocal(odds) + 1), sample.y)
        others = jet.log_rising(step * (odds + 1), sample.trials - sample.y)
        return super().log_density(sample, eta) + events + others - jet.log_rising(step, sample.trials)

    def start(self, sample: Sample) -> Sequence[float]:
        return [*super().start(sample), 0.05]

    def distribution(self, eta: Floats, theta: Floats, trials: Floats | None) -> Any:
        if theta[0] == 0:
            return super().distribution(eta, theta, trials)
        precision = 1 / theta[0] - 1
        return law("betabinom", trials, special.expit(eta) * precision, special.expit(-eta) * precision)

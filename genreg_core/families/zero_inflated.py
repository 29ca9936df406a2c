"""Any family, mixed with one probability of a certain zero."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from genreg_core.arrays import Floats
from genreg_core.families.base import Domain, Family, Parameter, Shape
from genreg_core.families.counts import BetaBinomial, Binomial, NegativeBinomial, Poisson
from genreg_core.families.phi import Phi
from genreg_core.families.positive import Gamma
from genreg_core.families.sample import Sample
from genreg_core.families.scipy_laws import WithExtraZeros
from genreg_core.numerics import jet
from genreg_core.numerics.jet import Jet, Piecewise


class ZeroInflated(Family):
    group = "Zero-inflated"
    base_class: ClassVar[type[Family]]

    def __init_subclass__(cls, base: type[Family]) -> None:
        cls.base_class, cls.label = base, f"ZI {base.label}"
        cls.modelled, cls.response, cls.link = base.modelled, base.response, base.link
        cls.needs_trials = base.response == "events"
        cls.controls = base.controls & {"trials"}
        cls.parameters = (Parameter("Zero Inflation", "share"), *base.parameters)
        if base.measure == "discrete":
            cls.domain, cls.measure = base.domain, base.measure
        else:
            cls.domain, cls.measure = Domain("values from 0 up", lambda y: y >= 0), "mixed"

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.base = self.base_class(shape)
        self.link, self.ratio = self.base.link, self.base.ratio

    def log_density(self, sample: Sample, eta: Jet, *theta: Jet) -> Jet:
        share, *rest = theta
        zeros, others = np.flatnonzero(sample.y == 0), np.flatnonzero(sample.y)

        def of_zeros(inner: Jet) -> Jet:
            if self.measure != "discrete":
                return jet.log(share)
            return jet.log(share + (1 - share) * jet.exp(self.base.log_density(sample.take(zeros), inner, *rest)))

        def of_others(inner: Jet) -> Jet:
            return self.base.log_density(sample.take(others), inner, *rest) + jet.log1p(-share)

        return Piecewise(eta, [(zeros, of_zeros), (others, of_others)])

    def start(self, sample: Sample) -> Sequence[float]:
        intercept, *rest = self.base.start(sample.take(np.flatnonzero(sample.y)))
        return [intercept, sample.mean(1.0 * (sample.y == 0)) / 2, *rest]

    def phi_rule(self, sample: Sample) -> Phi:
        return self.base.phi_rule(sample)

    def predicted(self, eta: Floats, theta: Floats) -> Floats:
        return (1 - theta[0]) * self.base.predicted(eta, theta[1:])

    def distribution(self, eta: Floats, theta: Floats, trials: Floats | None) -> Any:
        return WithExtraZeros(self.base.distribution(eta, theta[1:], trials), theta[0])


class ZIPoisson(ZeroInflated, base=Poisson): ...


class ZINegativeBinomial(ZeroInflated, base=NegativeBinomial): ...


class ZIBinomial(ZeroInflated, base=Binomial): ...


class ZIBetaBinomial(ZeroInflated, base=BetaBinomial): ...


class ZIGamma(ZeroInflated, base=Gamma): ...

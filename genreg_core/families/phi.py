"""The factor that turns a negative log-likelihood into the loss that is penalized.

As a fit improves its scale or dispersion shrinks, and its likelihood steepens. Left alone that would weaken the
penalty and improve the fit further, until the path jumped to the full model. Phi cancels the steepening.
"""

from dataclasses import dataclass

import numpy as np

from genreg_core.arrays import Floats


@dataclass(frozen=True)
class Phi:
    """1, for a family whose variance follows from its mean. The others depend on the last parameter."""

    def value(self, last: Floats) -> Floats:
        return np.ones(np.shape(last))

    def log_slope(self, last: float) -> float:
        return 0.0

    def limited(self, wanted: Floats, last: Floats) -> Floats:
        """As much of a step in the parameter as is safe to take at once."""
        return wanted


@dataclass(frozen=True)
class PowerOfScale(Phi):
    power: int

    def value(self, last: Floats) -> Floats:
        return np.exp(self.power * last)

    def log_slope(self, last: float) -> float:
        return self.power

    def limited(self, wanted: Floats, last: Floats) -> Floats:
        return np.clip(wanted, last - 0.7, last + 0.7)


@dataclass(frozen=True)
class Overdispersion(Phi):
    """A typical row's variance, over what it would be with no dispersion."""

    weight: float
    ceiling: float = np.inf

    def value(self, last: Floats) -> Floats:
        return 1 + self.weight * last

    def log_slope(self, last: float) -> float:
        return self.weight / (1 + self.weight * last)

    def limited(self, wanted: Floats, last: Floats) -> Floats:
        step = last + 1 / max(self.weight, 1e-3)
        return np.clip(wanted, np.maximum(last - step / 2, 0), np.minimum(last + step, (last + self.ceiling) / 2))

"""Cox's partial likelihood, with Efron's treatment of ties."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from genreg_core.arrays import Floats
from genreg_core.families.base import Domain, Family
from genreg_core.families.sample import Sample
from genreg_core.numerics.jet import Jet
from genreg_core.numerics.threads import lazy


class RiskSets:
    """Who is at risk at each time that has an event. Sums run down axis 0, over rows, times or draws.

    A time with d tied events has d draws, each from a risk set thinned by one more d-th of the tied rows.
    """

    def __init__(self, sample: Sample) -> None:
        self.event, self.mass = sample.exact, sample.mass
        self.times = np.unique(sample.y[self.event])
        self.last_time = np.searchsorted(self.times, sample.y, side="right")  # 0: gone before the first event
        rows, shape = np.arange(len(sample)), (len(self.times) + 1, len(sample))
        self._leaving = sparse.csc_array((self.mass, (self.last_time, rows)), shape)[1:]
        self._failing = sparse.csc_array((self.mass * self.event, (self.last_time, rows)), shape)[1:]
        self.ties = np.bincount(self.last_time, sample.freq * self.event, shape[0])[1:].round().astype(int)
        self.tied = bool((self.ties > 1).any())
        self.first_draw = np.cumsum(self.ties) - self.ties
        self.time_of_draw = np.repeat(np.arange(len(self.times)), self.ties)
        draws = np.arange(len(self.time_of_draw))
        self.thinning = ((draws - self.first_draw[self.time_of_draw]) / self.ties[self.time_of_draw])[:, None]
        self.event_mass = np.asarray(self._failing.sum(axis=1))[:, None]
        self.draw_mass = (self.event_mass / self.ties[:, None])[self.time_of_draw]

    def at_draws(self, values: Floats) -> Floats:
        """The weighted sum of the rows' values over each draw's risk set."""
        at_risk = np.cumsum((self._leaving @ values)[::-1], axis=0)[::-1]
        if not self.tied:
            return at_risk
        return at_risk[self.time_of_draw] - self.thinning * (self._failing @ values)[self.time_of_draw]

    def by_time(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.first_draw, axis=0) if self.tied else values

    def own_time(self, values: Floats) -> Floats:
        """For each row with an event, its time's value; zero for the others."""
        return np.vstack([np.zeros((1, values.shape[1])), values]).take(self.last_time * self.event, axis=0)

    def over_exposure(self, values: Floats) -> Floats:
        """For each row, the sum of the draws' values over the risk sets that it is in: `at_draws` transposed."""
        running = np.zeros((len(self.times) + 1, values.shape[1]))
        np.cumsum(self.by_time(values), axis=0, out=running[1:])
        total = running.take(self.last_time, axis=0)
        return total - self.own_time(self.by_time(self.thinning * values)) if self.tied else total

    def own_mean(self, values: Floats) -> Floats:
        """For each row with an event, the mean of its time's draws."""
        return self.own_time(self.by_time(values) / self.ties[:, None])


class PartialLikelihood(Jet):
    """Each event's share of the partial likelihood. Its derivatives are those of the sum, per unit of row weight."""

    def __init__(self, sets: RiskSets, eta: Jet) -> None:
        super().__init__(eta)
        self.sets = sets
        self.top = eta.value.max(axis=1)
        self.log_risk = np.subtract(eta.value.T, self.top, order="C")
        self.risk = np.exp(self.log_risk)
        self.totals = sets.at_draws(self.risk)
        self.hazard = sets.draw_mass / self.totals

    @lazy
    def expected(self) -> Floats:
        return self.risk * self.sets.over_exposure(self.hazard)

    def compute(self) -> Floats:
        return (self.sets.event[:, None] * self.log_risk - self.sets.own_mean(np.log(self.totals))).T

    def slope(self, argument: int) -> Floats:
        return (self.sets.event[:, None] - self.expected).T

    def bend(self, argument: int, other: int) -> Floats:
        return -self.expected.T

    def exposed(self, values: Floats) -> Floats:
        """For each row, the draws' values weighted by its expected events at each."""
        return self.risk * self.sets.over_exposure(self.hazard * values)

    def means(self, terms: Floats) -> Floats:
        """The terms' risk-weighted means at each draw, for a single solution."""
        return self.sets.at_draws(np.multiply(terms, self.risk, order="C")) / self.totals


_RISK_SETS: WeakKeyDictionary[Sample, RiskSets] = WeakKeyDictionary()


class Cox(Family):
    label = "Cox Proportional Hazards"
    group = "Without a distribution"
    modelled = "Hazard"
    link = "Log"
    domain = Domain("times from 0 up", lambda y: y >= 0)
    controls = frozenset({"censor", "censor_code"})
    measure = "partial"
    has_intercept = False
    separable = False
    ratio = "Hazard Ratio"

    def log_density(self, sample: Sample, eta: Jet, *theta: Jet) -> Jet:
        if sample not in _RISK_SETS:
            _RISK_SETS[sample] = RiskSets(sample)
        return PartialLikelihood(_RISK_SETS[sample], eta)

    def start(self, sample: Sample) -> Sequence[float]:
        return [0.0]

    def predicted(self, eta: Floats, theta: Floats) -> Floats:
        return np.exp(eta)

    def coupling(self, likelihood: Jet, terms: Floats) -> Floats:
        assert isinstance(likelihood, PartialLikelihood)
        return likelihood.exposed(likelihood.means(terms)) * likelihood.sets.mass[:, None]

    def row_scores(self, likelihood: Jet, terms: Floats) -> Floats:
        assert isinstance(likelihood, PartialLikelihood)
        means = likelihood.means(terms)
        return likelihood.slope(0).T * terms - likelihood.sets.own_mean(means) + likelihood.exposed(means)

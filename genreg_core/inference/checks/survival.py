"""Survival curves: those that the data show by themselves, and those that a solution predicts."""

from dataclasses import dataclass

import numpy as np

from genreg_core.arrays import Bools, Floats, Ints
from genreg_core.families.cox import RiskSets
from genreg_core.families.sample import Sample
from genreg_core.inference.checks.groups import even_bins, running_total
from genreg_core.inference.checks.scored import Scored

MOST_INTERVALS = 200
MOST_ROUNDS = 3000
SETTLED = 1e-8
RISK_BINS = 400


@dataclass(frozen=True)
class Steps:
    """A survival curve that starts at 1 and drops at each time."""

    times: Floats
    survival: Floats

    @property
    def median(self) -> float:
        """NaN if the curve stays above a half."""
        return float(np.append(self.times[self.survival <= 0.5 + 1e-12], np.nan)[0])


@dataclass(frozen=True)
class Baseline:
    """The cumulative hazard that goes with a partial likelihood, with Efron's treatment of ties."""

    times: Floats
    hazard: Floats
    """From 0, before the first time."""
    origin: float
    """The linear predictor that it belongs to."""

    @classmethod
    def of(cls, training: Scored) -> "Baseline | None":
        """None for a family with a distribution of its own."""
        if training.family.measure != "partial":
            return None
        sets, origin = RiskSets(training.sample), float(training.eta.max())
        jumps = sets.by_time(sets.draw_mass / sets.at_draws(np.exp(training.eta - origin).T))
        return cls(sets.times, running_total(jumps[:, 0]), origin)

    def survival(self, times: Floats, eta: Floats) -> Floats:
        return np.exp(-self.hazard[np.searchsorted(self.times, times, side="right")] * np.exp(eta - self.origin))


def is_right_censored(sample: Sample) -> bool:
    """Whether every row is exact or has only a lower limit."""
    return sample.upper is None or bool((sample.exact | np.isinf(sample.upper)).all())


def observed_survival(sample: Sample) -> Steps:
    return kaplan_meier(sample) if is_right_censored(sample) else turnbull(sample)


def kaplan_meier(sample: Sample) -> Steps:
    times, place = np.unique(sample.y, return_inverse=True)
    failing = np.bincount(place, sample.mass * sample.exact)
    at_risk = np.cumsum(np.bincount(place, sample.mass)[::-1])[::-1]
    return Steps(times[failing > 0], np.cumprod(1 - failing / at_risk)[failing > 0])


def turnbull(sample: Sample) -> Steps:
    """The self-consistent estimate for left- and interval-censored rows. It drops at each interval's upper end."""
    assert sample.upper is not None
    lower = np.where(sample.exact, sample.y, np.nextafter(sample.y, np.inf))
    ends = np.unique(sample.upper)
    first = np.searchsorted(ends, lower)
    # Only an upper limit with a lower limit just before it can carry any probability.
    ends = ends[np.unique(first)]
    first, last = np.searchsorted(ends, lower), np.searchsorted(ends, sample.upper, side="right") - 1
    if len(ends) > MOST_INTERVALS:
        kept = np.unique(np.linspace(0, len(ends) - 2, MOST_INTERVALS - 1).round().astype(int))
        kept = np.append(kept, len(ends) - 1)
        ends, first, last = ends[kept], np.searchsorted(kept, first), np.searchsorted(kept, last)
    pairs = np.bincount(first * len(ends) + last, sample.mass)
    first, last = np.divmod(np.flatnonzero(pairs), len(ends))
    chances = _self_consistent(first, last + 1, pairs[pairs > 0] / pairs.sum(), len(ends))
    finite = np.isfinite(ends)
    return Steps(ends[finite], np.maximum(1 - np.cumsum(chances), 0)[finite])


def _self_consistent(first: Ints, stop: Ints, shares: Floats, count: int) -> Floats:
    chances: Floats = np.full(count, 1 / count)
    for _ in range(MOST_ROUNDS):
        running = running_total(chances)
        pull = shares / (running[stop] - running[first])
        factor = running_total(np.bincount(first, pull, count + 1) - np.bincount(stop, pull, count + 1))[1:-1]
        change = np.abs(chances * (factor - 1)).max()
        chances *= factor
        if change < SETTLED:
            break
    return chances


def fitted_survival(scored: Scored, members: Bools, baseline: Baseline | None, times: Floats) -> Floats:
    """The average of some rows' fitted survival curves."""
    weights = scored.sample.mass * members
    total = np.zeros(len(times))
    for rows, theta in scored.parts():
        eta, mass = scored.eta[0, rows][members[rows]], weights[rows][members[rows]]
        if len(eta) > RISK_BINS:  # rows of nearly the same risk share one curve
            bins = even_bins(eta, RISK_BINS)
            sizes, sums = np.bincount(bins, mass).astype(float), np.bincount(bins, mass * eta)
            eta, mass = sums[sizes > 0] / sizes[sizes > 0], sizes[sizes > 0]
        if baseline is None:
            total += mass @ (1 - scored.family.distribution(eta[:, None], theta, None).cdf(times))
        else:
            total += mass @ baseline.survival(times, eta[:, None])
    return total / weights.sum()


def risk_scores(scored: Scored) -> Floats:
    """Higher for a row that is expected to fail sooner."""
    return scored.eta[0] if scored.family.modelled == "Hazard" else -scored.eta[0]


def risk_cuts(training: Scored, count: int) -> Floats:
    """The scores that divide the training rows into so many similar groups, or fewer where they are tied."""
    scores = risk_scores(training)
    order = np.argsort(scores)
    scores, running = scores[order], np.cumsum(training.sample.mass[order])
    gaps = np.flatnonzero(np.diff(scores) > 1e-12 * np.abs(scores).max())
    if not gaps.size:
        return np.empty(0)
    nearest = np.unique([gaps[np.argmin(np.abs(running[gaps] - running[-1] * k / count))] for k in range(1, count)])
    return (scores[nearest] + scores[nearest + 1]) / 2

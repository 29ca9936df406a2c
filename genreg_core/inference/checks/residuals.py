"""Residuals that are standard Normal when the model is right, whatever its distribution (Dunn and Smyth, 1996)."""

from dataclasses import replace

import numpy as np
from scipy import special

from genreg_core.arrays import Floats, Ints
from genreg_core.families.base import Family
from genreg_core.families.sample import Sample
from genreg_core.inference.checks.scored import Scored
from genreg_core.inference.checks.survival import Baseline
from genreg_core.numerics.threads import block_slices

LARGEST = 8.0
"""Beyond this a probability cannot be told from 1."""
OWN_STREAM = 1996
"""Keeps the draws apart from the folds' own, and from those of data simulated with the same seed."""
MOST_COPIES = 2_000_000
MOST_SUMMED_COUNTS = 200
SUMMED_AT_ONCE = 500_000


def has_order(family: Family) -> bool:
    """Whether one outcome is higher than another, without which a residual has no sign."""
    return family.response != "levels" or not family.has_reference


def is_additive(family: Family, sample: Sample) -> bool:
    """Whether the response is its prediction plus an error, so that actual minus predicted is the residual to check."""
    return family.link == "Identity" and sample.upper is None


def is_randomized(family: Family, sample: Sample) -> bool:
    return family.measure != "continuous" or sample.upper is not None


def copies_of(sample: Sample) -> Ints:
    """Each row as often as its frequency, so that each copy gets its own draw; proportionally fewer past a limit."""
    copies = np.ceil(sample.freq * min(1, MOST_COPIES / sample.count)).astype(int)
    return np.repeat(np.arange(len(sample)), copies)


def quantile_residuals(scored: Scored, baseline: Baseline | None, seed: int) -> tuple[Ints, Floats]:
    """The row that each residual belongs to, and the residuals.

    The draws depend on the seed alone, so the points move smoothly along the path.
    """
    family, sample = scored.family, scored.sample
    rows: Ints = np.arange(len(sample))
    if family.least_squares and sample.upper is None:
        return rows, scored.by_fit(lambda part, eta, theta: _standardized(family, part, eta[0], theta))
    if baseline is None:
        low, high = scored.by_fit(lambda part, eta, theta: _probability_limits(family, part, eta, theta))
    else:
        low = 1 - baseline.survival(np.where(sample.exact, np.nextafter(sample.y, -np.inf), sample.y), scored.eta[0])
        high = np.where(sample.exact, 1 - baseline.survival(sample.y, scored.eta[0]), 1)
    if is_randomized(family, sample):
        rows = copies_of(sample)
        high = low[rows] + np.random.default_rng([seed, OWN_STREAM]).random(len(rows)) * (high - low)[rows]
    return rows, np.clip(special.ndtri(np.clip(high, 0, 1)), -LARGEST, LARGEST)


def _standardized(family: Family, sample: Sample, eta: Floats, theta: Floats) -> Floats:
    working = family.working_response(sample)
    assert working is not None
    return (working - eta) * np.sqrt(sample.weight) / np.exp(theta[0])


def _probability_limits(family: Family, sample: Sample, eta: Floats, theta: Floats) -> Floats:
    """The fitted probability of falling below what was observed, and of falling no higher."""
    if family.response == "levels":
        probabilities, observed = family.probabilities(eta, theta), (sample.y.astype(int), np.arange(len(sample)))
        high = probabilities.cumsum(axis=0)[observed]
        return np.stack([high - probabilities[observed], high])
    if family.needs_trials and sample.y.mean() <= MOST_SUMMED_COUNTS:
        blocks = block_slices(len(sample), int(SUMMED_AT_ONCE / (1 + sample.y.mean())))
        return np.hstack([_summed_limits(family, sample.take(rows), eta[:, rows], theta) for rows in blocks])
    law = family.distribution(eta[0], theta, sample.trials)
    at_y = law.cdf(sample.y)
    if sample.upper is not None:
        return np.stack([at_y, law.cdf(sample.upper)])
    if family.measure == "discrete":
        return np.stack([law.cdf(sample.y - 1), at_y])
    return np.stack([at_y * (sample.y != 0) if family.measure == "mixed" else at_y, at_y])


def _summed_limits(family: Family, sample: Sample, eta: Floats, theta: Floats) -> Floats:
    """By adding up the counts' probabilities for all rows at once, where scipy would loop over the rows."""
    lengths = sample.y.astype(int) + 1
    rows, ends = np.repeat(np.arange(len(sample)), lengths), np.cumsum(lengths)
    counts = replace(sample.take(rows), y=1.0 * (np.arange(len(rows)) - (ends - lengths)[rows]))
    chances = np.exp(family.log_likelihood(counts, eta[:, None, rows], theta[None]).value[0])
    high = np.add.reduceat(chances, ends - lengths)
    return np.stack([high - chances[ends - 1], high])

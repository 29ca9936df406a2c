"""Lets a random split part the copies of a row that Freq repeats, as it would part the rows of the expanded table."""

from dataclasses import replace

import numpy as np

from genreg_core.arrays import Ints
from genreg_core.families.sample import Sample

MOST_BUNDLES = 1_000_000


def expanded(rows: Ints, sample: Sample) -> tuple[Ints, Sample]:
    """A row for each copy; in a very large table, for each small bundle of copies."""
    size = np.ceil(sample.count / MOST_BUNDLES)
    counts = np.ceil(sample.freq / size).astype(int)
    origins = np.repeat(np.arange(len(rows)), counts)
    freq = np.full(len(origins), size)
    freq[np.cumsum(counts) - 1] = sample.freq - size * (counts - 1)
    return rows[origins], replace(sample.take(origins), freq=freq)


def merged(rows: Ints, sample: Sample, places: Ints) -> tuple[Ints, Sample]:
    """The first of each row's copies in each place, and a sample in which it stands for them all."""
    keys = rows * (np.ptp(places).astype(int) + 1) + places
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    return firsts, replace(sample.take(firsts), freq=np.bincount(groups, sample.freq).astype(float))

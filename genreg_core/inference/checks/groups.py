"""Cutting ordered values into groups of similar size."""

import numpy as np

from genreg_core.arrays import Floats, Ints

FINE_BINS = 4096


def group_edges(running: Floats, most: int, fewest: float) -> Ints:
    """Where to cut items into at most `most` groups, each of at least `fewest` unless the whole is smaller.

    `running` is the items' cumulative size, from 0. The edges index it, and include both of its ends.
    """
    total = running[-1]
    count = int(np.clip(total // fewest, 1, most))
    edges = [0]
    for edge in np.searchsorted(running, total * np.arange(1, count) / count * (1 - 1e-12)):
        if min(running[edge] - running[edges[-1]], total - running[edge]) >= fewest:
            edges.append(int(edge))
    return np.array([*edges, len(running) - 1])


def running_total(values: Floats | Ints) -> Floats:
    return np.concatenate([[0.0], np.cumsum(values)])


def even_bins(values: Floats, count: int) -> Ints:
    """Each value's bin, of so many equally wide ones."""
    low, span = values.min(), np.ptp(values)
    return np.minimum((values - low) / (span or 1) * count, count - 1).astype(np.intp)


def binned_means(x: Floats, y: Floats, mass: Floats, most: int, fewest: float) -> tuple[Floats, Floats]:
    """The means of x and y in groups along x. Fine bins stand in for a sort."""
    bins = even_bins(x, FINE_BINS)
    sizes, x_totals, y_totals = (np.bincount(bins, weights) for weights in (mass, mass * x, mass * y))
    starts = group_edges(running_total(sizes), most, fewest)[:-1]
    sizes = np.add.reduceat(sizes, starts)
    return np.add.reduceat(x_totals, starts) / sizes, np.add.reduceat(y_totals, starts) / sizes

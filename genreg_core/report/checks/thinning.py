"""Which of a great many points to draw."""

import numpy as np

from genreg_core.arrays import Floats, Ints
from genreg_core.inference.checks.groups import even_bins, running_total

MOST_POINTS = 2500
RANDOM_POINTS = 1400
GRID = (40, 26)
CURVE_POINTS = 500


def thinned(x: Floats, y: Floats, columns: int = GRID[0]) -> Ints:
    """A random sample shows the density; one point from each occupied cell of a grid keeps every stray one in view."""
    finite = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
    if len(finite) <= MOST_POINTS:
        return finite
    x, y = x[finite], y[finite]
    delegates = np.full(columns * GRID[1], -1)
    delegates[even_bins(x, columns) * GRID[1] + even_bins(y, GRID[1])] = np.arange(len(x))
    sample = np.random.default_rng(0).choice(len(x), RANDOM_POINTS, replace=False)
    extremes = [x.argmin(), x.argmax(), y.argmin(), y.argmax()]
    return finite[np.unique(np.concatenate([delegates[delegates >= 0], sample, extremes]))]


def along_curve(x: Floats, y: Floats) -> Ints:
    """Points evenly spaced along a curve, with its ends and both sides of every jump."""
    if len(x) <= 2 * CURVE_POINTS:
        return np.arange(len(x))
    length = running_total(np.abs(np.diff(x)) / (np.ptp(x) or 1) + np.abs(np.diff(y)) / (np.ptp(y) or 1))
    after = np.searchsorted(length, np.linspace(0, length[-1], CURVE_POINTS))
    return np.unique(np.concatenate([after, np.maximum(after - 1, 0), [len(x) - 1]]))


def thinning_note(drawn: int, total: int) -> tuple[str, ...]:
    if total <= MOST_POINTS or drawn == total:
        return ()
    return (f"{drawn:,} of {total:,} points are drawn, with the extremes. Lines and statistics use every row.",)


def curve_note(longest: int) -> tuple[str, ...]:
    return ("Long curves are drawn through fewer points. Statistics use every row.",) * (longest > 2 * CURVE_POINTS)

"""The penalized check loss on scaled terms, solved from the last solution's vertex.

The pivots see only the rows near the fitted surface and the terms near entry. A pass over everything then proves the
result by its dual, or finds what they missed.

Two perturbations deal with ties. A jitter of the response keeps the pivots from stalling, and is taken out of the
result. A tilt of the quantile picks one of several equally good fits, the same one in any units and order of rows.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from genreg_core.arrays import Bools, Floats, Ints
from genreg_core.numerics.matrix import CACHED_CELLS
from genreg_core.numerics.threads import block_slices, lazy
from genreg_core.solvers import pivoting
from genreg_core.solvers.terms import ScaledTerms

JITTERS = (1e-7, 1e-10, 1e-12)
TILT = 1e-9
PIVOT_TOLERANCE = 1e-12
DUAL_TOLERANCE = 1e-8
ROUNDING = 1e-14
ZERO = 1e-12
FEWEST_ROWS = 400
FEWEST_ENTRANTS = 60
PATIENCE = 40
MOST_ROUNDS = 300


@dataclass(frozen=True)
class Point:
    """As in `pivoting.Walk`, but over every coefficient and row."""

    value: Floats
    dual: Floats
    pull: Floats
    members: Ints
    exact: Floats
    """The values without the jitter."""
    system: Floats
    """The members' equations, without the ridge part."""


class CheckLoss:
    """The response should be of order 1 around 0, and the rows' shares should sum to 1."""

    def __init__(self, terms: ScaledTerms, y: Floats, share: Floats, quantile: float, start: Floats) -> None:
        """`start` may be nonzero only in coefficients that are never penalized."""
        self._terms, self._y, self._width = terms, y, len(start)
        generator = np.random.default_rng(0)
        self._unit = 2 * min(quantile, 1 - quantile)
        leaning = terms.times(generator.uniform(-1, 1, len(start)) / np.sqrt(len(start)))
        rising = share * (quantile - TILT * self._unit * (1 + leaning / 2))
        self._rising, self._falling = (np.concatenate([0 * start, slopes]) for slopes in (rising, rising - share))
        self._noise = generator.uniform(-1, 1, len(y)) * (1 + np.abs(y))
        self._jitter = JITTERS[0]
        self._ridge: Floats = np.zeros(len(start))
        self._n_near = FEWEST_ROWS + int(np.sqrt(len(y) * min(len(start), 50)) / 2)
        self._block_key: tuple[Ints, Ints] = (np.arange(0), np.arange(0))
        self._block: Floats = np.empty((0, 0))
        self._inverted: tuple[Floats, Floats, Floats] | None = None
        value = np.concatenate([start, y])
        self.point = self._audited(Point(value, self._rising, start, np.arange(0), value, np.empty((0, 0))))

    def solve(self, l1: Floats, ridge: Floats, tick: Callable[[], None] = lambda: None) -> Floats | None:
        """The minimum with these weights of |c| and of c^2 / 2. A ridge part, once given, must stay."""
        width, found = self._width, None
        self._rising[:width], self._falling[:width], self._ridge = l1, -l1, ridge
        for jitter in JITTERS:
            if jitter != self._jitter:
                self._jitter = jitter
                self.point = self._audited(self.point)
            try:
                if not self._settle(tick):
                    break
            except np.linalg.LinAlgError:  # the members' terms are dependent to within rounding
                break
            exact = self.point.exact
            rounding = ZERO * (1 + np.abs(exact[:width]).max())
            found = np.where(np.abs(exact[:width]) > rounding, exact[:width], 0)
            if (exact * np.sign(self.point.dual) >= -rounding).all():
                break
        return found

    @lazy
    def _row_lengths(self) -> Floats:
        blocks = (self._terms.rows(rows).dense() for rows in block_slices(len(self._y), CACHED_CELLS // self._width))
        return np.sqrt(np.concatenate([np.einsum("ij,ij->i", block, block) for block in blocks])) + 1e-300

    def _settle(self, tick: Callable[[], None]) -> bool:
        """Pivot until the dual proves the point optimal. The watched kinks only grow in number, so this ends."""
        width, watched = self._width, np.zeros(len(self._rising), bool)
        self.point = replace(self.point, dual=self._duals(self.point))
        self._n_near = max(FEWEST_ROWS, int(0.97 * self._n_near))
        for round_number in range(MOST_ROUNDS):
            tick()
            watched |= self._promising()
            # A walk that goes on and on is circling on rounding errors, so it is asked only for what the proof needs.
            ending, moved = self._walk(watched, PIVOT_TOLERANCE if round_number < PATIENCE else DUAL_TOLERANCE / 4)
            if ending == pivoting.UNBOUNDED and watched[width:].all():
                return False
            moved = self._audited(moved)
            crossed = ~watched & (moved.dual != self.point.dual)
            astray = crossed.sum() > self._n_near / 4
            if astray or ending == pivoting.UNBOUNDED:
                self._n_near *= 2
            if not astray:
                self.point = moved
                watched |= crossed
                self._n_near += int(crossed.sum())
                if ending == pivoting.OPTIMAL and not crossed.any() and self._is_optimal():
                    return True
        return False

    def _promising(self) -> Bools:
        point, width = self.point, self._width
        chosen = np.ones(len(point.value), bool)
        if len(self._y) > 1.5 * (n_near := self._n_near + 2 * len(point.members)):
            distance = np.abs(point.value[width:]) / self._row_lengths
            chosen[width:] = distance <= np.partition(distance, n_near)[n_near]
        if width > 2 * (n_terms := FEWEST_ENTRANTS + len(point.members)):
            slack = np.where(point.value[:width] == 0, self._rising[:width] - np.abs(point.pull), -np.inf)
            chosen[:width] = slack <= np.partition(slack, n_terms)[n_terms]
        chosen[0] = chosen[point.members] = True
        return chosen

    def _walk(self, watched: Bools, tolerance: float) -> tuple[int, Point]:
        point, kinks = self.point, np.flatnonzero(watched)
        columns, size = kinks[kinks < self._width], len(point.members)
        block = self._dense(kinks[len(columns) :] - self._width, columns)
        room = size + 2 + min(2 * len(columns), 100 + size // 4)
        members, tableau = np.zeros(room, np.int64), np.empty((room, room))
        members[:size], tableau[:size, :size] = np.searchsorted(kinks, point.members), -self._inverse(point)
        held = kinks < self._width
        held[members[:size]] ^= True
        falling, rising, value, dual = (each[kinks] for each in (self._falling, self._rising, point.value, point.dual))
        ridge, pull = self._ridge[columns], point.pull[columns]
        walk = pivoting.Walk(block, ridge, falling, rising, value, dual, held, pull, members, tableau)
        ending, size = pivoting.descend(walk, size, tolerance * self._unit, 400 + 2 * size)
        value, dual, members = point.value.copy(), point.dual.copy(), np.sort(members[:size])
        value[kinks], dual[kinks] = walk.value, walk.dual
        n_free = int((members < len(columns)).sum())
        system = np.zeros((size, size))
        system[n_free:, :n_free] = block[members[n_free:] - len(columns)][:, members[:n_free]]
        return ending, Point(value, dual, point.pull, kinks[members], value, system + system.T)

    def _dense(self, rows: Ints, columns: Ints) -> Floats:
        if not all(map(np.array_equal, (rows, columns), self._block_key)):
            terms = self._terms if len(rows) == len(self._y) else self._terms.rows(rows)
            terms = terms if len(columns) == self._width else terms.columns(columns[1:] - 1)
            self._block_key, self._block = (rows, columns), terms.dense()
        return self._block

    def _inverse(self, point: Point) -> Floats:
        """Made afresh after each walk, so that the pivots' rounding errors do not pile up."""
        known = self._inverted
        if known is None or known[0] is not point.system or not np.array_equal(known[1], self._ridge):
            free = point.members[point.members < self._width]
            system = point.system.copy()
            system[np.diag_indices(len(free))] = self._ridge[free]
            known = self._inverted = (point.system, self._ridge, np.linalg.inv(system))
        return known[2]

    def _duals(self, point: Point) -> Floats:
        """The slope on each kink's side. Within rounding of zero, the side is the one that the pivots chose."""
        width = self._width
        rounding = ROUNDING * (1 + np.abs(point.value[:width]).max())
        dual = np.where(point.value + rounding * np.sign(point.dual) > 0, self._rising, self._falling)
        held = point.members[point.members >= width]
        dual[held] = np.minimum(np.maximum(point.dual[held], self._falling[held]), self._rising[held])
        return dual

    def _audited(self, point: Point) -> Point:
        """The point with its held rows fitted exactly, and everything else computed anew from the data."""
        width, is_free = self._width, point.members < self._width
        free, held = point.members[is_free], point.members[~is_free] - width
        x = np.tile(point.value[:width], (2, 1))
        targets = np.stack([self._y + self._jitter * self._noise, self._y])
        if held.size:
            misfit = targets[:, held] - self._terms.rows(held).times(x[0])
            x[:, free] += misfit @ self._inverse(point)[len(free) :, : len(free)]
        value, exact = np.hstack([x, targets - self._terms.times(x)])
        value[width + held] = exact[width + held] = 0
        dual = self._duals(replace(point, value=value))
        return Point(value, dual, self._terms.collect(dual[width:]), point.members, exact, point.system)

    def _is_optimal(self) -> bool:
        point, width = self.point, self._width
        free = point.members[point.members < width]
        excess = np.abs(point.pull) - self._rising[:width]
        excess[free] = np.abs(point.pull[free] - self._ridge[free] * point.value[free] - point.dual[free])
        return bool(excess.max() <= DUAL_TOLERANCE * self._unit)

"""The Dantzig selector:  minimize |c|_1  subject to  |b - Gc| <= lambda  in every term.

Its dual,  minimize lambda |v|_1 - b'v  subject to  |Gv| <= 1,  is a sum of kinks in which each limit is a wall. A new
lambda leaves the last vertex feasible, so the pivots go on from there, and the walls' dual values are the slopes.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from genreg_core.arrays import Floats, Ints
from genreg_core.progress import Progress
from genreg_core.solvers import pivoting
from genreg_core.solvers.active_set import independent_in_order
from genreg_core.solvers.objectives import SquaredError
from genreg_core.solvers.penalty import Penalty
from genreg_core.solvers.problem import Problem
from genreg_core.solvers.tracing import Trace, Tracer

WALL, OPEN_SIDE = 1e30, 1e-300
PREFERENCE = 1e-8
EXPLAINED = 1e-12
FEWEST_ENTRANTS = 40
MOST_ROUNDS = 200


class _DualProgram:
    """Kinks are numbered as in `pivoting.Walk`: v, then the upper walls, then the lower ones."""

    def __init__(self, gram: Floats, products: Floats, tolerance: float) -> None:
        self._gram, self._products, self._tolerance, self._count = gram, products, tolerance, len(gram)
        # Walls that stand a hair further out for later terms break every tie, in favour of the earlier term.
        self._walls = np.tile(1 + PREFERENCE * np.sort(np.random.default_rng(0).random(len(gram))), 2)
        self._members, self._signs = np.arange(0), np.ones(len(gram))
        self._inverse: Floats = np.empty((0, 0))

    def solve(self, level: float, tick: Callable[[], None]) -> Floats | None:
        for round_number in range(MOST_ROUNDS):
            tick()
            v, slopes, held_duals = self._vertex(level)
            pull = self._products - slopes[slopes != 0] @ self._gram[slopes != 0]
            misfit = max(np.abs(pull).max() - level, held_duals.max(initial=0))
            if misfit <= self._tolerance and (round_number or misfit <= 0):
                return np.where(np.abs(slopes) > self._tolerance / 100, slopes, 0)
            if not self._walk(level, v, pull, held_duals):
                return None
        return None

    def _parts(self) -> tuple[Ints, Ints]:
        """The terms whose constraints are tight, and the walls that are touched."""
        half = len(self._members) // 2
        return self._members[:half], self._members[half:] - self._count

    def _wall_rows(self, walls: Ints, columns: Ints) -> Floats:
        return self._gram[np.ix_(walls % self._count, columns)] * np.where(walls < self._count, 1, -1)[:, None]

    def _vertex(self, level: float) -> tuple[Floats, Floats, Floats]:
        """v, the slopes, and the touched walls' duals, all computed anew from the members."""
        (tight, walls), v = self._parts(), np.zeros(self._count)
        corner, wanted = self._wall_rows(walls, tight), level * self._signs[tight] - self._products[tight]
        duals = np.zeros(len(walls))
        for _ in range(2):
            v[tight] += self._inverse @ (self._walls[walls] - corner @ v[tight])
            duals += (wanted - duals @ corner) @ self._inverse
        by_wall = np.zeros(2 * self._count)
        by_wall[walls] = duals
        return v, by_wall[self._count :] - by_wall[: self._count], duals

    def _walk(self, level: float, v: Floats, pull: Floats, held_duals: Floats) -> bool:
        """Pivot among the constraints that are nearest to tight. False if that leads nowhere."""
        (tight, walls), count, size = self._parts(), self._count, len(self._members)
        columns = np.union1d(tight, np.argsort(-np.abs(pull))[: FEWEST_ENTRANTS + 3 * size // 4])
        width, upper = len(columns), np.ascontiguousarray(self._gram[columns].T)
        block = np.vstack([upper, -upper])
        kinks = np.concatenate([columns, count + np.arange(2 * count)])
        room = max(size, min(2 * width, size + 100)) + 2
        members, tableau = np.zeros(room, np.int64), np.zeros((room, room))
        members[:size] = np.searchsorted(kinks, self._members)
        tableau[: size // 2, size // 2 : size] = -self._inverse
        tableau[size // 2 : size, : size // 2] = -self._inverse.T
        held = kinks < count
        held[members[:size]] ^= True
        rising = np.where(kinks < count, max(level, OPEN_SIDE), OPEN_SIDE)
        dual = rising * np.append(self._signs[columns], np.ones(2 * count))
        dual[width + walls] = held_duals
        falling, value = (
            np.where(kinks < count, -rising, -WALL),
            np.append(v[columns], self._walls - block @ v[columns]),
        )
        walk = pivoting.Walk(
            block, np.zeros(width), falling, rising, value, dual, held, pull[columns], members, tableau
        )
        ending, size = pivoting.descend(walk, size, self._tolerance / 100, 400 + 2 * size)
        before, self._members = self._members, np.sort(kinks[members[:size]])
        self._signs[columns] = np.sign(dual[:width])
        tight, walls = self._parts()
        try:
            self._inverse = np.linalg.inv(self._wall_rows(walls, tight))
        except np.linalg.LinAlgError:  # the terms are dependent to within rounding
            return False
        return ending != pivoting.UNBOUNDED or not np.array_equal(before, self._members)


class DantzigTracer(Tracer):
    """The null model and the largest lambda are the lasso's. Forced terms keep their normal equations."""

    def __init__(self, problem: Problem) -> None:
        self._squared_error, self._is_forced = SquaredError(problem), problem.forced
        super().__init__(self._squared_error, problem.forced)

    def trace(self, penalty: Penalty, lambdas: Floats, progress: Progress) -> Trace:
        gram, products = self._squared_error.equations
        forced = 1 + np.flatnonzero(self._is_forced)
        forced = forced[independent_in_order(gram[np.ix_(forced, forced)], EXPLAINED)[0]]
        carried = np.linalg.solve(gram[np.ix_(forced, forced)], gram[forced])
        unexplained = gram.diagonal() - (gram[forced] * carried).sum(axis=0)
        free = np.flatnonzero(np.append(False, ~self._is_forced) & (unexplained > EXPLAINED * gram.diagonal()))
        left = gram[np.ix_(free, free)]
        if forced.size:
            left -= gram[np.ix_(free, forced)] @ carried[:, free]
        largest = self.largest_lambda(penalty)
        unit, solutions = largest or 1.0, []
        program = _DualProgram(left, (products - gram @ self.null)[free] / unit, self.tolerance / unit)
        for done, level in enumerate(lambdas):
            x = self.null.copy()
            if level < largest and free.size:
                slopes = program.solve(level / unit, partial(progress, done / len(lambdas), "Solving the path"))
                if slopes is None:
                    break
                x[free] = slopes * unit
                x[forced] -= carried[:, free] @ x[free]
            solutions.append(x)
        everything = np.arange(self.layout.n_terms)
        return Trace.joined([(everything, np.reshape(solutions, (-1, self.layout.size)))], self.layout)

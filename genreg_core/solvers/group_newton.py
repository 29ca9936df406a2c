"""Minimization of  x'Hx/2 - b'x + lambda sum(w ||x_g||)  over groups g of coordinates.

A descent step on the groups that violate their conditions brings them in. The objective is smooth in the groups that
are in, so Newton's method finishes there; a step that carries a group through zero drops it.
"""

import numpy as np
from scipy.linalg import lapack

from genreg_core.arrays import Bools, Floats, Ints

DAMPINGS = (1e-14, 1e-11, 1e-8, 1e-5)
ROUNDING = 2e-15
MOST_HALVINGS = 40
ALWAYS_REFACTORED = 60
FEWEST_ENTRANTS = 3


def group_norms(values: Floats, groups: Ints, count: int) -> Floats:
    return np.sqrt(np.bincount(groups, values * values, count))


def pairs_within(groups: Ints) -> tuple[Ints, Ints]:
    """Every ordered pair of coordinates that share a group."""
    one, other = np.nonzero(groups[:, None] == groups)
    return one, other


def norm_curvature(directions: Floats, bends: Floats, pairs: tuple[Ints, Ints]) -> Floats:
    """The Hessian of w ||x|| at these pairs, from each coordinate's x / ||x|| and w / ||x||. It bends only sideways."""
    one, other = pairs
    return bends[one] * ((one == other) - directions[one] * directions[other])


class _Face:
    """The groups that are in, with a Cholesky factor that serves for as long as it converges quickly."""

    def __init__(self, hessian: Floats, groups: Ints, inside: Bools) -> None:
        self.inside, self.places = inside, np.flatnonzero(inside[groups])
        self.groups, self.rows = groups[self.places], hessian[self.places]
        self.hessian = self.rows[:, self.places]
        self._pairs = pairs_within(self.groups)
        self.factor: Floats | None = None

    def factorize(self, directions: Floats, bends: Floats) -> bool:
        """False if the Hessian is not convex here. Damping sends a step along a flat direction until a group leaves."""
        for damping in DAMPINGS:
            matrix = self.hessian.copy()
            matrix[self._pairs] += norm_curvature(directions, bends, self._pairs)
            matrix[np.diag_indices(len(matrix))] *= 1 + damping
            self.factor, failed = lapack.dpotrf(matrix.T, overwrite_a=True, clean=False)
            if not failed:
                return True
        self.factor = None
        return False


class GroupNewton:
    def __init__(self, hessian: Floats, groups: Ints, weights: Floats, bounded: Bools) -> None:
        """Each unpenalized coordinate is a group of weight 0. `bounded` marks those groups that may not be negative."""
        self._hessian, self._groups, self._weights, self._bounded = hessian, groups, weights, bounded
        self._count = len(weights)
        self._curved = self._norms(hessian.diagonal()) != 0
        self._face = _Face(hessian, groups, np.zeros(self._count, bool))

    def _norms(self, values: Floats) -> Floats:
        return group_norms(values, self._groups, self._count)

    def solve(self, linear: Floats, level: float, start: Floats, tolerance: Floats) -> Floats:
        """The minimum, or NaN where the Hessian is not convex."""
        x, groups, weights = start.copy(), self._groups, level * self._weights
        kinked, allowed = (weights > 0) | self._bounded, np.full(self._count, np.inf)
        np.minimum.at(allowed, groups, np.maximum(tolerance, ROUNDING * np.abs(linear).max()))
        previous, stalled = np.inf, False
        for _ in range(200 + 20 * self._count):
            norms = self._norms(x)
            inside = ((norms > 0) | ~kinked) & self._curved
            if not np.array_equal(inside, self._face.inside):
                self._face, previous = _Face(self._hessian, groups, inside), np.inf
            face, inverse = self._face, 1 / np.where(norms > 0, norms, np.inf)
            bends = (weights * inverse)[groups]
            gradient = x[face.places] @ face.rows - linear
            residual = gradient + bends * x
            pulls = self._norms(np.where(self._bounded[groups] & (x == 0), np.minimum(residual, 0), residual))
            error = (pulls / allowed)[inside].max(initial=0)
            excess = np.where(inside | ~self._curved, 0, pulls - weights)
            violating = excess > allowed * max(0.5, 0 if stalled else 4 * error)
            if not np.isfinite(error):
                break
            if violating.any():
                x, stalled = x + self._entry(gradient, pulls, excess * violating), False
                continue
            if error <= 0.1 or stalled:
                return x
            fresh = face.factor is None or len(face.places) < ALWAYS_REFACTORED or error > previous / 4
            if fresh and not face.factorize((x * inverse[groups])[face.places], bends[face.places]):
                break
            step = self._newton_step(x[face.places], gradient[face.places], residual[face.places], weights, kinked)
            # Close to the solution, a full step that does not help means that only rounding error is left.
            stalled = fresh and (step is None or (error > previous and pulls[inside].max() < _noise(face, x)))
            previous = error
            if step is not None:
                x[face.places] += step
        return np.full(len(x), np.nan)

    def _entry(self, gradient: Floats, pulls: Floats, excess: Floats) -> Floats:
        """The best step down the gradients of the worst violators. Of two equal ones, only the earlier enters."""
        most = FEWEST_ENTRANTS + int(self._face.inside.sum()) // 10
        violators = np.flatnonzero(excess)
        _, first = np.unique(np.round(excess[violators] / excess.max(), 9), return_index=True)
        entrants, rates = violators[first[-most:]], np.zeros(self._count)
        rates[entrants] = excess[entrants] / pulls[entrants]
        direction = -gradient * rates[self._groups]
        moving = np.flatnonzero(direction)
        bend = direction[moving] @ self._hessian[np.ix_(moving, moving)] @ direction[moving]
        return direction * (direction @ direction / bend if bend > 0 else np.nan)

    def _newton_step(
        self, x: Floats, gradient: Floats, residual: Floats, weights: Floats, kinked: Bools
    ) -> Floats | None:
        """A step on the face that lowers the objective, if there is one."""
        face, count = self._face, self._count
        direction = -lapack.dpotrs(face.factor, residual)[0]
        squares, outward = np.bincount(face.groups, x * x, count), np.bincount(face.groups, x * direction, count)
        reach = np.divide(squares, -outward, out=np.full(count, np.inf), where=kinked & (outward < 0))
        length, slope = min(1.0, reach.min()), residual @ direction
        for _ in range(MOST_HALVINGS):
            step = np.where((reach <= length)[face.groups], -x, length * direction)
            # The norms' change is formed without cancellation, so that the test holds down to the last steps.
            sums = np.sqrt(squares) + group_norms(x + step, face.groups, count)
            growth = np.bincount(face.groups, step * (2 * x + step), count) / np.where(sums > 0, sums, 1)
            if step @ (gradient + face.hessian @ step / 2) + weights @ growth < 1e-4 * length * slope:
                return step
            length /= 2
        return None


def _noise(face: _Face, x: Floats) -> float:
    """A generous bound on the rounding error of the gradient."""
    return 100 * ROUNDING * float(np.abs(x[face.places]) @ face.hessian.diagonal())

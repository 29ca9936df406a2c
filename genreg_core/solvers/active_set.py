"""Exact minimization of  x'Hx/2 - b'x + lambda sum(l1 |x| + l2 x^2 / 2)  by an active-set method.

The Cholesky factor of the nonzero coordinates is updated as they enter and leave, and kept from one call to the next,
so a step along a path costs a few triangular solves however correlated the terms are.
"""

import math
from typing import NamedTuple

import numpy as np

from genreg_core.arrays import Bools, Floats, Ints
from genreg_core.numerics.compiling import kernel

DEPENDENT = 1e-13
NOT_CONVEX = -1e-3
ALWAYS_REFACTORED = 40
SIZE, EXTRA_SOLVES, BATCH = range(3)


class Workspace(NamedTuple):
    hessian: Floats
    l1: Floats
    l2: Floats
    bounded: Bools
    """Coordinates that may not be negative."""
    factor: Floats
    """Lower triangular, over the active coordinates in their order of entry."""
    order: Ints
    counts: Ints
    factored_lambda: Floats
    """The lambda whose ridge part is in the factor."""


class ActiveSet:
    def __init__(self, hessian: Floats, l1: Floats, l2: Floats, bounded: Bools) -> None:
        size = len(hessian)
        self._workspace = Workspace(
            np.ascontiguousarray(hessian),
            l1[:size],
            l2[:size],
            bounded[:size],
            np.empty((size, size)),
            np.zeros(size, np.int64),
            np.array([0, 0, 4], np.int64),
            np.zeros(1),
        )

    def solve(self, linear: Floats, lambdas: Floats, starts: Floats, tolerance: Floats) -> Floats:
        """A solution for each lambda, NaN where there is none.

        `linear` and `starts` have a row for each lambda or a single one; a single start is passed down the chain.
        """
        solutions = np.empty((len(lambdas), linear.shape[1]))
        solutions[: len(starts)] = starts
        # Fresh copies have the one array type that the kernel was compiled for.
        linear, lambdas, tolerance = (np.array(array, dtype=float, order="C") for array in (linear, lambdas, tolerance))
        _solve_all(self._workspace, linear, lambdas, tolerance, solutions, len(starts))
        return solutions


@kernel
def _dot(left: Floats, right: Floats, length: int) -> float:
    total = 0.0
    for i in range(length):
        total += left[i] * right[i]
    return total


@kernel
def _add_multiple(target: Floats, multiple: float, source: Floats, length: int) -> None:
    for i in range(length):
        target[i] += multiple * source[i]


@kernel
def _forward(factor: Floats, size: int, vector: Floats) -> None:
    for i in range(size):
        vector[i] = (vector[i] - _dot(factor[i], vector, i)) / factor[i, i]


@kernel
def _solve_factored(factor: Floats, size: int, vector: Floats) -> None:
    _forward(factor, size, vector)
    for i in range(size - 1, -1, -1):
        vector[i] /= factor[i, i]
        _add_multiple(vector, -vector[i], factor[i], i)


@kernel
def _write_row(hessian: Floats, ridge: float, factor: Floats, order: Ints, size: int, entering: int) -> float:
    """Write the factor's next row, and return the share of the coordinate that the earlier ones leave unexplained."""
    row, diagonal = factor[size], hessian[entering, entering] + ridge
    if not diagonal > 0:
        return 0.0 if diagonal == 0 else -1.0
    for i in range(size):
        row[i] = hessian[entering, order[i]]
    _forward(factor, size, row)
    pivot = diagonal - _dot(row, row, size)
    row[size] = math.sqrt(max(pivot, DEPENDENT * diagonal))
    order[size] = entering
    return pivot / diagonal


@kernel
def _try_entry(w: Workspace, entering: int) -> float:
    return _write_row(w.hessian, w.factored_lambda[0] * w.l2[entering], w.factor, w.order, w.counts[SIZE], entering)


@kernel
def independent_in_order(gram: Floats, threshold: float) -> tuple[Ints, Floats]:
    """The columns that earlier ones do not explain to within the threshold, and their Cholesky factor."""
    factor, order, size = np.zeros(gram.shape), np.zeros(len(gram), np.int64), 0
    for column in range(len(gram)):
        if _write_row(gram, 0.0, factor, order, size, column) > threshold:
            size += 1
    return order[:size], factor[:size, :size]


@kernel
def _remove(w: Workspace, place: int) -> None:
    """Delete a row of the factor, and rotate the later ones back to triangular."""
    size = w.counts[SIZE] = w.counts[SIZE] - 1
    cosines, sines = np.empty(size), np.empty(size)
    for i in range(place, size):
        row, old = w.factor[i], w.factor[i + 1]
        for j in range(place):
            row[j] = old[j]
        carried = old[place]
        for j in range(place, i):
            row[j] = cosines[j] * carried + sines[j] * old[j + 1]
            carried = cosines[j] * old[j + 1] - sines[j] * carried
        row[i] = math.sqrt(carried**2 + old[i + 1] ** 2)
        cosines[i], sines[i] = carried / row[i], old[i + 1] / row[i]
        w.order[i] = w.order[i + 1]


@kernel
def _match_support(w: Workspace, x: Floats, level: float, afresh: bool) -> bool:
    """Make the factor cover the nonzero coordinates of x, zeroing dependent ones. False if H is not convex there."""
    present = np.zeros(len(x), np.bool_)
    former = w.order[: w.counts[SIZE]].copy()
    if afresh:
        w.counts[SIZE], w.counts[EXTRA_SOLVES], w.factored_lambda[0] = 0, 0, level
    for place in range(w.counts[SIZE] - 1, -1, -1):
        if x[w.order[place]] == 0:
            _remove(w, place)
        else:
            present[w.order[place]] = True
    for j in np.concatenate((former, np.arange(len(x)))):
        if x[j] != 0 and not present[j]:
            share = _try_entry(w, j)
            if not share > NOT_CONVEX:
                return False
            if share > DEPENDENT:
                w.counts[SIZE] += 1
                present[j] = True
            else:
                x[j] = 0
    return True


@kernel
def _solve_active(w: Workspace, level: float, vector: Floats) -> None:
    """Solve on the active coordinates. A factor from a nearby lambda preconditions conjugate gradients."""
    size, gap = w.counts[SIZE], level - w.factored_lambda[0]
    if gap == 0:
        _solve_factored(w.factor, size, vector)
        return
    residual, step = vector[:size].copy(), np.empty(size)
    direction, factored_image, image = np.zeros(size), np.zeros(size), np.empty(size)
    vector[:size] = 0
    goal, previous = 1e-26 * _dot(residual, residual, size), np.inf
    for iteration in range(100):
        if not _dot(residual, residual, size) > goal:
            break
        for i in range(size):
            step[i] = residual[i]
        _solve_factored(w.factor, size, step)
        energy = _dot(residual, step, size)
        for i in range(size):
            direction[i] = step[i] + energy / previous * direction[i]
            factored_image[i] = residual[i] + energy / previous * factored_image[i]
            image[i] = factored_image[i] + gap * w.l2[w.order[i]] * direction[i]
        length, previous = energy / _dot(direction, image, size), energy
        _add_multiple(vector, length, direction, size)
        _add_multiple(residual, -length, image, size)
        w.counts[EXTRA_SOLVES] += iteration > 3


@kernel
def _advance(w: Workspace, x: Floats, sign: Floats, target: Floats) -> float:
    """Move towards the target until a coordinate would change sign, drop it, and return the share of the way made."""
    size, reach = w.counts[SIZE], np.inf
    crossing = np.full(size, np.inf)
    for place in range(size):
        j = w.order[place]
        if sign[j] != 0 and sign[j] * target[place] <= 0:
            crossing[place] = x[j] / (x[j] - target[place]) if x[j] != 0 else 0.0
            reach = min(reach, crossing[place])
    for place in range(size - 1, -1, -1):
        j = w.order[place]
        x[j] = target[place] if reach > 1 else x[j] + reach * (target[place] - x[j])
        if reach <= 1 and (crossing[place] <= reach or sign[j] * x[j] < 0):
            x[j] = 0
            _remove(w, place)
    return reach


@kernel
def _violations(w: Workspace, linear: Floats, level: float, x: Floats, pull: Floats, excess: Floats) -> None:
    """For each inactive coordinate, the negative gradient and by how much it beats the penalty."""
    size, total = w.counts[SIZE], len(x)
    for j in range(total):
        pull[j], excess[j] = linear[j], 0.0
    for place in range(size):
        excess[w.order[place]] = -1.0
        if 2 * size < total:
            _add_multiple(pull, -x[w.order[place]], w.hessian[w.order[place]], total)
    for j in range(total):
        if excess[j] == 0:
            if 2 * size >= total:
                pull[j] -= _dot(w.hessian[j], x, total)
            excess[j] = (pull[j] if w.bounded[j] else abs(pull[j])) - level * w.l1[j]


@kernel
def _worst(excess: Floats, pull: Floats, tolerance: Floats, barred: Bools) -> int:
    """The worst violator, or -1. Of two that differ only by rounding, the earlier term wins."""
    worst, record = -1, 0.0
    for j in range(len(excess)):
        if excess[j] > record and excess[j] > tolerance[j] and not barred[j]:
            worst, record = j, excess[j] + 1e-12 * abs(pull[j])
    return worst


@kernel
def _solve_one(w: Workspace, linear: Floats, level: float, tolerance: Floats, x: Floats) -> bool:
    total, size, factored = len(x), w.counts[SIZE], w.factored_lambda[0]
    if not w.l2.any():
        w.factored_lambda[0] = factored = level
    far = not factored / 3 < level < 3 * factored
    if not _match_support(
        w, x, level, level != factored and (far or size < ALWAYS_REFACTORED or 6 * w.counts[EXTRA_SOLVES] > size)
    ):
        return False
    sign, target, pull, excess = np.zeros(total), np.empty(total), np.empty(total), np.empty(total)
    barred = np.zeros(total, np.bool_)
    for j in range(total):
        if level * w.l1[j] > 0 or w.bounded[j]:
            sign[j] = np.sign(x[j])
    lone_entrant, swapping = -1, False
    for _ in range(100 + 30 * total):
        for place in range(w.counts[SIZE]):
            j = w.order[place]
            target[place] = linear[j] - level * w.l1[j] * sign[j]
        _solve_active(w, level, target)
        before = x.copy() if swapping else x
        reach = _advance(w, x, sign, target)
        if lone_entrant >= 0 and (reach == 0 or (swapping and reach > 1)):
            barred[lone_entrant] = True  # only rounding made it look useful
            for j in range(total):
                x[j] = before[j]
        # A dependent entrant has a made-up pivot, which sends it along the flat direction until another one leaves.
        if swapping and not _match_support(w, x, level, True):
            return False
        lone_entrant, swapping = -1, False
        if reach <= 1:
            if reach == 0:
                w.counts[BATCH] = max(1, w.counts[BATCH] // 2)
            continue
        _violations(w, linear, level, x, pull, excess)
        entered = 0
        while entered < w.counts[BATCH] and not swapping:
            j = _worst(excess, pull, tolerance, barred)
            if j < 0:
                break
            excess[j] = 0
            share = _try_entry(w, j)
            if not share > NOT_CONVEX:
                return False
            if (share <= DEPENDENT and entered > 0) or w.hessian[j, j] + w.l2[j] == 0:
                continue
            sign[j] = np.sign(pull[j]) if level * w.l1[j] > 0 or w.bounded[j] else 0.0
            lone_entrant, swapping = (j if entered == 0 else -1), share <= DEPENDENT
            w.counts[SIZE] += 1
            entered += 1
        if entered == 0:
            return math.isfinite(x.sum())
        if entered == w.counts[BATCH]:
            w.counts[BATCH] += 1 + entered // 2
    return False


@kernel
def _solve_all(
    w: Workspace, linear: Floats, lambdas: Floats, tolerance: Floats, solutions: Floats, n_starts: int
) -> None:
    for row in range(len(lambdas)):
        x = solutions[row]
        if row >= n_starts:
            for j in range(len(x)):
                x[j] = solutions[row - 1, j]
        terms = linear[min(row, len(linear) - 1)]
        if not (math.isfinite(x.sum() + terms.sum()) and _solve_one(w, terms, lambdas[row], tolerance, x)):
            x[:] = np.nan
            w.counts[SIZE] = 0

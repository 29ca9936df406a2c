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
SIZE, EXTRA_SOLVES, BATCH, SUBSTITUTED = range(4)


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
        self.workspace = Workspace(
            np.ascontiguousarray(hessian),
            l1[:size],
            l2[:size],
            bounded[:size],
            np.empty((size, size)),
            np.zeros(size, np.int64),
            np.array([0, 0, 4, 0], np.int64),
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
        _solve_all(self.workspace, linear, lambdas, tolerance, solutions, len(starts))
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
def _forward(factor: Floats, first: int, size: int, vector: Floats) -> None:
    """Forward substitution, given that the entries before `first` are done."""
    for i in range(first, size):
        vector[i] = (vector[i] - _dot(factor[i], vector, i)) / factor[i, i]


@kernel
def _forward_four(factor: Floats, size: int, vectors: Floats) -> None:
    """Four substitutions for one reading of the factor, which is too large for the near caches."""
    a, b, c, d = vectors[0], vectors[1], vectors[2], vectors[3]
    for i in range(size):
        row = factor[i]
        sum_a = sum_b = sum_c = sum_d = 0.0
        for j in range(i):
            sum_a += row[j] * a[j]
            sum_b += row[j] * b[j]
            sum_c += row[j] * c[j]
            sum_d += row[j] * d[j]
        inverse = 1 / row[i]
        a[i], b[i] = (a[i] - sum_a) * inverse, (b[i] - sum_b) * inverse
        c[i], d[i] = (c[i] - sum_c) * inverse, (d[i] - sum_d) * inverse


@kernel
def _backward(factor: Floats, size: int, vector: Floats) -> None:
    for i in range(size - 1, -1, -1):
        vector[i] /= factor[i, i]
        _add_multiple(vector, -vector[i], factor[i], i)


@kernel
def _extend(w: Workspace, candidates: Ints, threshold: float) -> Floats:
    """Append those of which the earlier coordinates leave more than the threshold unexplained; return those shares."""
    shares, rows, shared = np.empty(len(candidates)), np.empty((4, len(w.order))), 0
    for number, j in enumerate(candidates):
        size = w.counts[SIZE]
        if number % 4 == 0:
            shared = size if size > ALWAYS_REFACTORED and number + 1 < len(candidates) else 0
            for slot in range(4 if shared else 0):
                source = w.hessian[candidates[min(number + slot, len(candidates) - 1)]]
                for i in range(shared):
                    rows[slot, i] = source[w.order[i]]
            _forward_four(w.factor, shared, rows)
        row, diagonal = w.factor[size], w.hessian[j, j] + w.factored_lambda[0] * w.l2[j]
        for i in range(size):
            row[i] = rows[number % 4, i] if i < shared else w.hessian[j, w.order[i]]
        _forward(w.factor, shared, size, row)
        pivot = diagonal - _dot(row, row, size)
        shares[number] = pivot / diagonal if diagonal > 0 else 0.0 if diagonal == 0 else -1.0
        if shares[number] > threshold and diagonal > 0:
            row[size], w.order[size] = math.sqrt(max(pivot, DEPENDENT * diagonal)), j
            w.counts[SIZE] += 1
    return shares


def independent_in_order(gram: Floats, threshold: float) -> tuple[Ints, Floats]:
    """The columns that earlier ones do not explain to within the threshold, and their Cholesky factor."""
    nothing = np.zeros(len(gram))
    w = ActiveSet(gram, nothing, nothing, nothing > 0).workspace
    _extend(w, np.arange(len(gram), dtype=np.int64), threshold)
    return w.order[: w.counts[SIZE]], np.tril(w.factor[: w.counts[SIZE], : w.counts[SIZE]])


@kernel
def _remove(w: Workspace, place: int) -> None:
    """Delete a row of the factor, and rotate the later ones back to triangular."""
    size = w.counts[SIZE] = w.counts[SIZE] - 1
    w.counts[SUBSTITUTED] = min(w.counts[SUBSTITUTED], place)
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
    wanted, count = np.empty(len(x), np.int64), 0
    for number in range(len(former) + len(x)):
        j = former[number] if number < len(former) else number - len(former)
        if x[j] != 0 and not present[j]:
            wanted[count], present[j] = j, True
            count += 1
    w.counts[SUBSTITUTED] = 0
    for number, share in enumerate(_extend(w, wanted[:count], DEPENDENT)):
        if not share > NOT_CONVEX:
            return False
        if share <= DEPENDENT:
            x[wanted[number]] = 0
    return True


@kernel
def _solve_active(
    w: Workspace, level: float, x: Floats, tolerance: Floats, vector: Floats, substituted: Floats
) -> None:
    """Solve on the active coordinates. A factor from a nearby lambda preconditions conjugate gradients from x."""
    size, gap = w.counts[SIZE], level - w.factored_lambda[0]
    if gap == 0:
        known = w.counts[SUBSTITUTED]  # entries and exits leave the leading part of the last substitution valid
        for i in range(known, size):
            substituted[i] = vector[i]
        _forward(w.factor, known, size, substituted)
        w.counts[SUBSTITUTED] = size
        for i in range(size):
            vector[i] = substituted[i]
        _backward(w.factor, size, vector)
        return
    residual, step = vector[:size].copy(), np.empty(size)
    direction, factored_image, image = np.zeros(size), np.zeros(size), np.empty(size)
    for i in range(size):
        j = w.order[i]
        vector[i] = x[j]
        residual[i] -= _dot(w.hessian[j], x, len(x)) + level * w.l2[j] * x[j]
    previous = np.inf
    for iteration in range(100):
        worst = 0.0
        for i in range(size):
            worst = max(worst, abs(residual[i]) / tolerance[w.order[i]])
        if not worst > 0.5:
            break
        for i in range(size):
            step[i] = residual[i]
        _forward(w.factor, 0, size, step)
        _backward(w.factor, size, step)
        energy = _dot(residual, step, size)
        for i in range(size):
            direction[i] = step[i] + energy / previous * direction[i]
            factored_image[i] = residual[i] + energy / previous * factored_image[i]
            image[i] = factored_image[i] + gap * w.l2[w.order[i]] * direction[i]
        length, previous = energy / _dot(direction, image, size), energy
        _add_multiple(vector, length, direction, size)
        _add_multiple(residual, -length, image, size)
        w.counts[EXTRA_SOLVES] += iteration > 2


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
def _worst(excess: Floats, pull: Floats, tolerance: Floats, barred: Bools, most: int) -> Ints:
    """The worst violators, in order. Of two that differ only by rounding, the earlier term wins."""
    found, count = np.empty(len(excess), np.int64), 0
    for j in range(len(excess)):
        if excess[j] > tolerance[j] and not barred[j]:
            place = count
            while place > 0 and excess[j] > excess[found[place - 1]] + 1e-12 * abs(pull[j]):
                found[place] = found[place - 1]
                place -= 1
            found[place], count = j, min(count + 1, most)
    return found[:count]


@kernel
def _search(w: Workspace, linear: Floats, level: float, ridge_level: float, tolerance: Floats, x: Floats) -> bool:
    """Add and drop coordinates until x is optimal. The factor must already cover its support."""
    total, w.counts[SUBSTITUTED] = len(x), 0
    sign, target, pull, excess = np.zeros(total), np.empty(total), np.empty(total), np.empty(total)
    barred, substituted = np.zeros(total, np.bool_), np.empty(total)
    for j in range(total):
        if level * w.l1[j] > 0 or w.bounded[j]:
            sign[j] = np.sign(x[j])
    lone_entrant, swapping = -1, False
    for _ in range(100 + 30 * total):
        for place in range(w.counts[SIZE]):
            j = w.order[place]
            target[place] = linear[j] - level * w.l1[j] * sign[j]
        _solve_active(w, ridge_level, x, tolerance, target, substituted)
        before = x.copy() if swapping else x
        reach = _advance(w, x, sign, target)
        if lone_entrant >= 0 and (reach == 0 or (swapping and reach > 1)):
            barred[lone_entrant] = True  # only rounding made it look useful
            for j in range(total):
                x[j] = before[j]
        # A dependent entrant has a made-up pivot, which sends it along the flat direction until another one leaves.
        if swapping and not _match_support(w, x, ridge_level, True):
            return False
        lone_entrant, swapping = -1, False
        if reach <= 1:
            if reach == 0:
                w.counts[BATCH] = max(1, w.counts[BATCH] // 2)
            continue
        _violations(w, linear, level, x, pull, excess)
        size, entrants = w.counts[SIZE], _worst(excess, pull, tolerance, barred, w.counts[BATCH])
        if not len(entrants):
            return math.isfinite(x.sum())
        for share in _extend(w, entrants, DEPENDENT):
            if not share > NOT_CONVEX:
                return False
        if w.counts[SIZE] == size:
            _extend(w, entrants[:1], NOT_CONVEX)
            swapping = w.counts[SIZE] > size
            barred[entrants[0]] = not swapping
        entered = w.counts[SIZE] - size
        for j in w.order[size : size + entered]:
            sign[j] = np.sign(pull[j]) if level * w.l1[j] > 0 or w.bounded[j] else 0.0
            lone_entrant = j if entered == 1 else -1
        if entered == w.counts[BATCH] < total:
            w.counts[BATCH] += 1 + entered // 2
    return False


@kernel
def _solve_one(w: Workspace, linear: Floats, level: float, tolerance: Floats, x: Floats) -> bool:
    if not w.l2.any():
        w.factored_lambda[0] = level
    size, factored = w.counts[SIZE], w.factored_lambda[0]
    outdated = size < ALWAYS_REFACTORED or 6 * w.counts[EXTRA_SOLVES] > size or not factored / 3 < level < 3 * factored
    if not _match_support(w, x, level, outdated and level != factored):
        return False
    factored = w.factored_lambda[0]
    # The factor's own ridge, with the difference frozen at x, finds nearly the right active set by direct solves.
    if factored != level and not _search(w, linear - (level - factored) * w.l2 * x, level, factored, tolerance, x):
        return False
    return _search(w, linear, level, level, tolerance, x)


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

"""Minimizes a sum of kinks plus a ridge part: the check loss of each residual, and the absolute value of each slope.

Some kinks are held at zero: the rows that are fitted exactly, and the coefficients that are out. A step frees the one
whose dual value is furthest past its bounds, and passes through other kinks for as long as the objective falls. Without
a ridge part this is the simplex method with long steps; with one, a step may also end between two kinks.
"""

import math
from typing import NamedTuple

import numpy as np

from genreg_core.arrays import Bools, Floats, Ints
from genreg_core.numerics.compiling import kernel

NEGLIGIBLE_RATE = 1e-11
ROUNDING = 4e-16
MOST_REFINEMENTS = 4
OPTIMAL, UNFINISHED, UNBOUNDED = range(3)
NONE = -1


class Walk(NamedTuple):
    """Kinks are numbered with the coefficients first, and then the rows."""

    terms: Floats
    """Rows x coefficients."""
    ridge: Floats
    falling: Floats
    """Each kink's slope below zero."""
    rising: Floats
    value: Floats
    """The coefficients, and then the residuals."""
    dual: Floats
    """The slope in force: one of the two, except in a held row."""
    held: Bools
    pull: Floats
    """The terms' products with the rows' duals, those of rows outside this walk included."""
    members: Ints
    """The free coefficients and the held rows."""
    tableau: Floats
    """Minus the inverse of [[ridge, terms'], [terms, 0]] over the members, with room to grow."""


@kernel
def _set_dual(w: Walk, kink: int, dual: float) -> None:
    width, change = len(w.pull), dual - w.dual[kink]
    w.dual[kink] = dual
    if kink >= width:
        row = w.terms[kink - width]
        for j in range(width):
            w.pull[j] += change * row[j]


@kernel
def _coupling(w: Walk, one: int, other: int) -> float:
    width, low, high = len(w.pull), min(one, other), max(one, other)
    if high < width:
        return w.ridge[low] if low == high else 0.0
    return w.terms[high - width, low] if low < width else 0.0


@kernel
def _combine(tableau: Floats, size: int, vector: Floats, result: Floats) -> None:
    """The inverse's product with a vector, about half of which is zero."""
    for j in range(size):
        result[j] = 0.0
    for i in range(size):
        if vector[i] != 0:
            row, multiple = tableau[i], vector[i]
            for j in range(size):
                result[j] -= multiple * row[j]


@kernel
def _border(w: Walk, size: int, place: int, kink: int) -> None:
    """Write a newcomer's row and column past the members', ready for `_sweep`."""
    column, tableau = np.empty(size), w.tableau
    w.members[place] = kink
    for i in range(size):
        column[i] = _coupling(w, kink, w.members[i])
    _combine(tableau, size, column, tableau[place])
    for i in range(size, place + 1):
        tableau[place, i] = _coupling(w, kink, w.members[i])
        for j in range(size):
            tableau[place, i] -= column[j] * tableau[i, j]
    for i in range(place):
        tableau[i, place] = tableau[place, i]


@kernel
def _sweep(tableau: Floats, size: int, one: int, other: int) -> None:
    """Pivot on one place or on two at once, which is needed where either alone would leave a singular system."""
    first, second = tableau[one, :size].copy(), tableau[other, :size].copy()
    if one == other:
        a, b, c = 1 / first[one], 0.0, 0.0
    else:
        determinant = first[one] * second[other] - first[other] ** 2
        a, b, c = second[other] / determinant, -first[other] / determinant, first[one] / determinant
    for i in range(size):
        row, along_first, along_second = tableau[i], a * first[i] + b * second[i], b * first[i] + c * second[i]
        for j in range(size):
            row[j] -= along_first * first[j] + along_second * second[j]
    for i in range(size):
        tableau[i, other] = tableau[other, i] = b * first[i] + c * second[i]
        tableau[i, one] = tableau[one, i] = a * first[i] + b * second[i]
    tableau[other, other], tableau[one, other], tableau[other, one] = -c, -b, -b
    tableau[one, one] = -a


@kernel
def _exchange(w: Walk, size: int, freed: int, caught: int) -> int:
    """Update the members for a kink that was freed and one that is now held, and return their new number."""
    width, end, one, other = len(w.pull), size, NONE, NONE
    for kink in (freed, caught):
        if kink == NONE:
            continue
        w.held[kink] = kink == caught
        place = 0
        if w.held[kink] == (kink >= width):
            _border(w, size, end, kink)
            place, end = end, end + 1
        while w.members[place] != kink:
            place += 1
        one, other = place, (place if one == NONE else one)
    _sweep(w.tableau, end, one, other)
    for place in (max(one, other), min(one, other)):
        if place < end and w.held[w.members[place]] != (w.members[place] >= width):
            end -= 1
            w.members[place] = w.members[end]
            for i in range(end):
                w.tableau[place, i] = w.tableau[i, place] = w.tableau[end, end if i == place else i]
    return end


@kernel
def _imbalance(w: Walk, size: int, direction: Floats, result: Floats) -> float:
    """Write the negative gradient that a step would leave in each free coefficient, and return the largest."""
    most = 0.0
    for place in range(size):
        j, result[place] = w.members[place], 0.0
        if j < len(w.pull):
            result[place] = w.pull[j] - w.ridge[j] * (w.value[j] + direction[j]) - w.dual[j]
            most = max(most, abs(result[place]))
    return most


@kernel
def _balance(w: Walk, size: int, tolerance: float, direction: Floats) -> bool:
    """Give the held rows their duals, and write the Newton step. Returns whether that step is needed."""
    width, imbalance, step = len(w.pull), np.empty(size), np.empty(size)
    for j in range(width):
        direction[j] = 0.0
    for _ in range(MOST_REFINEMENTS):  # more than one only where the terms are nearly dependent
        if _imbalance(w, size, direction, imbalance) <= tolerance / 100:
            break
        _combine(w.tableau, size, imbalance, step)
        for place in range(size):
            kink = w.members[place]
            if kink < width:
                direction[kink] += step[place]
            else:
                _set_dual(w, kink, w.dual[kink] - step[place])
    freedom, needed = 0, False
    for kink in w.members[:size]:
        freedom += 1 if kink < width else -1
        needed |= kink < width and abs(w.ridge[kink] * direction[kink]) > tolerance
    return needed and freedom > 0


@kernel
def _edge_length(w: Walk, size: int, place: int, is_coefficient: Floats) -> float:
    row, total = w.tableau[place], 1.0 * (place == size)
    for i in range(size):
        total += is_coefficient[i] * row[i] ** 2
    return math.sqrt(total)


@kernel
def _steepest_edge(w: Walk, size: int, tolerance: float, direction: Floats) -> tuple[int, float]:
    """Free the kink that lowers the objective fastest, write its direction, and return it with that slope."""
    width, is_coefficient = len(w.pull), np.empty(size)
    entrant, entrant_excess = NONE, 0.0
    for j in range(width):
        direction[j], excess = 0.0, abs(w.pull[j]) - w.rising[j]
        if w.held[j] and excess > entrant_excess + tolerance:  # of two equal terms, the earlier wins
            entrant, entrant_excess = j, excess
    if entrant != NONE:
        _border(w, size, size, entrant)
    for place in range(size):
        is_coefficient[place] = w.members[place] < width
    chosen, chosen_excess, record = NONE, 0.0, ROUNDING
    for place in range(size + (entrant != NONE)):
        kink = w.members[place]
        excess = entrant_excess if place == size else max(w.dual[kink] - w.rising[kink], w.falling[kink] - w.dual[kink])
        steepness = excess / _edge_length(w, size, place, is_coefficient) if excess > tolerance else 0.0
        if steepness > record:
            chosen, chosen_excess, record = place, excess, steepness
    if chosen == NONE:
        return NONE, 0.0
    kink = w.members[chosen]
    sign = math.copysign(1.0, w.pull[kink] if chosen == size else w.dual[kink] - w.falling[kink])
    for place in range(size):
        if w.members[place] < width:
            direction[w.members[place]] = (-sign if chosen == size else sign) * w.tableau[chosen, place]
    if chosen == size:
        direction[kink] = sign
    _set_dual(w, kink, w.rising[kink] if sign > 0 else w.falling[kink])
    return kink, -chosen_excess


@kernel
def _sift(times: Floats, kinks: Ints, count: int, place: int) -> None:
    """Restore a heap that has the earliest time on top."""
    time, kink = times[place], kinks[place]
    while 2 * place + 1 < count:
        child = 2 * place + 1
        child += child + 1 < count and times[child + 1] < times[child]
        if times[child] >= time:
            break
        times[place], kinks[place], place = times[child], kinks[child], child
    times[place], kinks[place] = time, kink


@kernel
def _kinks_ahead(w: Walk, rate: Floats, least_rate: float, times: Floats, kinks: Ints) -> int:
    """Fill in the residuals' rates of change, and heap up the kinks that the step approaches."""
    width, count = len(w.pull), 0
    for i in range(len(w.terms)):
        total = 0.0
        for j in range(width):
            total -= w.terms[i, j] * rate[j]
        rate[width + i] = total
    for kink in range(len(rate)):
        times[count], kinks[count] = max(-w.value[kink] / rate[kink], 0.0), kink
        count += (rate[kink] * np.sign(w.dual[kink]) < -least_rate) & ~w.held[kink]
    for place in range(count // 2 - 1, -1, -1):
        _sift(times, kinks, count, place)
    return count


@kernel
def _move(w: Walk, rate: Floats, slope: float, newton: bool, times: Floats, kinks: Ints) -> tuple[int, bool]:
    """Go to the lowest point along a direction. Returns the kink there, if any, and whether there is such a point."""
    width, least_rate, bend = len(w.pull), 0.0, 0.0
    for j in range(width):
        least_rate = max(least_rate, NEGLIGIBLE_RATE * abs(rate[j]))
    for j in range(width):
        bend += w.ridge[j] * rate[j] ** 2 * (abs(rate[j]) > least_rate)
    slope = -bend if newton else slope
    count, caught, level = _kinks_ahead(w, rate, least_rate, times, kinks), NONE, 1e-12 * slope
    while count and slope + bend * times[0] < 0:
        kink = kinks[0]
        slope += (w.rising[kink] - w.falling[kink]) * abs(rate[kink])
        if slope + bend * times[0] >= level:
            caught = kink
            break
        _set_dual(w, kink, w.rising[kink] if rate[kink] > 0 else w.falling[kink])
        count -= 1
        times[0], kinks[0] = times[count], kinks[count]
        _sift(times, kinks, count, 0)
    length = -slope / bend if caught == NONE else times[0]
    if not math.isfinite(length):
        return NONE, False
    for kink in range(len(rate)):
        w.value[kink] += length * rate[kink]
    if caught != NONE:
        w.value[caught] = 0.0
    return caught, True


@kernel
def descend(w: Walk, size: int, tolerance: float, most_steps: int) -> tuple[int, int]:
    """Walk downhill in place. Returns how it ended, and the number of members."""
    count = len(w.value)
    rate, times, kinks = np.zeros(count), np.empty(count + 1), np.empty(count + 1, np.int64)
    for _ in range(most_steps):
        if size + 2 > len(w.members):
            break
        newton, freed, slope = _balance(w, size, tolerance, rate), NONE, 0.0
        if not newton:
            freed, slope = _steepest_edge(w, size, tolerance, rate)
            if freed == NONE:
                return OPTIMAL, size
        caught, bounded = _move(w, rate, slope, newton, times, kinks)
        if not bounded:
            return UNBOUNDED, size
        if freed != NONE or caught != NONE:
            size = _exchange(w, size, freed, caught)
    return UNFINISHED, size

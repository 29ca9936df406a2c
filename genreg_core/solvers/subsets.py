"""The least-squares subsets of each size, by branch and bound on a tree of triangles.

A node has some fixed terms, already regressed out, and a triangle over its free terms and the response. Its leading
subsets can be read off. Child j fixes the first j free terms and drops the next. No subset below a node fits better
than all the node's terms together, which is the bound.
"""

import math
from typing import NamedTuple

import numpy as np

from genreg_core.arrays import Bools, Floats, Ints
from genreg_core.numerics.compiling import kernel
from genreg_core.solvers.rotating import upper_triangle

TIE = 1e-10
REORDERED_SHARE = 0.55
NODE_WORK = 150


class Tree(NamedTuple):
    """A search that can be paused. The first five arrays are a stack, with a row for each depth."""

    triangles: Floats
    terms: Ints
    """The fixed terms, then the free ones."""
    n_fixed: Ints
    n_free: Ints
    next_child: Ints
    depth: Ints
    """One number; negative once the search is over."""
    negligible: Floats
    """For each term, the squared residual below which it is dependent; and last, the same for the response."""
    needs: Bools
    """Terms x terms: the first may only be in a model with the second. Empty without such rules."""
    losses: Floats
    """For each size, the least mean squared error found."""
    members: Bools
    """Sizes x terms: the subsets that have those errors."""


def plant(columns: Floats, negligible: Floats, needs: Bools, losses: Floats, members: Bools) -> Tree:
    """Start from columns (as rows, the response last) and from a good subset of each size."""
    count, levels = len(columns) - 1, len(losses) + 1
    triangles = np.zeros((levels, count + 1, count + 1))
    upper = upper_triangle(columns.T)
    triangles[0, : len(upper)] = upper
    terms = np.tile(np.arange(count), (levels, 1))
    n_fixed, n_free, next_child = (np.zeros(levels, np.int64) for _ in range(3))
    n_free[0] = count
    tree = Tree(
        triangles, terms, n_fixed, n_free, next_child, np.zeros(1, np.int64), negligible, needs, losses, members
    )
    _open(tree, 0)
    return tree


@kernel
def explore(tree: Tree, allowance: float) -> bool:
    """Search for about so many operations. True once the search is over."""
    triangles, terms, n_fixed, n_free, next_child = tree[:5]
    losses, depth, largest = tree.losses, tree.depth[0], len(tree.losses) - 1
    while depth >= 0 and allowance > 0:
        child, fixed, free = next_child[depth], n_fixed[depth], n_free[depth]
        if child < 0:
            depth -= 1
            continue
        next_child[depth] -= 1
        worst = 0.0
        for size in range(fixed + child + 1, min(fixed + free - 1, largest) + 1):
            worst = max(worst, losses[size])
        worst = worst * (1 - TIE) - tree.negligible[-1]
        if triangles[depth, free, free] ** 2 >= worst:
            continue
        if tree.needs.size and _is_needed(tree.needs, terms[depth], fixed + child):
            continue
        target = depth + (child > 0)  # the last child takes its parent's place
        _drop(triangles[depth], triangles[target], child, free)
        for place in range(fixed + free - 1):
            terms[target, place] = terms[depth, place + (place >= fixed + child)]
        fixed, free = fixed + child, free - child - 1
        n_fixed[target], n_free[target], next_child[target], depth = fixed, free, -1, target
        allowance -= NODE_WORK + free * free
        if triangles[depth, free, free] ** 2 < worst:
            allowance -= _open(tree, depth)
    tree.depth[0] = depth
    return depth < 0


@kernel
def _open(tree: Tree, depth: int) -> int:
    """Record a node's leading subsets, and count its children. Returns the work done."""
    triangle, fixed, free = tree.triangles[depth], tree.n_fixed[depth], tree.n_free[depth]
    terms, room, work = tree.terms[depth], len(tree.losses) - 1 - fixed, free * free
    if room == 1:
        _try_each_last_term(tree, triangle, terms, fixed, free)
        tree.next_child[depth] = -1
        return work
    independent = 0
    while independent < free and triangle[independent, independent] ** 2 > tree.negligible[terms[fixed + independent]]:
        independent += 1
    if independent == free and free > max(3, REORDERED_SHARE * len(terms)) and room > 2:
        _strongest_first(triangle, terms[fixed:], free)
        work += free**3
    loss = 0.0
    for count in range(free, 0, -1):
        loss += triangle[count, free] ** 2
        if count <= min(independent, room) and loss < tree.losses[fixed + count]:
            _record(tree, terms[: fixed + count], loss)
    tree.next_child[depth] = min(free - 2, independent, room - 1)
    return work


@kernel
def _try_each_last_term(tree: Tree, triangle: Floats, terms: Ints, fixed: int, free: int) -> None:
    for column in range(free):
        square = product = loss = 0.0
        for row in range(column + 1):
            square += triangle[row, column] ** 2
            product += triangle[row, column] * triangle[row, free]
        if square > tree.negligible[terms[fixed + column]]:
            slope = product / square
            for row in range(free + 1):
                loss += (triangle[row, free] - (slope * triangle[row, column] if row <= column else 0.0)) ** 2
            if loss < tree.losses[fixed + 1]:
                _record(tree, np.append(terms[:fixed], terms[fixed + column]), loss)


@kernel
def _record(tree: Tree, subset: Ints, loss: float) -> None:
    if loss >= tree.losses[len(subset)] * (1 - TIE) - tree.negligible[-1]:
        return
    inside = np.zeros(tree.members.shape[1], np.bool_)
    for term in subset:
        inside[term] = True
    for term in subset:
        for other in range(len(tree.needs)):
            if tree.needs[term, other] and not inside[other]:
                return
    tree.losses[len(subset)] = loss
    for term in range(len(inside)):
        tree.members[len(subset), term] = inside[term]


@kernel
def _is_needed(needs: Bools, terms: Ints, place: int) -> bool:
    """Whether one of the terms before this place cannot do without the term there."""
    needed = False
    for earlier in range(place):
        needed |= needs[terms[earlier], terms[place]]
    return needed


@kernel
def _drop(parent: Floats, child: Floats, column: int, free: int) -> None:
    """The triangle over what follows this column. The two arrays may be one."""
    size = free - column
    for row in range(size + 1):
        for place in range(max(row - 1, 0), size):
            child[row, place] = parent[column + row, column + 1 + place]
    for row in range(size):
        _eliminate(child, row, row, size)


@kernel
def _eliminate(triangle: Floats, row: int, column: int, width: int) -> None:
    """Rotate this row with the next, so that the next has 0 in this column."""
    upper, lower = triangle[row, column], triangle[row + 1, column]
    if lower == 0:
        return
    length = math.sqrt(upper * upper + lower * lower)
    cosine, sine = upper / length, lower / length
    for place in range(column + 1, width):
        upper, lower = triangle[row, place], triangle[row + 1, place]
        triangle[row, place], triangle[row + 1, place] = cosine * upper + sine * lower, cosine * lower - sine * upper
    triangle[row, column], triangle[row + 1, column] = length, 0.0


@kernel
def _strongest_first(triangle: Floats, terms: Ints, free: int) -> None:
    """Sort the free terms by what dropping each would cost, so that the largest subtrees have the highest bounds."""
    costs, inverse_row = np.empty(free), np.empty(free)
    for term in range(free):
        inverse_row[:] = 0
        inverse_row[term], slope, variance = 1.0, 0.0, 0.0
        for row in range(term, free):
            value = inverse_row[row] / triangle[row, row]
            slope += value * triangle[row, free]
            variance += value * value
            for place in range(row + 1, free):
                inverse_row[place] -= value * triangle[row, place]
        costs[term] = slope * slope / variance
    for term in range(1, free):  # an insertion sort, since a child is nearly in order already
        place = term
        while place > 0 and costs[place] > costs[place - 1]:
            left = place - 1
            costs[left], costs[place] = costs[place], costs[left]
            terms[left], terms[place] = terms[place], terms[left]
            triangle[place, left] = 0
            for row in range(place + 1):
                triangle[row, left], triangle[row, place] = triangle[row, place], triangle[row, left]
            _eliminate(triangle, left, left, free + 1)
            place = left

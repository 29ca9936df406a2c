"""The best model of each size, found exactly or refused."""

import math
from dataclasses import replace

import numpy as np

from genreg_core.arrays import Bools, Floats, Ints
from genreg_core.errors import InputError
from genreg_core.methods.method import Request
from genreg_core.methods.path import Path
from genreg_core.methods.steps.likelihood_model import Maximized
from genreg_core.methods.steps.single_terms import grow
from genreg_core.methods.steps.squares_model import SquaresModel
from genreg_core.methods.steps.walk import Walk
from genreg_core.progress import portion
from genreg_core.solvers.problem import Problem
from genreg_core.solvers.subsets import explore, plant

MOST_TERMS = 500
SQUARES_TERMS, SQUARES_SUBSETS, SQUARES_WORK = 100, 10**9, 4e9
LIKELIHOOD_TERMS, LIKELIHOOD_FITS = 25, 3000
"""Past so many terms a search begins only if it has few enough subsets. Any search gives up after so much work."""
FOLD_ALLOWANCE = 4
"""A fold may work this much longer, so that it seldom fails where the full fit succeeded."""
SLICES = 200
TIE = 1e-7
STAGE = "Searching the subsets"


def best_subset(problem: Problem, request: Request) -> Path:
    _check_reach(problem, request)
    # Forward selection gives a good model of each size, which lets the bounds bite from the start.
    walk = grow(Walk(problem, replace(request, progress=portion(request.progress, 0, 0.1))))
    if len(walk.steps) == 1:
        return walk.explained_path()
    walk.request = replace(request, progress=portion(request.progress, 0.1, 1))
    base, seeds = walk.steps[0].terms, walk.steps
    reachable = walk.movable & walk.heredity.allowed(walk.movable | np.isin(np.arange(problem.n_terms), base))
    members = np.array([np.isin(np.arange(problem.n_terms), step.terms) for step in seeds])
    free = np.flatnonzero(reachable)
    free = free[np.argsort(-members[:, free].sum(axis=0), kind="stable")]
    members, losses = np.ascontiguousarray(members[:, free]), np.array([step.loss for step in seeds])
    search = _search_squares if problem.least_squares else _search_likelihood
    search(walk, base, free, losses, members)
    walk.steps = seeds[:1]
    for chosen, seed in zip(members[1:], seeds[1:], strict=True):
        if not walk.take(np.concatenate([base, free[chosen]])):
            walk.steps.append(seed)
        elif walk.model.perfect:
            break
    return walk.explained_path()


def _subset_count(n_terms: int, largest: int) -> int:
    return sum(math.comb(n_terms, size) for size in range(min(largest, n_terms) + 1))


def _reach(problem: Problem) -> tuple[int, int]:
    return (SQUARES_TERMS, SQUARES_SUBSETS) if problem.least_squares else (LIKELIHOOD_TERMS, LIKELIHOOD_FITS)


def _free_count(problem: Problem) -> int:
    return int((problem.scaling.varying & ~problem.forced).sum())


def _check_reach(problem: Problem, request: Request) -> None:
    count, (most_terms, most_subsets) = _free_count(problem), _reach(problem)
    largest = min(request.spec.max_terms or count + problem.forced.sum(), len(problem.sample)) - problem.forced.sum()
    if count > MOST_TERMS or (count > most_terms and _subset_count(count, int(largest)) > most_subsets):
        raise _out_of_reach(problem)


def _out_of_reach(problem: Problem) -> InputError:
    count, remedy = _free_count(problem), "Choose fewer effects, or Pruned Forward Selection."
    message = f"An exact search of the subsets of {count:,} terms would take too long."
    if count > MOST_TERMS:
        return InputError(f"{message} {remedy}", "method")
    affordable = _reach(problem)[1] // (20 if problem.least_squares else 2)
    size = max((size for size in range(1, count) if _subset_count(count, size) <= affordable), default=1)
    size += int(problem.forced.sum())
    return InputError(f"{message} Set max_terms to {size} or less, or c{remedy[1:]}", "max_terms")


def _allowance(walk: Walk) -> int:
    return 1 if walk.request.like is None else FOLD_ALLOWANCE


def _search_squares(walk: Walk, base: Ints, free: Ints, losses: Floats, members: Bools) -> None:
    """Improves the losses and the members in place."""
    assert isinstance(walk.model, SquaresModel)
    walk.model.move_to(base)
    triangle, columns = walk.model.triangle, np.append(free, -1)
    tree = plant(triangle.residuals(columns), triangle.negligible[columns], walk.heredity.among(free), losses, members)
    slices = SLICES * _allowance(walk)
    for done in range(slices):
        walk.request.progress(done / slices, STAGE)
        if explore(tree, SQUARES_WORK / SLICES):
            return
    raise _out_of_reach(walk.problem)


def _search_likelihood(walk: Walk, base: Ints, free: Ints, losses: Floats, members: Bools) -> None:
    """A node stands for the subsets that hold its fixed terms and any of its open ones, as places in `free`."""
    needs, most_fits, fits = walk.heredity.among(free), LIKELIHOOD_FITS * _allowance(walk), 0
    expected = min(most_fits, _subset_count(len(free), len(losses) - 1))

    def fitted(subset: Ints, near: Maximized | None) -> Maximized | None:
        nonlocal fits
        if (fits := fits + 1) > most_fits:
            raise _out_of_reach(walk.problem)
        walk.request.progress(min(fits / expected, 1), STAGE)
        found, size = Maximized.of(walk.problem, np.concatenate([base, free[subset]]), near), len(subset)
        inside = np.isin(np.arange(len(free)), subset)
        whole = found is not None and len(found.terms) == len(base) + size < len(base) + len(losses)
        if found and whole and found.loss < losses[size] - TIE and not (needs.size and needs[inside][:, ~inside].any()):
            losses[size], members[size] = found.loss, inside
        return found

    def largest_open(fixed: Ints, others: Ints, bound: float) -> int:
        """The largest size at which the node could still win; -1 if there is none."""
        sizes = np.arange(max(len(fixed), 1), min(len(fixed) + len(others) + 1, len(losses)))
        return int(sizes[losses[sizes] - TIE > bound].max(initial=-1))

    stack: list[tuple[Ints, Ints, Maximized | None]] = [(np.arange(0), np.arange(len(free)), None)]
    while stack:
        fixed, others, top = stack.pop()
        largest = largest_open(fixed, others, top.loss if top else -np.inf)
        if largest <= len(fixed):
            if largest == len(fixed):
                fitted(fixed, top)
            continue
        everything = np.concatenate([fixed, others])
        worth_a_bound = len(everything) <= LIKELIHOOD_TERMS and len(base) + len(everything) <= walk.room
        if (worth_a_bound or len(everything) == largest) and (found := fitted(everything, top)):
            top, strength = found, np.zeros(walk.problem.n_terms)
            strength[found.terms] = found.each_wald()
            others = others[np.argsort(-strength[free[others]], kind="stable")]
        for place in range(min(len(others), largest - len(fixed) + 1)):
            held, rest = np.concatenate([fixed, others[:place]]), others[place + 1 :]
            if needs.size and needs[held, others[place]].any():
                continue
            stack.append((held, rest[~needs[rest, others[place]]] if needs.size else rest, top))

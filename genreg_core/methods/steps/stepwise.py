"""Stepwise regression: whole effects enter and leave by their p-values."""

from dataclasses import replace

import numpy as np

from genreg_core.arrays import Bools, Ints
from genreg_core.methods.method import Request
from genreg_core.methods.path import Path
from genreg_core.methods.steps.model import first_largest, last_smallest
from genreg_core.methods.steps.walk import Walk
from genreg_core.solvers.problem import Problem

Move = tuple[Ints, float]
"""The model's terms after a step, and the p-value that called for it."""


def stepwise(problem: Problem, request: Request) -> Path:
    walk, direction = Walk(problem, request), request.spec.direction
    if direction == "backward":
        walk.start_full()
    else:
        walk.start_small()
    p_values, seen = [np.nan], {frozenset(walk.model.terms)}
    while not walk.finished:
        request.progress(len(walk.steps) / (len(walk.steps) + len(request.design.effects)), f"Step {len(walk.steps):,}")
        move = _removal(walk) if direction != "forward" else None
        move = move or (_entry(walk) if direction != "backward" else None)
        if move is None:
            break
        terms, p_value = move
        repeats = frozenset(terms) in seen
        if repeats or not walk.take(terms):
            reason = "would repeat an earlier one" if repeats else "has no best fit"
            walk.notes.append(f"The path ends at Step {len(walk.steps) - 1}: the next model {reason}.")
            break
        seen.add(frozenset(terms))
        p_values.append(p_value)
    if len(walk.steps) == 1 and not walk.finished:
        walk.notes.append("No effect met the p-value for a step, so the starting model stands.")
    walk.warn_of_wide_search()
    path = walk.path()
    return replace(path, details={**path.details, "each_p_value": np.array(p_values)})


def _by_effect(walk: Walk, mask: Bools) -> tuple[Ints, Ints, Ints]:
    """The marked terms, and where each effect's run of them starts and how long it is."""
    terms = np.flatnonzero(mask)
    _, starts, widths = np.unique(walk.request.design.effect_of_term[terms], return_index=True, return_counts=True)
    return terms, starts, widths


def _removal(walk: Walk) -> Move | None:
    model = walk.model
    terms, starts, widths = _by_effect(walk, walk.leavers())
    if not terms.size:
        return None
    groups, statistics = np.split(terms, starts[1:]), np.empty(len(starts))
    statistics[widths == 1] = model.removal_statistics(terms[starts[widths == 1]])
    statistics[widths > 1] = [model.joint_removal(group) for group in groups if len(group) > 1]
    log_p = model.log_p_values(statistics, widths, entering=False)
    worst = last_smallest(-log_p)
    if worst is None or log_p[worst] <= np.log(walk.request.spec.stay):
        return None
    return model.terms[~np.isin(model.terms, groups[worst])], float(np.exp(log_p[worst]))


def _entry(walk: Walk) -> Move | None:
    model, owner = walk.model, walk.request.design.effect_of_term
    terms, starts, widths = _by_effect(walk, walk.entrants() & ~np.isin(owner, owner[model.terms]))
    if model.perfect or not terms.size:
        return None
    statistics, several = np.empty(len(starts)), np.flatnonzero(widths > 1)
    statistics[widths == 1] = model.entry_statistics(terms[starts[widths == 1]])
    tests = model.joint_entry([terms[starts[i] : starts[i] + widths[i]] for i in several])
    additions = {}
    for effect, (statistic, independent) in zip(several, tests, strict=True):
        statistics[effect], widths[effect], additions[int(effect)] = statistic, len(independent), independent
    statistics[(widths == 0) | (len(model.terms) + widths > walk.room)] = np.nan
    log_p = model.log_p_values(statistics, widths, entering=True)
    best = first_largest(-log_p)
    if best is None or log_p[best] >= np.log(walk.request.spec.entry):
        return None
    return np.append(model.terms, additions.get(best, terms[starts[best]])), float(np.exp(log_p[best]))

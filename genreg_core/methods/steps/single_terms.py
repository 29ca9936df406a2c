"""Forward selection, with its pruned and two-stage forms, and backward elimination."""

from dataclasses import replace

import numpy as np

from genreg_core.arrays import Bools
from genreg_core.errors import quoted
from genreg_core.methods.first_stage import choose, first_stage_request
from genreg_core.methods.heredity import contained_effects
from genreg_core.methods.method import Request
from genreg_core.methods.path import Path
from genreg_core.methods.steps.walk import Walk
from genreg_core.progress import portion
from genreg_core.solvers.problem import Problem

IMPROVEMENT = 1e-8


def grow(walk: Walk, *, prune: bool = False) -> Walk:
    """Add terms until the model is as large as it may be."""
    walk.start_small()
    model, largest = walk.model, walk.largest
    records = {len(model.terms): model.loss}
    while not walk.finished and len(model.terms) < largest:
        done = max(max(records) / largest, len(walk.steps) / walk.most_steps)
        walk.request.progress(done, f"Adding terms: {len(model.terms):,} of {largest:,}")
        if not walk.enter():
            break
        records[len(model.terms)] = min(model.loss, records.get(len(model.terms), np.inf))
        if prune:
            _prune(walk, records)
    return walk


def _prune(walk: Walk, records: dict[int, float]) -> None:
    """Each removal sets a record for its size, so no model returns and the path ends."""
    model = walk.model
    while not walk.finished and (term := walk.weakest()) is not None:
        record = records[len(model.terms) - 1]
        if not model.loss_without(term) < record - IMPROVEMENT * abs(record) or not walk.drop(term):
            return
        records[len(model.terms)] = model.loss


def forward(problem: Problem, request: Request) -> Path:
    return grow(Walk(problem, request)).explained_path()


def pruned_forward(problem: Problem, request: Request) -> Path:
    return grow(Walk(problem, request), prune=True).explained_path()


def two_stage(problem: Problem, request: Request) -> Path:
    """Forward selection among the main effects that a first forward selection chose, and their products."""
    design = request.design
    is_main: Bools = np.array([len(effect) == 1 for effect in design.effects])
    first = grow(Walk(problem, first_stage_request(request), is_main[design.effect_of_term])).path()
    chosen, criterion = choose(problem, first, request.spec)
    kept = np.isin(np.arange(len(is_main)), design.effect_of_term[chosen.terms])
    dropped = is_main & ~kept
    eligible = ~dropped & (contained_effects(design) @ dropped == 0)
    second = replace(request, progress=portion(request.progress, 0.5, 1))
    names = quoted(design.effect_labels[effect] for effect in np.flatnonzero(is_main & kept))
    note = f"The first stage, judged by {criterion}, kept {names or 'no main effect'}."
    return grow(Walk(problem, second, eligible[design.effect_of_term])).explained_path().noting(note)


def backward(problem: Problem, request: Request) -> Path:
    walk = Walk(problem, request)
    walk.start_full()
    model, total = walk.model, max(int((walk.inside & walk.movable).sum()), 1)
    sizes = None if request.like is None else request.like.active.any(axis=1).sum(axis=1)
    while len(model.terms) > sizes[-1] if sizes is not None else not walk.finished:
        request.progress((len(walk.steps) - 1) / total, f"Removing terms: {len(model.terms):,} left")
        if (term := walk.weakest()) is None:
            break
        if not walk.drop(term):
            walk.notes.append(f"The path ends at Step {len(walk.steps) - 1}: the next model has no best fit.")
            break
    if sizes is None:
        return walk.path()
    # A fold may start with fewer terms than the full fit did, so it lines up by size.
    return walk.path().take(np.clip(len(walk.steps[0].terms) - sizes, 0, len(walk.steps) - 1))

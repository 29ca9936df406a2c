"""Orthonormal columns for each effect, which are the same, up to a rotation, however its levels are coded."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import linalg, sparse

from genreg_core.arrays import Floats, Ints
from genreg_core.design.design import Design
from genreg_core.solvers.active_set import independent_in_order
from genreg_core.solvers.basis import INDICATOR_PIVOT
from genreg_core.solvers.problem import Problem

ROUNDING = 1e-12
FORCED = -1


@dataclass(frozen=True)
class GroupBasis:
    recipes: sparse.csc_array
    """Scaled terms x columns."""
    effects: Ints
    """Each column's effect, or FORCED."""
    dependent: Ints
    """The terms that vary but add nothing to the earlier terms of their group."""


def _margins(design: Design) -> Iterator[tuple[int, list[int]]]:
    """Each product of a categorical column, with the effects that a change of reference level mixes into its terms."""
    places = {tuple(sorted(effect)): place for place, effect in enumerate(design.effects)}
    for place, effect in enumerate(design.effects):
        categorical = [column for column in effect if design.factor(column).kind == "categorical"]
        dropped = (set(some) for count in range(len(categorical)) for some in combinations(categorical, count + 1))
        lower = (tuple(sorted(column for column in effect if column not in gone)) for gone in dropped)
        if found := sorted({places[margin] for margin in lower if margin in places}):
            yield place, found


def _orthonormalized(problem: Problem, margins: Ints, own: Ints) -> tuple[Ints, Ints, Floats]:
    """Gram-Schmidt on what the margins leave of a group: the terms used, those of its own, and terms x columns."""
    terms = np.concatenate([margins, own])
    part = problem.columns(terms)
    kept, lower = independent_in_order(part.moments.normal_equations(part.scaling)[0][1:, 1:].copy(), INDICATOR_PIVOT)
    is_own = kept >= len(margins)
    recipes = linalg.solve_triangular(lower, np.eye(len(kept))[:, is_own], lower=True, trans="T")
    return terms[kept], terms[kept[is_own]], np.where(np.abs(recipes) > ROUNDING, recipes, 0)


def group_basis(problem: Problem, design: Design) -> GroupBasis:
    usable, margins = problem.scaling.varying, dict(_margins(design))
    free = usable & ~problem.forced
    is_plain = design.widths == 1
    is_plain[list(margins)] = False
    plain = np.flatnonzero(free & is_plain[design.effect_of_term])
    blocks = [sparse.eye_array(problem.n_terms, format="csc")[:, plain]]
    effects = [design.effect_of_term[plain]]
    independent: list[Ints] = [plain]
    for effect in [FORCED, *np.flatnonzero(~is_plain)]:
        own = np.flatnonzero(usable & problem.forced if effect == FORCED else free & (design.effect_of_term == effect))
        if own.size:
            used, kept, recipes = _orthonormalized(problem, design.terms_of(margins.get(effect, ())), own)
            rows, columns = np.nonzero(recipes)
            blocks.append(sparse.csc_array((recipes[rows, columns], (used[rows], columns)), (len(usable), len(kept))))
            effects.append(np.full(len(kept), effect))
            independent.append(kept)
    # In the terms' order, so that the earlier of two identical effects is the one that enters.
    order = np.argsort(np.concatenate(independent))
    dependent = np.setdiff1d(np.flatnonzero(usable), np.concatenate(independent))
    return GroupBasis(sparse.hstack(blocks, format="csc")[:, order], np.concatenate(effects)[order], dependent)

"""Strong heredity: a product is in a model only with every term of the effects that it contains."""

import numpy as np
from scipy import sparse

from genreg_core.arrays import Bools, Ints
from genreg_core.design.design import Design


def contained_effects(design: Design) -> sparse.csr_array:
    """Effects x effects: 1 where the second is a product of some, but not all, of the first one's columns."""
    pairs = []
    products = [(place, sorted(effect)) for place, effect in enumerate(design.effects) if len(effect) > 1]
    places = {tuple(sorted(effect)): place for place, effect in enumerate(design.effects)} if products else {}
    for place, columns in products:
        parts: set[tuple[str, ...]] = {()}
        for column in columns:  # a set, so that a high power has few parts
            parts |= {(*part, column) for part in parts}
        pairs += [(place, places[part]) for part in parts if part in places and len(part) < len(columns)]
    rows, parents = np.array(pairs, int).reshape(-1, 2).T
    return sparse.csr_array((np.ones(len(rows)), (rows, parents)), (len(design.effects),) * 2)


class Heredity:
    """Arguments and results are masks over the terms. When it is off, it allows everything."""

    def __init__(self, design: Design, varying: Bools, *, enforced: bool) -> None:
        self._owner, count = design.effect_of_term, len(design.effects)
        self._contains = contained_effects(design) if enforced else sparse.csr_array((count, count))
        self.binds = bool(self._contains.nnz)
        # A constant term is never in a model. It is excused, unless its effect has no other.
        self._counted = varying | ~self._in_effects(varying)[self._owner]

    def _in_effects(self, terms: Bools) -> Bools:
        return np.bincount(self._owner[terms], minlength=self._contains.shape[0]) > 0

    def allowed(self, inside: Bools) -> Bools:
        """The terms that have all that they need in this model."""
        if not self.binds:
            return np.ones_like(inside)
        return (self._contains @ self._in_effects(self._counted & ~inside) == 0)[self._owner]

    def invited(self, inside: Bools) -> Bools:
        """The terms whose contained effects each have at least one term in this model."""
        return (self._contains @ ~self._in_effects(inside) == 0)[self._owner]

    def needed(self, inside: Bools) -> Bools:
        """The terms that this model's products cannot do without."""
        if not self.binds:
            return np.zeros_like(inside)
        return (self._in_effects(inside) @ self._contains > 0)[self._owner] & self._counted

    def among(self, terms: Ints) -> Bools:
        """Terms x terms: the first needs the second. Empty if none does."""
        if not self.binds:
            return np.zeros((0, 0), bool)
        owners = self._owner[terms]
        return np.ascontiguousarray(self._contains[owners][:, owners].toarray() > 0)

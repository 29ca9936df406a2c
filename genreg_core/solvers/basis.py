"""Which terms are independent, and better-conditioned columns that span them."""

from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np
from scipy import linalg

from genreg_core.arrays import Floats, Ints
from genreg_core.numerics.matrix import Dense
from genreg_core.numerics.sparse import Sparse
from genreg_core.numerics.threads import block_slices, in_threads
from genreg_core.solvers.active_set import independent_in_order
from genreg_core.solvers.problem import Problem
from genreg_core.solvers.terms import ScaledTerms, Scaling

DEPENDENT_DIAGONAL = 1e-10
CLEAR_PIVOT = 1e-6
INDICATOR_PIVOT = 1e-10
"""Sparse designs are too large for QR, but indicators are either exactly dependent or far from it."""
QR_BLOCK_CELLS = 2_000_000


@dataclass(frozen=True)
class Rank:
    """The terms in order, each judged against the earlier ones on centred columns of unit length."""

    kept: Ints
    triangle: Floats
    """Upper triangular R over the kept terms, with R'R their Gram matrix."""
    dependent: dict[int, Ints] = field(default_factory=dict)
    """Each term that was dropped, with the kept terms that reproduce it. Constant terms are in neither."""

    @property
    def well_conditioned(self) -> bool:
        return not self.kept.size or linalg.lapack.dtrcon(self.triangle)[0] > 1e-4


def rank_of(problem: Problem) -> Rank:
    moments = problem.moments
    varying = np.flatnonzero(problem.scaling.varying)
    gram = np.ascontiguousarray(moments.normal_equations(problem.scaling)[0][1:, 1:])
    sparse = len(problem.sample) * problem.n_terms > QR_BLOCK_CELLS and isinstance(problem.matrix, Sparse)
    kept, lower = independent_in_order(gram, INDICATOR_PIVOT if sparse else CLEAR_PIVOT)
    if sparse or len(kept) == len(varying):
        columns = linalg.solve_triangular(lower, gram[kept], lower=True) if len(kept) < len(varying) else None
        triangle = lower.T
    else:
        kept, columns = _independent_columns(_tall_triangle(problem), varying)
        triangle = np.triu(columns[:, kept])
    dropped = np.setdiff1d(varying, kept)
    if columns is None or not dropped.size:
        return Rank(kept, triangle)
    recipes = linalg.solve_triangular(triangle, columns[:, dropped])
    involved = {
        int(term): kept[(np.abs(recipe) > 1e-6) & (kept < term)]
        for term, recipe in zip(dropped, recipes.T, strict=True)
    }
    return Rank(kept, triangle, involved)


def qr_triangle(columns: Floats) -> Floats:
    return np.asarray(np.linalg.qr(columns, mode="r"))


def _tall_triangle(problem: Problem) -> Floats:
    """The R of a QR factorization of the weighted scaled terms, a block of rows at a time."""
    root = np.sqrt(problem.sample.mass / problem.sample.mass.sum())

    def of_block(rows: slice) -> Floats:
        # The intercept's column takes up the rounding error of the means.
        return qr_triangle(problem.terms.rows(rows).dense() * root[rows, None])

    blocks = block_slices(len(root), max(QR_BLOCK_CELLS // (1 + problem.n_terms), 4 * problem.n_terms))
    stacked = np.vstack(list(in_threads(of_block, blocks)))
    return qr_triangle(stacked)[int(problem.intercept) :, 1:]


def _independent_columns(columns: Floats, candidates: Ints) -> tuple[Ints, Floats]:
    """Gram-Schmidt that skips dependent columns, where a plain QR would spend a direction on their rounding error."""
    directions = np.zeros((min(columns.shape), len(columns)))
    kept: list[int] = []
    for term in candidates:
        rest, found = columns[:, term], directions[: len(kept)]
        for _ in range(2):
            rest = rest - (found @ rest) @ found
        length = np.linalg.norm(rest)
        if length > DEPENDENT_DIAGONAL * np.linalg.norm(columns[:, term]) and len(kept) < len(directions):
            directions[len(kept)] = rest / length
            kept.append(term)
    return np.array(kept, dtype=int), directions[: len(kept)] @ columns


@dataclass(frozen=True)
class Basis:
    """Columns to compute on, and the map from their coefficients back to those of the scaled terms."""

    terms: ScaledTerms
    rotation: Floats | None = None
    """Scaled terms x basis columns; None if the basis is the scaled terms themselves."""

    @classmethod
    def of_columns(cls, columns: Floats, rotation: Floats, intercept: bool) -> "Basis":
        return cls(ScaledTerms(Dense(columns), Scaling.identity(columns.shape[1], intercept)), rotation)

    def to_scaled(self, coefficients: Floats) -> Floats:
        if self.rotation is None:
            return coefficients
        return np.concatenate([coefficients[..., :1], coefficients[..., 1:] @ self.rotation.T], axis=-1)


def conditioned_basis(problem: Problem, rank: Rank) -> Basis:
    """For a problem that holds only the kept terms: orthonormal columns, if a Gram matrix would lose too much."""
    if rank.well_conditioned or isinstance(problem.matrix, Sparse):
        return Basis(problem.terms)
    columns = linalg.solve_triangular(rank.triangle, problem.terms.dense()[:, 1:].T, trans="T").T
    return Basis.of_columns(columns, linalg.solve_triangular(rank.triangle, np.eye(len(rank.kept))), problem.intercept)


_ROW_SPACES: WeakKeyDictionary[Problem, Basis] = WeakKeyDictionary()


def row_space_basis(problem: Problem) -> Basis:
    """The forced terms, and at most one column for each row in place of the others. Ridge stays within these."""
    if problem not in _ROW_SPACES:
        _ROW_SPACES[problem] = _row_space(problem)
    return _ROW_SPACES[problem]


def _row_space(problem: Problem) -> Basis:
    scaled = problem.terms.dense()[:, 1:]
    forced = np.flatnonzero(problem.forced)
    columns = scaled[:, forced]
    scaled[:, forced] = 0
    values, vectors = linalg.eigh(scaled @ scaled.T)
    real = values > 1e-12 * values[-1]
    values, vectors = np.sqrt(values[real]), vectors[:, real]
    own = np.zeros((problem.n_terms, len(forced)))
    own[forced, np.arange(len(forced))] = 1
    rotation = np.hstack([own, scaled.T @ (vectors / values)])
    return Basis.of_columns(np.hstack([columns, vectors * values]), rotation, problem.intercept)

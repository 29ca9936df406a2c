"""A rows x terms matrix, dense or sparse, with the few products that models need. Never copied whole."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from scipy import sparse

from genreg_core.arrays import Floats, Ints
from genreg_core.numerics.compiling import kernel
from genreg_core.numerics.threads import block_slices, even_slices, free_cores, in_threads, summed

CACHED_CELLS = 100_000
WORTH_A_THREAD = 1_000_000
Index = slice | Ints


class Matrix(ABC):
    def __init__(self, values: Any) -> None:
        self.values = values
        self.n_rows: int = values.shape[0]
        self.n_terms: int = values.shape[1]

    @property
    def size(self) -> int:
        """The number of stored cells."""
        return int(self.values.size)

    @abstractmethod
    def rows(self, index: Index) -> "Matrix": ...

    @abstractmethod
    def columns(self, index: Index) -> "Matrix": ...

    @abstractmethod
    def dense(self) -> Floats: ...

    @abstractmethod
    def times(self, coefficients: Floats) -> Floats:
        """Solutions x terms to solutions x rows."""

    @abstractmethod
    def collect(self, residuals: Floats) -> Floats:
        """Solutions x rows to solutions x terms: the transposed product."""

    @abstractmethod
    def shifted(self, centre: Floats) -> tuple["Matrix", Floats]:
        """Subtract as much of the centre as keeps the storage, and return what is still to be subtracted."""

    @abstractmethod
    def gram(self, weights: Floats, centre: Floats, border: Floats) -> Floats:
        """Weighted cross-products of the border's columns (given as rows) and then the centred terms."""

    @abstractmethod
    def _power_sums(self, weights: Floats, centre: Floats) -> Floats:
        """The weighted sums of the centred terms, and of their squares."""

    def origin(self, weights: Floats) -> Floats:
        """A real row to measure from. Unlike a rounded mean, it leaves a constant column exactly zero."""
        row = int(np.argmax(weights))
        return np.array(self.rows(slice(row, row + 1)).dense()[0])

    def spread(self, weights: Floats) -> tuple[Floats, Floats]:
        """Each term's weighted mean and variance."""
        origin = self.origin(weights)
        first, second = self._power_sums(weights / weights.sum(), origin)
        return origin + first, np.maximum(second - first**2, 0)


class Dense(Matrix):
    def _taken(self, index: Index, axis: int) -> "Dense":
        if isinstance(index, slice):
            return Dense(self.values[index] if axis == 0 else self.values[:, index])
        if self.values.flags.f_contiguous:  # `take` would first copy the whole array into row order
            return Dense(self.values.T.take(index, axis=1 - axis).T)
        return Dense(self.values[index] if axis == 0 else self.values[:, index])

    def rows(self, index: Index) -> "Dense":
        return self._taken(index, 0)

    def columns(self, index: Index) -> "Dense":
        return self._taken(index, 1)

    def dense(self) -> Floats:
        return self.values

    def times(self, coefficients: Floats) -> Floats:
        return coefficients @ self.values.T

    def collect(self, residuals: Floats) -> Floats:
        if self.size < WORTH_A_THREAD or self.n_terms < self.n_rows:
            return residuals @ self.values
        shares = even_slices(self.n_terms, free_cores())
        return np.hstack(list(in_threads(lambda share: residuals @ self.values[:, share], shares)))

    def shifted(self, centre: Floats) -> tuple[Matrix, Floats]:
        return Dense(self.values - centre), np.zeros_like(centre)

    def gram(self, weights: Floats, centre: Floats, border: Floats) -> Floats:
        edge = len(border)
        lowest, highest = weights.min(), weights.max()

        def of_block(rows: slice) -> Floats:
            values = self.values[rows]
            block = np.empty_like(values, shape=(len(values), edge + self.n_terms))
            block[:, :edge] = border[:, rows].T
            np.subtract(values, centre, out=block[:, edge:])
            if lowest < 0 < highest:
                return (block.T * weights[rows]) @ block
            if lowest != highest:
                block *= np.sqrt(np.abs(weights[rows]))[:, None]
            return block.T @ block  # numpy sees the symmetry and does half the work

        total = summed(
            of_block, block_slices(self.n_rows, max(CACHED_CELLS // (edge + self.n_terms), 3 * self.n_terms))
        )
        if lowest == highest:
            total *= lowest
        elif highest <= 0:
            total *= -1
        return total

    def _power_sums(self, weights: Floats, centre: Floats) -> Floats:
        def of_block(rows: slice, terms: slice) -> Floats:
            block = self.values[rows, terms] - centre[terms]
            return np.stack([weights[rows] @ block, weights[rows] @ np.square(block, out=block)])

        everything = slice(None)
        if self.n_terms > self.n_rows:
            blocks = block_slices(self.n_terms, CACHED_CELLS // self.n_rows)
            return np.hstack(list(in_threads(lambda terms: of_block(everything, terms), blocks)))
        blocks = block_slices(self.n_rows, CACHED_CELLS // max(1, self.n_terms))
        return summed(lambda rows: of_block(rows, everything), blocks)


class Sparse(Matrix):
    """Compressed rows, for designs that are mostly indicators."""

    def rows(self, index: Index) -> "Sparse":
        return Sparse(self.values[index])

    def columns(self, index: Index) -> Matrix:
        chosen = self.values[:, index]
        return Sparse(chosen) if chosen.shape[1] else Dense(np.empty(chosen.shape))

    def dense(self) -> Floats:
        return self.values.toarray()

    def times(self, coefficients: Floats) -> Floats:
        return np.ascontiguousarray((self.values @ coefficients.T).T)

    def collect(self, residuals: Floats) -> Floats:
        return (self.values.T @ residuals.T).T

    def shifted(self, centre: Floats) -> tuple[Matrix, Floats]:
        values = self.values
        shift = np.where(np.bincount(values.indices, minlength=self.n_terms) == self.n_rows, centre, 0)
        if not shift.any():
            return self, centre
        moved = sparse.csr_array((values.data - shift[values.indices], values.indices, values.indptr), values.shape)
        return Sparse(moved), centre - shift

    def gram(self, weights: Floats, centre: Floats, border: Floats) -> Floats:
        matrix, centre = self.shifted(centre)
        values = matrix.values
        pairs = summed(
            lambda rows: _sparse_pairs(
                values.indptr, values.indices, values.data, weights, rows.start, rows.stop, self.n_terms
            ),
            even_slices(self.n_rows, free_cores()),
        )
        inner = pairs + pairs.T - np.diag(pairs.diagonal())
        correction = np.outer(matrix.collect(weights[None])[0] - weights.sum() / 2 * centre, centre)
        weighted = border * weights
        side = matrix.collect(weighted) - np.outer(weighted.sum(axis=1), centre)
        return np.block([[weighted @ border.T, side], [side.T, inner - correction - correction.T]])

    def _power_sums(self, weights: Floats, centre: Floats) -> Floats:
        matrix, centre = self.shifted(centre)
        first, second = matrix.values.T @ weights, matrix.values.power(2).T @ weights
        return np.stack([first - centre, second - 2 * centre * first + centre**2])


@kernel
def _sparse_pairs(
    starts: Ints, terms: Ints, cells: Floats, weights: Floats, first_row: int, end_row: int, n_terms: int
) -> Floats:
    """Weighted products of each row's stored cells, every pair counted once."""
    pairs = np.zeros((n_terms, n_terms))
    for row in range(first_row, end_row):
        for one in range(starts[row], starts[row + 1]):
            weighted = weights[row] * cells[one]
            for other in range(one, starts[row + 1]):
                pairs[terms[one], terms[other]] += weighted * cells[other]
    return pairs

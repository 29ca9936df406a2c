"""A rows x terms matrix, dense or sparse, with the few products that models need. Never copied whole."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from genreg_core.arrays import Bools, Floats, Ints
from genreg_core.numerics.compiling import kernel
from genreg_core.numerics.threads import block_slices, even_slices, free_cores, in_threads, lazy, summed

CACHED_CELLS = 100_000
NEAR_ZERO = 20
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

    def _matching(self, array: Floats) -> Floats:
        """In this matrix's precision, since a mixed product would convert the matrix instead."""
        return array.astype(self.values.dtype, copy=False)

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

    @abstractmethod
    def rough(self, centre: Floats, factors: Floats) -> tuple["Matrix", Floats]:
        """A scaled single-precision copy, and what is still to be subtracted from it."""

    def origin(self, weights: Floats) -> Floats:
        """Where to measure from, so that sums of squares do not cancel and a constant column is exactly zero."""
        heaviest = int(np.argmax(weights))
        probes = self.rows(np.array([heaviest, *range(0, self.n_rows, 1 + self.n_rows // 8)])).dense()
        near_zero = (np.abs(probes[0]) <= NEAR_ZERO * np.ptp(probes, axis=0)).all() and np.ptp(weights) == 0
        return np.zeros(self.n_terms) if near_zero else np.array(probes[0])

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
        return self._matching(coefficients) @ self.values.T

    def collect(self, residuals: Floats) -> Floats:
        residuals = self._matching(residuals)
        if self.size < WORTH_A_THREAD or self.n_terms < self.n_rows:
            return residuals @ self.values
        shares = even_slices(self.n_terms, free_cores())
        return np.hstack(list(in_threads(lambda share: residuals @ self.values[:, share], shares)))

    def shifted(self, centre: Floats) -> tuple[Matrix, Floats]:
        return Dense(self.values - centre), np.zeros_like(centre)

    def rough(self, centre: Floats, factors: Floats) -> tuple[Matrix, Floats]:
        copy = np.empty(self.values.shape, np.float32, order="F")

        def fill(rows: slice, terms: slice) -> None:
            np.multiply(self.values[rows, terms] - centre[terms], factors[terms], out=copy[rows, terms])

        self._over_blocks(fill)
        return Dense(copy), np.zeros_like(centre)

    def gram(self, weights: Floats, centre: Floats, border: Floats) -> Floats:
        lowest, highest, centred = weights.min(), weights.max(), centre.any()
        mixed, equal = lowest < 0 < highest, lowest == highest
        roots = None if mixed or equal else self._matching(np.sqrt(np.abs(weights)))
        weighted_border = self._matching(border * (weights if roots is None else np.sign(weights) * roots))

        def of_block(rows: slice) -> Floats:
            block = self.values[rows] - centre if centred else self.values[rows]
            if roots is not None:
                block = np.multiply(block, roots[rows, None], out=block if centred else None)
            products = np.empty((len(border) + self.n_terms, self.n_terms), block.dtype)
            left = block.T * self._matching(weights[rows]) if mixed else block.T  # numpy halves a symmetric product
            np.matmul(left, block, out=products[len(border) :])
            for edge, side in enumerate(weighted_border):
                products[edge] = side[rows] @ block
            return products.astype(float, copy=False)

        rows_at_once = max(CACHED_CELLS // (1 + self.n_terms), 3 * self.n_terms)
        side, inner = np.split(summed(of_block, block_slices(self.n_rows, rows_at_once)), [len(border)])
        return _bordered((border * weights) @ border.T, side, inner, lowest if equal else -1 if highest <= 0 else 1)

    def _power_sums(self, weights: Floats, centre: Floats) -> Floats:
        centred = centre.any()

        def of_block(rows: slice, terms: slice) -> Floats:
            block = self.values[rows, terms] - centre[terms] if centred else self.values[rows, terms]
            return np.stack([weights[rows] @ block, weights[rows] @ np.square(block, out=block if centred else None)])

        parts = self._over_blocks(of_block)
        return np.hstack(parts) if self.n_terms > self.n_rows else np.sum(parts, axis=0)

    def _over_blocks(self, work: Callable[[slice, slice], Any]) -> list[Any]:
        """work(rows, terms) on cache-sized blocks, cut along the longer side."""
        if self.n_terms > self.n_rows:
            blocks = [(slice(None), terms) for terms in block_slices(self.n_terms, CACHED_CELLS // self.n_rows)]
        else:
            blocks = [(rows, slice(None)) for rows in block_slices(self.n_rows, CACHED_CELLS // max(1, self.n_terms))]
        shares = in_threads(
            lambda share: [work(*block) for block in blocks[share]], even_slices(len(blocks), free_cores())
        )
        return [result for share in shares for result in share]


def _bordered(corner: Floats, side: Floats, inner: Floats, inner_factor: float) -> Floats:
    edge = len(corner)
    result = np.empty((edge + len(inner),) * 2)
    result[:edge, :edge], result[:edge, edge:], result[edge:, :edge] = corner, side, side.T
    np.multiply(inner, inner_factor, out=result[edge:, edge:])
    return result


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
        return np.ascontiguousarray((self.values @ self._matching(coefficients).T).T)

    def collect(self, residuals: Floats) -> Floats:
        return (self.values.T @ self._matching(residuals).T).T

    @lazy
    def _full(self) -> Bools:
        return np.bincount(self.values.indices, minlength=self.n_terms) == self.n_rows

    def _with_cells(self, cells: Floats) -> "Sparse":
        return Sparse(sparse.csr_array((cells, self.values.indices, self.values.indptr), self.values.shape))

    def shifted(self, centre: Floats) -> tuple["Sparse", Floats]:
        shift = np.where(self._full, centre, 0)
        return self._with_cells(self.values.data - shift[self.values.indices]) if shift.any() else self, centre - shift

    def rough(self, centre: Floats, factors: Floats) -> tuple[Matrix, Floats]:
        matrix, centre = self.shifted(centre)
        cells = matrix.values.data * factors[self.values.indices]
        return self._with_cells(cells.astype(np.float32)), centre * factors

    def gram(self, weights: Floats, centre: Floats, border: Floats) -> Floats:
        matrix, centre = self.shifted(centre)
        values = matrix.values
        pairs, sides = np.split(
            summed(
                lambda rows: _sparse_products(
                    values.indptr[rows.start : rows.stop + 1],
                    values.indices,
                    values.data,
                    weights[rows].copy(),
                    np.vstack([np.ones(rows.stop - rows.start), border[:, rows]]),
                    self.n_terms,
                ),
                even_slices(self.n_rows, free_cores()),
            ),
            [self.n_terms],
        )
        diagonal = np.diag_indices(self.n_terms)
        pairs[diagonal] /= 2
        pairs -= np.outer(sides[0] - weights.sum() / 2 * centre, centre)
        weighted = border * weights
        return _bordered(weighted @ border.T, sides[1:] - np.outer(weighted.sum(axis=1), centre), pairs + pairs.T, 1)

    def _power_sums(self, weights: Floats, centre: Floats) -> Floats:
        matrix, centre = self.shifted(centre)
        first, second = matrix.values.T @ weights, matrix.values.power(2).T @ weights
        return np.stack([first - centre, second - 2 * centre * first + centre**2])


@kernel
def _sparse_products(starts: Ints, terms: Ints, cells: Floats, weights: Floats, border: Floats, n_terms: int) -> Floats:
    """Weighted products of each row's stored cells, every pair counted once, and below them those with the border."""
    products = np.zeros((n_terms + len(border), n_terms))
    for row in range(len(weights)):
        end = starts[row + 1]
        for one in range(starts[row], end):
            weighted, target = weights[row] * cells[one], products[terms[one]]
            for other in range(one, end):
                target[np.uint64(terms[np.uint64(other)])] += weighted * cells[np.uint64(other)]
            for edge in range(len(border)):
                products[n_terms + edge, terms[one]] += weighted * border[edge, row]
    return products

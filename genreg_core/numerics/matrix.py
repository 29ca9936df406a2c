"""A rows x terms matrix, with the few products that models need."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from genreg_core.arrays import Floats, Ints
from genreg_core.numerics.threads import block_slices, even_slices, free_cores, in_threads, summed

CACHED_CELLS = 100_000
NEAR_ZERO = 20
TOO_LARGE_TO_COPY = 12_000_000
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

    def _is_too_large(self, index: Index, other_side: int) -> bool:
        tall = self.n_rows > 50 * self.n_terms
        return tall and not isinstance(index, slice) and len(index) * other_side > TOO_LARGE_TO_COPY

    def rows(self, index: Index) -> Matrix:
        return Gathered(self).rows(index) if self._is_too_large(index, self.n_terms) else self._taken(index, 0)

    def columns(self, index: Index) -> Matrix:
        return Gathered(self).columns(index) if self._is_too_large(index, self.n_rows) else self._taken(index, 1)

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
        return bordered((border * weights) @ border.T, side, inner, lowest if equal else -1 if highest <= 0 else 1)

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


class Gathered(Matrix):
    """Some rows and columns of a large matrix, copied only a block at a time, as they are used."""

    def __init__(self, whole: Dense, rows: Ints | range | None = None, terms: Ints | None = None) -> None:
        self._whole, self._terms = whole, terms
        self._rows = range(whole.n_rows) if rows is None else rows
        self.n_rows, self.n_terms = len(self._rows), whole.n_terms if terms is None else len(terms)

    @property
    def size(self) -> int:
        return self.n_rows * self.n_terms

    def rows(self, index: Index) -> "Gathered":
        if isinstance(index, slice):
            return Gathered(self._whole, self._rows[index], self._terms)
        rows = self._rows.start + index if isinstance(self._rows, range) else self._rows[index]
        return Gathered(self._whole, rows, self._terms)

    def columns(self, index: Index) -> "Gathered":
        terms = np.arange(self.n_terms) if self._terms is None else self._terms
        return Gathered(self._whole, self._rows, terms[index])

    def _copied(self) -> Dense:
        rows = slice(self._rows.start, self._rows.stop) if isinstance(self._rows, range) else self._rows
        part = self._whole._taken(rows, 0)
        return part if self._terms is None else part._taken(self._terms, 1)

    @property
    def _blocks(self) -> list[slice]:
        return block_slices(self.n_rows, max(4 * CACHED_CELLS // self._whole.n_terms, 3 * self.n_terms))

    def _summed(self, work: Callable[[Dense, slice], Floats]) -> Floats:
        return summed(lambda rows: work(self.rows(rows)._copied(), rows), self._blocks)

    def _filled(self, target: Floats, work: Callable[[Dense], Floats]) -> Floats:
        def fill(rows: slice) -> int:
            target[rows] = work(self.rows(rows)._copied())
            return 0

        summed(fill, self._blocks)
        return target

    def dense(self) -> Floats:
        return self._copied().values

    def times(self, coefficients: Floats) -> Floats:
        return self._filled(np.empty((len(coefficients), self.n_rows)).T, lambda block: block.times(coefficients).T).T

    def collect(self, residuals: Floats) -> Floats:
        return self._summed(lambda block, rows: block.collect(residuals[:, rows]))

    def shifted(self, centre: Floats) -> tuple[Matrix, Floats]:
        return self._copied().shifted(centre)

    def rough(self, centre: Floats, factors: Floats) -> tuple[Matrix, Floats]:
        copy = np.empty((self.n_rows, self.n_terms), np.float32, order="F")
        return Dense(self._filled(copy, lambda block: (block.values - centre) * factors)), np.zeros_like(centre)

    def gram(self, weights: Floats, centre: Floats, border: Floats) -> Floats:
        return self._summed(lambda block, rows: block.gram(weights[rows], centre, border[:, rows]))

    def _power_sums(self, weights: Floats, centre: Floats) -> Floats:
        return self._summed(lambda block, rows: block._power_sums(weights[rows], centre))


def bordered(corner: Floats, side: Floats, inner: Floats, inner_factor: float) -> Floats:
    edge = len(corner)
    result = np.empty((edge + len(inner),) * 2)
    result[:edge, :edge], result[:edge, edge:], result[edge:, :edge] = corner, side, side.T
    np.multiply(inner, inner_factor, out=result[edge:, edge:])
    return result

"""The matrix of a design that is mostly indicators."""

import numpy as np
from scipy import sparse

from genreg_core.arrays import Bools, Floats, Ints
from genreg_core.numerics.compiling import kernel
from genreg_core.numerics.matrix import Dense, Index, Matrix, bordered
from genreg_core.numerics.threads import even_slices, free_cores, lazy, summed


class Sparse(Matrix):
    """Stored by rows."""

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
        return bordered(weighted @ border.T, sides[1:] - np.outer(weighted.sum(axis=1), centre), pairs + pairs.T, 1)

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

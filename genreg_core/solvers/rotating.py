"""Least squares on a changing set of terms, by rotating a square root of the Gram matrix.

Every array here holds one column of the design in each of its rows, the response last, so that a column is contiguous.
"""

import math

import numpy as np
from scipy import linalg

from genreg_core.arrays import Floats, Ints
from genreg_core.numerics.compiling import kernel
from genreg_core.numerics.sparse import Sparse
from genreg_core.numerics.threads import block_slices, in_threads
from genreg_core.solvers.basis import DEPENDENT_DIAGONAL, INDICATOR_PIVOT, QR_BLOCK_CELLS
from genreg_core.solvers.problem import Problem

WELL_CONDITIONED = 1e-4


def gram_root(problem: Problem) -> Floats:
    """Columns with the mean cross-products of the scaled terms and the centred response, in few coordinates."""
    sample = problem.sample
    response = problem.target - sample.mean(problem.target) * problem.intercept
    if len(sample) <= problem.n_terms + 1:
        return _weighted_columns(problem, response, slice(None), recentre=problem.intercept)
    gram, products = problem.moments.normal_equations(problem.scaling)
    gram[0] = gram[:, 0] = products
    gram[0, 0] = sample.mean(response**2)
    gram = np.roll(gram, -1, axis=(0, 1))
    real = np.flatnonzero(gram.diagonal() > 0)
    lengths = np.sqrt(gram.diagonal()[real])
    large_and_sparse = len(sample) * problem.n_terms > QR_BLOCK_CELLS and isinstance(problem.matrix, Sparse)
    tolerance = INDICATOR_PIVOT if large_and_sparse else 0.0
    upper, order, rank, _ = linalg.lapack.dpstrf(gram[np.ix_(real, real)] / lengths / lengths[:, None], tol=tolerance)
    upper = np.triu(upper[:rank])
    if large_and_sparse or (0 < rank == len(real) and linalg.lapack.dtrcon(upper)[0] > WELL_CONDITIONED):
        columns = np.zeros((len(gram), rank))
        columns[real[order - 1]] = (upper * lengths[order - 1]).T
        return columns
    return _root_by_qr(problem, response)


def _weighted_columns(problem: Problem, response: Floats, rows: slice, *, recentre: bool = False) -> Floats:
    share = problem.sample.mass[rows] / problem.sample.mass.sum()
    columns = np.empty((problem.n_terms + 1, len(share)))
    columns[:-1], columns[-1] = problem.terms.rows(rows).dense()[:, 1:].T, response[rows]
    if recentre:  # takes up the rounding error of the means
        columns -= (columns @ share)[:, None]
    columns *= np.sqrt(share)
    return columns


def upper_triangle(matrix: Floats) -> Floats:
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def _root_by_qr(problem: Problem, response: Floats) -> Floats:
    """Slower than Cholesky, but it tells dependent terms from nearly dependent ones."""
    root = np.sqrt(problem.sample.mass / problem.sample.mass.sum())
    lead = int(problem.intercept)

    def of_block(rows: slice) -> Floats:
        return upper_triangle(np.vstack([*[root[rows]] * lead, _weighted_columns(problem, response, rows)]).T)

    blocks = block_slices(len(root), max(QR_BLOCK_CELLS // (2 + problem.n_terms), 4 * problem.n_terms))
    return upper_triangle(np.vstack(list(in_threads(of_block, blocks))))[lead:, lead:].T.copy()


class Triangle:
    """The first k coordinates span the model's k terms, which are triangular there. The rest hold residuals."""

    def __init__(self, columns: Floats) -> None:
        self.columns = columns
        self.terms = np.zeros(0, np.int64)
        """In order of entry."""
        self.squares = np.einsum("ij,ij->i", columns, columns)
        """Each column's mean squared residual on the model."""
        self.products = columns @ columns[-1]
        """The mean product of each column's residual with the response's."""
        self.negligible = DEPENDENT_DIAGONAL**2 * self.squares
        self._inverse: Floats | None = None

    def add(self, term: int) -> None:
        size = len(self.terms)
        _reflect(self.columns, term, size, self.squares, self.products)
        if self._inverse is not None:
            column, inverse = self.columns[term], np.zeros((size + 1, size + 1))
            inverse[:size, :size] = self._inverse
            inverse[:, size] = np.append(-self._inverse @ column[:size], 1) / column[size]
            self._inverse = inverse
        self.terms = np.append(self.terms, term)

    def remove(self, term: int) -> None:
        place = int(np.argmax(self.terms == term))
        self.terms = np.delete(self.terms, place)
        cosines, sines = _restoring_rotations(self.columns, self.terms, place)
        _rotate(self.columns, place, cosines, sines)
        for later, other in enumerate(self.terms[place:], place):
            self.columns[other, later + 1] = 0
        freed = self.columns[:, len(self.terms)]
        self.squares += freed**2
        self.products += freed * freed[-1]
        if self._inverse is not None:
            inverse = np.delete(self._inverse, place, axis=0)
            _rotate(inverse, place, cosines, sines)
            self._inverse = inverse[:, :-1].copy()

    def slopes(self) -> Floats:
        return _back_substitute(self.columns, self.terms)

    def inverse(self) -> Floats:
        """A row for each of the model's terms; their products are the inverse Gram matrix. Kept up once asked for."""
        if self._inverse is None:
            size = len(self.terms)
            upper = self.columns[self.terms, :size].T
            self._inverse = np.ascontiguousarray(linalg.solve_triangular(upper, np.eye(size)))
        return self._inverse

    def residuals(self, columns: Ints) -> Floats:
        return self.columns[columns, len(self.terms) :]


@kernel
def _reflect(columns: Floats, term: int, first: int, squares: Floats, products: Floats) -> None:
    """Householder's reflection of the term's residual onto one coordinate, and the sums over what then remains."""
    normal = columns[term, first:].copy()
    length = math.copysign(math.sqrt(np.sum(normal**2)), normal[0])
    normal[0] += length
    normal /= math.sqrt(length * normal[0])
    response = columns[-1, first + 1 :]
    for column in range(len(columns) - 1, -1, -1):
        if squares[column] == 0:
            continue
        values, along = columns[column, first:], 0.0
        for i in range(len(normal)):
            along += normal[i] * values[i]
        for i in range(len(normal)):
            values[i] -= along * normal[i]
        rest, square, product = values[1:], 0.0, 0.0
        for i in range(len(rest)):
            square += rest[i] * rest[i]
            product += rest[i] * response[i]
        squares[column], products[column] = square, product
    columns[term, first + 1 :] = 0
    squares[term] = products[term] = 0


@kernel
def _turn(values: Floats, first: int, cosines: Floats, sines: Floats, count: int) -> None:
    carried = values[first]
    for i in range(count):
        following = values[first + i + 1]
        values[first + i] = cosines[i] * carried + sines[i] * following
        carried = cosines[i] * following - sines[i] * carried
    values[first + count] = carried


@kernel
def _restoring_rotations(columns: Floats, terms: Ints, place: int) -> tuple[Floats, Floats]:
    """The Givens rotations that make the terms triangular again, after the one at this place has left."""
    cosines, sines = np.empty(len(terms) - place), np.empty(len(terms) - place)
    for i in range(len(cosines)):
        values = columns[terms[place + i], place : place + i + 2].copy()
        _turn(values, 0, cosines, sines, i)
        length = math.hypot(values[i], values[i + 1])
        cosines[i], sines[i] = values[i] / length, values[i + 1] / length
    return cosines, sines


@kernel
def _rotate(columns: Floats, first: int, cosines: Floats, sines: Floats) -> None:
    for column in range(len(columns)):
        _turn(columns[column], first, cosines, sines, len(cosines))


@kernel
def _back_substitute(columns: Floats, terms: Ints) -> Floats:
    slopes = columns[-1, : len(terms)].copy()
    for place in range(len(terms) - 1, -1, -1):
        column = columns[terms[place]]
        slope = slopes[place] = slopes[place] / column[place]
        for i in range(place):
            slopes[i] -= slope * column[i]
    return slopes

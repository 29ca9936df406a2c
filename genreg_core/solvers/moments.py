"""Means and covariances of the response and the terms: all that least squares needs of the rows."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from genreg_core.arrays import Floats, Ints
from genreg_core.numerics.matrix import CACHED_CELLS, WORTH_A_THREAD, Matrix
from genreg_core.numerics.threads import block_slices, even_slices, in_threads, summed
from genreg_core.solvers.terms import Scaling

CANCELLED = 1e-5


@dataclass(frozen=True)
class Moments:
    mean: Floats
    """The response's, and then the terms'."""
    covariance: Floats

    @classmethod
    def of(cls, matrix: Matrix, response: Floats, mass: Floats) -> "Moments":
        origin, border = _measuring_from(matrix, response, mass)
        return cls._from_products(matrix.gram(mass, origin[1:], border), origin)

    @classmethod
    def by_group(cls, matrix: Matrix, response: Floats, mass: Floats, groups: Ints) -> list["Moments"]:
        """Each group's, and last those of all the rows, for the price of one Gram matrix."""
        origin, border = _measuring_from(matrix, response, mass)
        n_groups = int(groups.max()) + 1
        blocks = block_slices(len(mass), n_groups * max(CACHED_CELLS // len(origin), 3 * len(origin)))

        def products(rows: slice, group: int) -> Floats:
            members = rows.start + np.flatnonzero(groups[rows] == group)
            if not members.size:
                return np.zeros((1 + len(origin),) * 2)
            return matrix.rows(members).gram(mass[members], origin[1:], border[:, members])

        if len(blocks) == 1:
            totals = list(in_threads(partial(products, blocks[0]), range(n_groups)))
        else:  # a block's rows are still in the cache for its later groups
            totals = list(summed(lambda rows: np.stack([products(rows, g) for g in range(n_groups)]), blocks))
        return [cls._from_products(total, origin) for total in (*totals, sum(totals[1:], totals[0]))]

    @classmethod
    def _from_products(cls, products: Floats, origin: Floats) -> "Moments":
        shift = products[0, 1:] / products[0, 0]
        covariance = products[1:, 1:] / products[0, 0]
        covariance -= np.outer(shift, shift)
        return cls(origin + shift, covariance)

    def without(self, part: "Moments", share: float) -> "Moments | None":
        """The moments of the other rows, given those of rows with this share of the weight.

        None where the part held nearly all of a column's spread, so that only rounding error would be left.
        """
        gap, rest = part.mean - self.mean, 1 - share
        covariance = (self.covariance - share * part.covariance) / rest - np.outer(share / rest**2 * gap, gap)
        if (covariance.diagonal() * rest < CANCELLED * self.covariance.diagonal()).any():
            return None
        return Moments(self.mean - share / rest * gap, covariance)

    def columns(self, terms: Ints) -> "Moments":
        if len(terms) == len(self.mean) - 1 and (np.diff(terms) > 0).all():
            return self
        index = np.concatenate([[0], terms + 1]).astype(int)
        return Moments(self.mean[index], self.covariance.take(index, axis=0).take(index, axis=1))

    def normal_equations(self, scaling: Scaling) -> tuple[Floats, Floats]:
        """The Gram matrix of the intercept and the scaled terms, and their mean products with the response."""
        factors = np.concatenate([[1.0], scaling.inverse_scale])
        gram = self.covariance * factors
        gram *= factors[:, None]
        if (offcentre := (self.mean - np.concatenate([[0.0], scaling.centre])) * factors)[1:].any():
            gram += np.outer(offcentre, offcentre)
        products = gram[0].copy()
        products[0] = self.mean[0] * scaling.intercept
        gram[0] = gram[:, 0] = 0
        gram[0, 0] = scaling.intercept
        return gram, products

    def mean_squared_errors(self, coefficients: Floats) -> Floats | None:
        """For each row of original-scale coefficients; None where a fit is too close to tell from rounding."""
        weights = -coefficients
        weights[:, 0] = 1
        variance = np.einsum("ij,ij->i", path_product(weights, self.covariance), weights)
        if (variance < CANCELLED * (weights**2 @ self.covariance.diagonal())).any():
            return None
        return variance + (weights @ self.mean - coefficients[:, 0]) ** 2


def path_product(solutions: Floats, matrix: Floats) -> Floats:
    """solutions @ matrix, skipping the terms that a stretch of the path leaves at zero."""
    if solutions.size * len(matrix) < 10 * WORTH_A_THREAD:
        return solutions @ matrix

    def of_stretch(stretch: slice) -> Floats:
        used = np.flatnonzero(solutions[stretch].any(axis=0))
        return solutions[stretch] @ matrix if 2 * len(used) > len(matrix) else solutions[stretch, used] @ matrix[used]

    return np.vstack(list(in_threads(of_stretch, even_slices(len(solutions), 4))))


def _measuring_from(matrix: Matrix, response: Floats, mass: Floats) -> tuple[Floats, Floats]:
    """The origin of the response and the terms, and the border: ones, and the response measured from there."""
    origin = np.concatenate([[response[np.argmax(mass)]], matrix.origin(mass)])
    return origin, np.stack([np.ones(len(mass)), response - origin[0]])

"""Terms on a common scale, without a scaled copy of the matrix."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from genreg_core.arrays import Bools, Floats, Ints
from genreg_core.families.base import Parameter
from genreg_core.numerics.matrix import CACHED_CELLS, Index, Matrix
from genreg_core.numerics.threads import block_slices, in_threads, lazy

ROUNDING_SPREAD = 1e-15
FAR_FROM_ZERO = 1e3


@dataclass(frozen=True)
class Scaling:
    """Maps coefficients, intercept first on the last axis, between the scaled terms and the original ones."""

    centre: Floats
    inverse_scale: Floats
    """Zero for a constant term, which therefore has no gradient and never enters."""
    intercept: bool

    @classmethod
    def of(cls, mean: Floats, variance: Floats, *, centred: bool, intercept: bool) -> "Scaling":
        scale = np.sqrt(variance)
        constant = scale <= ROUNDING_SPREAD * np.abs(mean)
        # Without centring, a column of ones is a term like any other.
        scale = np.where(constant, 0 if centred else np.abs(mean), scale)
        return cls(mean * centred, np.divide(1, scale, out=np.zeros_like(scale), where=scale > 0), intercept)

    @classmethod
    def identity(cls, n_terms: int, intercept: bool) -> "Scaling":
        return cls(np.zeros(n_terms), np.ones(n_terms), intercept)

    @property
    def varying(self) -> Bools:
        return self.inverse_scale > 0

    def columns(self, index: Index) -> "Scaling":
        return Scaling(self.centre[index], self.inverse_scale[index], self.intercept)

    def to_original(self, scaled: Floats) -> Floats:
        original = np.empty_like(scaled)
        slopes = np.multiply(scaled[..., 1:], self.inverse_scale, out=original[..., 1:])
        original[..., 0] = scaled[..., 0] - slopes @ self.centre if self.intercept else 0
        return original

    def to_scaled(self, original: Floats) -> Floats:
        scaled = np.zeros_like(original)
        np.divide(original[..., 1:], self.inverse_scale, out=scaled[..., 1:], where=self.varying)
        scaled[..., 0] = original[..., 0] + original[..., 1:] @ self.centre if self.intercept else 0
        return scaled


@dataclass(frozen=True)
class ScaledTerms:
    """A column for the intercept, all zero if there is none, and then the centred and scaled terms."""

    matrix: Matrix
    scaling: Scaling

    @classmethod
    def of(cls, matrix: Matrix, scaling: Scaling) -> "ScaledTerms":
        if np.abs(scaling.centre * scaling.inverse_scale).max(initial=0) > FAR_FROM_ZERO:
            matrix, centre = matrix.shifted(scaling.centre)  # centring after the product would cancel too many digits
            scaling = Scaling(centre, scaling.inverse_scale, scaling.intercept)
        return cls(matrix, scaling)

    def rows(self, index: Index) -> "ScaledTerms":
        return ScaledTerms(self.matrix.rows(index), self.scaling)

    def columns(self, index: Index) -> "ScaledTerms":
        return ScaledTerms(self.matrix.columns(index), self.scaling.columns(index))

    def rough(self) -> "ScaledTerms":
        """A single-precision copy."""
        matrix, centre = self.matrix.rough(self.scaling.centre, self.scaling.inverse_scale)
        return ScaledTerms(matrix, Scaling(centre, 1.0 * self.scaling.varying, self.scaling.intercept))

    def dense(self) -> Floats:
        """Rows x (1 + terms)."""
        result = np.empty((self.matrix.n_rows, 1 + self.matrix.n_terms))
        result[:, 0] = self.scaling.intercept
        np.subtract(self.matrix.dense(), self.scaling.centre, out=result[:, 1:])
        result[:, 1:] *= self.scaling.inverse_scale
        return result

    def by_columns(self, work: Callable[[Floats], Floats]) -> Iterator[Floats]:
        """work(rows x a few of the columns of `dense`), for all of them in turn, so that they are never all copied."""

        def of_columns(terms: slice) -> Floats:
            return work(self.columns(terms).dense()[:, int(terms.start > 0) :])

        return in_threads(of_columns, block_slices(self.matrix.n_terms, max(2, 5 * CACHED_CELLS // self.matrix.n_rows)))

    def times(self, scaled: Floats) -> Floats:
        """(..., 1 + terms) to (..., rows)."""
        flat = scaled.reshape(-1, scaled.shape[-1])
        slopes = flat[:, 1:] * self.scaling.inverse_scale
        result = self.matrix.times(slopes)
        result += (flat[:, 0] * self.scaling.intercept - slopes @ self.scaling.centre).astype(result.dtype)[:, None]
        return result.reshape(*scaled.shape[:-1], -1)

    def collect(self, residuals: Floats) -> Floats:
        """(..., rows) to (..., 1 + terms)."""
        flat = residuals.reshape(-1, residuals.shape[-1])
        totals = flat.sum(axis=1, keepdims=True)
        result = np.empty((len(flat), 1 + self.matrix.n_terms))
        result[:, :1] = totals * self.scaling.intercept
        np.multiply(
            self.matrix.collect(flat) - totals * self.scaling.centre, self.scaling.inverse_scale, out=result[:, 1:]
        )
        return result.reshape(*residuals.shape[:-1], -1)

    def slope_products(self, residuals: Floats) -> Floats:
        """`collect` without the intercept, for a rough copy, whose cells are scaled already."""
        flat = residuals.reshape(-1, residuals.shape[-1])
        result = self.matrix.collect(flat)
        if self.scaling.centre.any():
            result -= np.outer(flat.sum(axis=1), self.scaling.centre)
        return result.reshape(*residuals.shape[:-1], -1)

    def gram(self, weights: Floats) -> Floats:
        factors = np.concatenate([[self.scaling.intercept], self.scaling.inverse_scale])
        gram = self.matrix.gram(weights, self.scaling.centre, np.ones((1, len(weights))))
        gram *= factors
        gram *= factors[:, None]
        return gram


@dataclass(frozen=True)
class Layout:
    """A solution as one vector: each predictor's intercept and slopes, and then the other parameters."""

    n_predictors: int
    n_terms: int
    parameters: tuple[Parameter, ...]

    @property
    def n_coefficients(self) -> int:
        return self.n_predictors * (1 + self.n_terms)

    @property
    def size(self) -> int:
        return self.n_coefficients + len(self.parameters)

    @property
    def has_scale(self) -> bool:
        return bool(self.parameters) and self.parameters[-1].kind == "scale"

    @property
    def has_phi(self) -> bool:
        """Whether the last coordinate sets phi, and so has an equation of its own rather than a share in the loss."""
        return bool(self.parameters) and self.parameters[-1].power > 0

    @lazy
    def bounded(self) -> Bools:
        return np.concatenate(
            [np.zeros(self.n_coefficients, bool), np.array([p.bounded for p in self.parameters], bool)]
        )

    def coefficients(self, x: Floats) -> Floats:
        return x[..., : self.n_coefficients].reshape(*x.shape[:-1], self.n_predictors, 1 + self.n_terms)

    def slopes(self, x: Floats) -> Floats:
        return self.coefficients(x)[..., 1:]

    def theta(self, x: Floats) -> Floats:
        return x[..., self.n_coefficients :]

    def join(self, coefficients: Floats, theta: Floats) -> Floats:
        return np.concatenate([coefficients.reshape(*theta.shape[:-1], self.n_coefficients), theta], axis=-1)

    def spread(self, slopes: Floats) -> Floats:
        """A vector that holds these values at the slopes and zero elsewhere."""
        x = np.zeros(self.size)
        self.slopes(x)[:] = slopes
        return x

    def positions(self, terms: Ints) -> Ints:
        """Where the smaller model with only these terms lies in this one's vector."""
        blocks = np.arange(self.n_predictors)[:, None] * (1 + self.n_terms) + np.concatenate([[0], terms + 1])
        return np.concatenate([blocks.ravel(), np.arange(self.n_coefficients, self.size)]).astype(int)

    def with_terms(self, n_terms: int) -> "Layout":
        return Layout(self.n_predictors, n_terms, self.parameters)


def leverages(terms: ScaledTerms, weights: Floats) -> Floats:
    """The diagonal of the weighted hat matrix."""
    inverse = np.linalg.pinv(terms.gram(weights), rcond=1e-12, hermitian=True)

    def of_block(rows: slice) -> Floats:
        block = terms.rows(rows).dense()
        return np.einsum("ij,ij->i", block @ inverse, block)

    blocks = block_slices(len(weights), max(CACHED_CELLS // len(inverse), 256))
    return weights * np.concatenate(list(in_threads(of_block, blocks)))

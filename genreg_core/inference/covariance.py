"""The covariance of a solution's estimates, held as a factor F with covariance F'F."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, special

from genreg_core.arrays import Bools, Floats, Ints
from genreg_core.methods.local import LocalFit
from genreg_core.numerics.matrix import TOO_LARGE_TO_COPY, Dense

SINGULAR = 1e-15


@dataclass(frozen=True)
class Covariance:
    coefficients: Floats
    """The factor's rows x predictors x (1 + active terms), on the scaled terms."""
    theta: Floats
    """The factor's rows x parameters."""
    undetermined: Bools
    """Predictors x (1 + active terms): estimates that the data do not pin down."""


def _pivoted_root(matrix: Floats) -> tuple[Floats, Ints]:
    """A trapezoidal U and an order of the coordinates, with U'U the reordered matrix as far as it is positive."""
    size = np.sqrt(np.where(matrix.diagonal() > 0, matrix.diagonal(), 1))
    if not len(size) or not np.isfinite(matrix).all():
        return np.zeros((0, len(size))), np.arange(len(size))
    root, order, rank, _ = linalg.lapack.dpstrf(matrix / size / size[:, None], tol=SINGULAR)
    return np.triu(root[:rank]) * size[order - 1], order - 1


def _root(matrix: Floats) -> Floats:
    root, order = _pivoted_root(matrix)
    return root[:, np.argsort(order)]


def covariance_of(local: LocalFit, *, sandwich: bool, error_df: float | None = None) -> Covariance:
    """`error_df` replaces N as the divisor of a least-squares variance."""
    layout, count = local.loss.layout, local.part.sample.count
    bread, meat = _bread_and_meat(local, sandwich)
    free = local.free.copy()
    own_equation = layout.has_phi and bool(free[-1]) and sandwich
    if layout.has_phi and not sandwich and not local.unpenalized:
        free[-1] = False  # away from the maximum, the joint information need not be positive
    bread = bread + local.curvature
    inner = np.flatnonzero(free[: layout.size - own_equation])
    root, order = _pivoted_root(bread[np.ix_(inner, inner)])
    determined, undetermined = inner[order[: len(root)]], np.zeros(layout.size, bool)
    undetermined[inner[order[len(root) :]]] = True
    if meat is None:
        part = linalg.solve_triangular(root[:, : len(root)], np.eye(len(root)), trans="T", check_finite=False)
    else:
        determined = np.append(determined, layout.size - 1) if own_equation else determined
        chosen = np.ix_(determined, determined)
        size = np.sqrt(np.abs(bread.diagonal()[determined]))
        part = np.linalg.solve(bread[chosen] / size / size[:, None], (_root(meat[chosen]) / size).T).T / size
    factor = np.zeros((len(part), layout.size))
    factor[:, determined] = part / np.sqrt(count)
    coefficients = local.basis.to_scaled(layout.coefficients(factor))
    if error_df is not None:
        coefficients = coefficients * np.sqrt(count / error_df if error_df > 0 else np.nan)
    return Covariance(
        coefficients, layout.theta(factor), local.basis.to_scaled(1.0 * layout.coefficients(undetermined)) != 0
    )


def _bread_and_meat(local: LocalFit, sandwich: bool) -> tuple[Floats, Floats | None]:
    """The estimating equations' mean derivative, without the penalty, and their variance where that differs from it."""
    loss, sample = local.loss, local.part.sample
    if loss.family.measure is None:
        return _quantile_kernel(local)
    hessian = linalg.block_diag(local.gram / local.phi, 2.0) if local.part.least_squares else local.hessian
    if not sandwich:
        return hessian, hessian if local.ridge.any() else None
    likelihood, layout = loss.likelihood(local.x[None]), loss.layout
    squared_share = sample.freq * sample.weight**2 / sample.count
    if loss.family.separable:
        scores = [loss.by_row(likelihood.first(i))[0] for i in range(layout.n_predictors + len(layout.parameters))]
        products = loss.cross_products(lambda one, other: squared_share * scores[one] * scores[other])
        shares = np.array(scores) * (sample.mass / sample.count)
        mean = layout.join(loss.terms.collect(shares[: layout.n_predictors]), shares[layout.n_predictors :].sum(axis=1))
    else:
        large = len(sample) * layout.size > TOO_LARGE_TO_COPY
        rows, done = np.empty((len(sample), layout.size), np.float32 if large else float, order="F"), 0
        for columns in loss.terms.by_columns(lambda terms: loss.family.row_scores(likelihood, terms)):
            rows[:, done : done + columns.shape[1]] = columns
            done += columns.shape[1]
        products = Dense(rows).gram(squared_share, np.zeros(layout.size), np.empty((0, len(sample))))
        mean = Dense(rows).collect(sample.mass[None] / sample.count)[0].astype(float)
    bread = hessian.copy()
    if layout.has_phi:  # the slopes solve phi times the score, and phi moves with the scale
        slopes = slice(layout.n_coefficients)
        if local.part.least_squares:
            bread[-1, slopes] = 2 * mean[slopes]
        else:
            bread[slopes, -1] -= loss.phi_rule.log_slope(local.x[-1]) * mean[slopes]
    return bread, products - np.outer(mean, mean)


def _residual_spread(local: LocalFit, residuals: Floats) -> float:
    """The lesser of the standard deviation and the interquartile range over 1.34, as on the rows repeated by Freq."""
    sample, order = local.part.sample, np.argsort(residuals)
    rounding = 1e-12 * np.median(np.abs(local.part.target) + np.abs(local.eta))
    residuals = np.where(np.abs(residuals) > max(rounding, 1e-12 * np.abs(residuals).mean()), residuals, 0)
    places = (sample.count - 1) * np.array([[0.25], [0.75]])
    neighbours = np.searchsorted(np.cumsum(sample.mass[order])[:-1], np.floor(places) + np.array([0.5, 1.5]))
    low, high = (residuals[order[neighbours]] * np.hstack([1 - places % 1, places % 1])).sum(axis=1)
    deviation = sample.deviation(residuals) * np.sqrt(sample.count / max(sample.count - 1, 1))
    return float(min(deviation, (high - low) / 1.34 or np.inf))


def _quantile_kernel(local: LocalFit) -> tuple[Floats, Floats]:
    """Powell's sandwich, with a Gaussian kernel and Hall and Sheather's bandwidth."""
    sample, quantile = local.part.sample, local.part.family.shape.quantile
    residuals = local.part.target - local.eta[0, 0]
    z = special.ndtri(quantile)
    density = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
    reach = (special.ndtri(0.975) ** 2 * 1.5 * density**2 / (2 * z**2 + 1) / sample.count) ** (1 / 3)
    while reach >= min(quantile, 1 - quantile):
        reach /= 2
    spread = _residual_spread(local, residuals)
    width = (special.ndtri(quantile + reach) - special.ndtri(quantile - reach)) * spread
    kernel = np.exp(-((residuals / width) ** 2) / 2) / (width * np.sqrt(2 * np.pi))
    gram = local.basis.terms.gram
    return gram(kernel * sample.mass / sample.count), gram(sample.mass * sample.weight / sample.count) * quantile * (
        1 - quantile
    )

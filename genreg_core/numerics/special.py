"""Special functions that stay accurate as a dispersion reaches zero, where differences of log-gamma do not."""

import math

import numpy as np

from genreg_core.arrays import Floats
from genreg_core.numerics.compiling import kernel

SUMMED_DIRECTLY = 32
SERIES_BELOW = 0.05


@kernel
def _log_remainders(u: float) -> tuple[float, float]:
    """The integrals over 0 < t < 1 of t / (1 + ut) and of its square."""
    if u > SERIES_BELOW:
        logarithm = math.log1p(u)
        return (u - logarithm) / u**2, (u - 2 * logarithm + u / (1 + u)) / u**3
    tail = 0.0
    for power in range(14, 2, -1):
        tail = 1.0 / power - u * tail
    return 0.5 - u * tail, 1 / (1 + u) - 2 * tail


@kernel
def _log1p_ratios(values: Floats, order: int) -> Floats:
    result = np.empty(values.size)
    for i in range(values.size):
        u = values[i]
        if u > SERIES_BELOW:
            ratio = math.log1p(u) / u
            slope = (1 / (1 + u) - ratio) / u
            result[i] = ratio if order == 0 else slope if order == 1 else (-1 / (1 + u) ** 2 - 2 * slope) / u
        else:
            linear, square = _log_remainders(u)
            result[i] = 1 - u * linear if order == 0 else linear - 1 / (1 + u) if order == 1 else (1 + u) ** -2 - square
    return result


def log1p_ratio(values: Floats, order: int) -> Floats:
    """log(1 + u) / u, which is 1 at 0, or its derivative of the given order."""
    return _log1p_ratios(np.ravel(values), order).reshape(np.shape(values))


@kernel
def _euler_maclaurin(step: float, x: float, order: int) -> float:
    """A function whose difference between two large counts is the sum of the terms between them."""
    linear, square = _log_remainders(x * step)
    q = 1 / (1 + x * step)
    if order == 0:
        u = x * step
        integral = x * (math.log1p(u) / (u * q) - 1) if u > SERIES_BELOW else x * u * (1 - linear / q)
        return integral - math.log1p(x * step) / 2 + step * q / 12 - (step * q) ** 3 / 360
    if order == 1:
        return x * x * linear - x * q / 2 + q * q / 12 - step**2 * q**4 / 120
    return -(x**3) * square + (x * q) ** 2 / 2 - x * q**3 / 6 - step * (1 - x * step) * q**5 / 60


@kernel
def _log_rising_one(step: float, count: float, order: int) -> float:
    total, excess = 0.0, 0.0
    for i in range(1, int(min(count, SUMMED_DIRECTLY))):
        if order == 0:
            excess += i * step * (1 + excess)  # the running product less 1, so that one logarithm serves for many
            if excess > 1e100:
                total, excess = total + math.log1p(excess), 0.0
        else:
            ratio = i / (1 + i * step)
            total += ratio if order == 1 else -ratio * ratio
    if excess != 0:
        total += math.log1p(excess)
    if count > SUMMED_DIRECTLY:
        total += _euler_maclaurin(step, count, order) - _euler_maclaurin(step, float(SUMMED_DIRECTLY), order)
    return total


@kernel
def _log_rising_grid(steps: Floats, counts: Floats, order: int) -> Floats:
    result = np.empty(steps.shape)
    for row in range(steps.shape[0]):
        for column in range(counts.size):
            result[row, column] = _log_rising_one(steps[row, column], counts[column], order)
    return result


def log_rising(steps: Floats, counts: Floats, order: int) -> Floats:
    """The sum of log(1 + i step) over whole i below count, or its derivative in step. Steps are solutions x rows."""
    if steps.shape[1] == 1:
        distinct, position = np.unique(counts, return_inverse=True)
        return _log_rising_grid(np.repeat(steps, distinct.size, axis=1), distinct, order).take(position, axis=1)
    return _log_rising_grid(np.ascontiguousarray(steps), np.array(counts, dtype=float), order)


def sigmoid(x: Floats) -> Floats:
    result = np.exp(-x)
    result += 1
    return np.reciprocal(result, out=result)


def softplus(x: Floats) -> Floats:
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))

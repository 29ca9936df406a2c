"""Wald, t and F tests, and confidence limits."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from genreg_core.arrays import Floats, Ints
from genreg_core.inference.model import critical_value
from genreg_core.inference.solution import Solution
from genreg_core.solvers.basis import qr_triangle


@dataclass(frozen=True)
class Estimates:
    """One entry for each row of the estimates tables. Errors are NaN where there is no test."""

    values: Floats
    errors: Floats
    error_df: float | None
    significance: float

    @property
    def ratios(self) -> Floats:
        return np.where(self.errors > 0, self.values / self.errors, np.nan)

    @property
    def p_values(self) -> Floats:
        tail = -np.abs(self.ratios)
        return 2 * (special.ndtr(tail) if self.error_df is None else special.stdtr(self.error_df, tail))

    @property
    def limits(self) -> tuple[Floats, Floats]:
        reach = critical_value(self.significance, self.error_df) * self.errors
        return self.values - reach, self.values + reach


def _in_units(solution: Solution, original: Floats, scaled: bool) -> Floats:
    """Original-scale coefficients as one of the two tables shows them."""
    if not scaled:
        return original
    scaling = solution.fitted.data.problem.scaling.columns(solution.terms)
    intercepts = original[..., :1] + (original[..., 1:] @ scaling.centre)[..., None] * scaling.intercept
    return np.concatenate([intercepts, original[..., 1:] * solution.fitted.slope_units[solution.terms]], axis=-1)


def estimate_values(solution: Solution, *, scaled: bool) -> Floats:
    return solution.fitted.by_row(solution.terms, _in_units(solution, solution.coefficients, scaled), solution.theta)


def estimates(solution: Solution, *, scaled: bool) -> Estimates:
    fitted, factor = solution.fitted, _in_units(solution, solution.factor, scaled)
    tested = solution.tested.copy()
    if scaled and (solution.path.active[0] & ~tested[:, 1:]).any():
        tested[:, 0] = False  # the centred intercept includes every slope
    errors = np.where(tested, np.sqrt((factor**2).sum(axis=0)), np.nan)
    by_row = fitted.by_row(solution.terms, errors, 0 * solution.theta, absent=np.nan)
    intercepts = np.sqrt((fitted.intercepts(factor, solution.covariance.theta) ** 2).sum(axis=0))
    lost = fitted.intercepts(1.0 * (~tested & solution.local.part.intercept), 0 * solution.theta) > 0
    by_row[: len(intercepts)] = np.where(lost | (intercepts == 0), np.nan, intercepts)
    return Estimates(estimate_values(solution, scaled=scaled), by_row, solution.error_df, fitted.spec.significance)


@dataclass(frozen=True)
class EffectTests:
    """One entry for each effect."""

    n_parameters: Ints
    df: Ints
    chi_square: Floats
    error_df: float | None

    @property
    def p_values(self) -> Floats:
        if self.error_df is None:
            return special.chdtrc(self.df, self.chi_square)
        return special.fdtrc(self.df, self.error_df, self.chi_square / self.df)


def effect_tests(solution: Solution) -> EffectTests:
    design, active = solution.fitted.design, solution.path.active[0]
    owners = np.broadcast_to(design.effect_of_term[solution.terms], active.shape)[active]
    df = np.bincount(owners, minlength=len(design.effects))
    values = solution.local.part.scaling.to_scaled(solution.coefficients)[:, 1:][active]
    factor = solution.covariance.coefficients[..., 1:][:, active]
    chi_square = np.full(len(df), np.nan)
    single = df[owners] == 1
    chi_square[owners[single]] = values[single] ** 2 / (factor[:, single] ** 2).sum(axis=0)
    for effect in np.flatnonzero(df > 1):
        chi_square[effect] = _joint_chi_square(factor[:, owners == effect], values[owners == effect])
    chi_square[owners[~solution.tested[:, 1:][active]]] = np.nan
    chi_square[design.effect_of_term[solution.unsupported.mask[:, 1:].any(axis=0)]] = np.nan
    chi_square[np.isinf(chi_square)] = np.nan
    return EffectTests(design.widths * len(active), df, chi_square, solution.error_df)


def _joint_chi_square(factor: Floats, values: Floats) -> float:
    size = np.linalg.norm(factor, axis=0)
    if len(factor) < len(values) or not (size > 0).all():
        return np.nan
    triangle = qr_triangle(factor / size)
    if np.abs(triangle.diagonal()).min() < 1e-12:
        return np.nan
    return float((np.linalg.solve(triangle.T, values / size) ** 2).sum())


def distribution_parameters(solution: Solution) -> dict[str, tuple[float, float, float, float]]:
    """Estimate, standard error and limits. The limits are set on the link's scale, so they stay in range."""
    fitted, found = solution.fitted, {}
    errors = np.sqrt((solution.covariance.theta**2).sum(axis=0))
    reach = critical_value(fitted.spec.significance, None) * np.array([-1, 1])
    for parameter, held, error in zip(
        fitted.family.parameters, solution.theta, np.where(errors > 0, errors, np.nan), strict=True
    ):
        if parameter.kind == "scale":
            value, error = np.exp(held), np.exp(held) * error
        else:
            value = held
        if parameter.kind == "share":
            limits = special.expit(special.logit(value) + reach * error / (value * (1 - value)))
        else:
            limits = value * np.exp(reach * error / value)
        if parameter.kind != "threshold":
            found[parameter.name] = (value, error, *limits)
    return dict(reversed(found.items()))

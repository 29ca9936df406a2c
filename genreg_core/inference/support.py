"""Finds the tests that the data cannot support: under separation, and where one row decides an estimate."""

from dataclasses import dataclass

import numpy as np

from genreg_core.arrays import Bools, Floats, Ints
from genreg_core.design.factors import Categorical
from genreg_core.errors import listing, quoted
from genreg_core.fitted import Fitted
from genreg_core.inference.covariance import covariance_of
from genreg_core.methods.likelihood import fit_terms, has_room
from genreg_core.methods.local import LocalFit
from genreg_core.methods.path import Path

INFLATED = 1e4
EXACT_FIT = 1e-14
FULL_LEVERAGE = 1 - 1e-8


@dataclass(frozen=True)
class Unsupported:
    mask: Bools
    """Predictors x (1 + every term)."""
    notes: tuple[str, ...] = ()

    def __or__(self, other: "Unsupported") -> "Unsupported":
        return Unsupported(self.mask | other.mask, self.notes + other.notes)


def unsupported_tests(fitted: Fitted, local: LocalFit, factor: Floats) -> Unsupported:
    """`factor` is that of the solution's covariance, on the original scale."""
    found, ensemble = _nothing(fitted), fitted.method.kind == "ensemble"
    if not ensemble and _leaves_no_noise(fitted, local):
        note = "This model fits every training row exactly, so there is no noise left to base a standard error on."
        return Unsupported(~found.mask, (note,))
    if fitted.once(_can_separate):
        levels, overall = fitted.once(_one_sided_levels), fitted.once(_overall_separation)
        # With many terms some mix of them always separates, so then only this solution's own are judged.
        separation = _separation(fitted, local.solution.terms, local.solution) if overall is None else overall
        found = levels if not (separation.mask & ~levels.mask).any() else levels | separation
    if ensemble or not (fitted.uses_sandwich or fitted.family.measure is None):
        return found
    found |= _resting_on_one_row(fitted, local, found.mask)
    return found | _fitted_exactly(fitted, local, factor, found.mask)


def _nothing(fitted: Fitted) -> Unsupported:
    return Unsupported(np.zeros((fitted.family.n_predictors, 1 + fitted.design.n_terms), bool))


def _leaves_no_noise(fitted: Fitted, local: LocalFit) -> bool:
    part = local.part
    if not part.least_squares:
        return False
    saturated = local.unpenalized and local.solution.active.sum() + part.intercept >= part.sample.count
    # t tests of an exact fit are harmless, but a sandwich of rounding errors makes them look significant.
    return bool(saturated or (fitted.uses_sandwich and np.sqrt(local.phi) < EXACT_FIT * np.abs(part.target).max()))


def _can_separate(fitted: Fitted) -> bool:
    one_sided = fitted.family.one_sided(fitted.data.problem.sample, fitted.data.levels)
    possible = bool(one_sided) or not fitted.family.separable
    return possible and not fitted.spec.firth and "unseparated" not in fitted.solutions.details


def _remedy(fitted: Fitted) -> str:
    if "firth" in fitted.family.controls:
        return "Maximum Likelihood with Firth's correction gives finite estimates and tests."
    return "Merge levels or remove the effect to get them."


def _one_sided_levels(fitted: Fitted) -> Unsupported:
    data, design, found, notes = fitted.data, fitted.design, _nothing(fitted), []
    kinds = fitted.family.one_sided(data.problem.sample, data.levels)
    for effect, (column, *others) in enumerate(design.effects):
        factor = design.factors.get(column)
        if others or not isinstance(factor, Categorical):
            continue
        codes, terms = factor.codes(data.source)[data.rows_of("Training")], 1 + design.terms_of([effect])
        sizes = np.bincount(codes, minlength=len(factor.levels))
        for place, (kind, rows) in enumerate(kinds.items()):
            levels = np.flatnonzero((np.bincount(codes, rows, len(sizes)) == sizes) & (sizes > 0))
            if not levels.size:
                continue
            # With a predictor for each response level, lacking one spoils that predictor; lacking the last, all.
            mask = found.mask[place : place + 1] if place < len(found.mask) > 1 else found.mask
            if factor.coding != "indicator" or factor.reference in levels:
                mask[:, [0, *terms]] = True
            else:
                mask[:, terms[levels - (levels > factor.reference)]] = True
            notes.append(f"'{column}' has {kind} at {quoted(factor.levels[level] for level in levels)}")
    if not notes:
        return found
    note = (
        f"{listing(notes)}. The data are separated there: an unpenalized estimate would be infinite, so those terms "
        f"and their effects have no Wald tests. {_remedy(fitted)}"
    )
    return Unsupported(found.mask, (note,))


def _overall_separation(fitted: Fitted) -> Unsupported | None:
    """The separation among all the path's terms; None if each solution must be judged by itself."""
    path = fitted.solutions
    if not has_room(fitted.data.problem, len(path.terms)):
        return None
    found = _separation(fitted, path.terms, path.solution(len(path) - 1))
    mostly = found.mask[:, 1 + path.terms].mean() > 0.9 if path.terms.size else False
    return None if mostly and len(path) > 1 else found


def _separation(fitted: Fitted, terms: Ints, start: Path) -> Unsupported:
    """The estimates whose variance explodes as the unpenalized fit on these terms runs off to infinity."""
    problem, found = fitted.data.problem, _nothing(fitted)
    if not has_room(problem, len(terms)):
        return found  # ridge on more terms than rows: nothing but the penalty was ever expected to hold it
    unpenalized = fit_terms(problem, terms, start)
    if not unpenalized.separated:
        return found
    local = LocalFit(problem, unpenalized.path)
    covariance, scaling, loss = covariance_of(local, sandwich=False), local.part.scaling, local.loss
    variance = (scaling.to_original(covariance.coefficients) ** 2).sum(axis=0)
    flat = np.zeros_like(local.eta) + loss.layout.coefficients(loss.start())[:, :1, None]
    curvature = problem.family.log_likelihood(problem.sample, flat, loss.layout.theta(loss.start())[None]).second(0, 0)
    values, vectors = np.linalg.eigh(local.gram)
    usual = scaling.to_original(local.basis.to_scaled((vectors / np.sqrt(np.where(values > 1e-14, values, np.inf))).T))
    usual = (usual**2).sum(axis=0) / (problem.sample.count * np.abs(curvature).mean())
    inflated = (variance > INFLATED * usual) | covariance.undetermined | (not unpenalized.converged)
    found.mask[:, [0, *(1 + unpenalized.path.terms)]] = inflated
    if not inflated.any():
        return found
    growth = np.abs(scaling.to_scaled(unpenalized.path.coefficients[0])[:, 1:] * inflated[:, 1:]).max(axis=0)
    worst_first = unpenalized.path.terms[np.argsort(-growth)[: inflated[:, 1:].any(axis=0).sum()]]
    names = quoted(
        dict.fromkeys(fitted.design.effect_labels[effect] for effect in fitted.design.effect_of_term[worst_first])
    )
    lost = "there are no Wald tests" if inflated[:, 1:].all() else "the terms involved have no Wald tests"
    note = (
        f"The data are separated by {names}: some responses are predicted perfectly and unpenalized estimates "
        f"would be infinite, so {lost}. {_remedy(fitted)}"
    )
    return Unsupported(found.mask, (note,))


def _lone_rows(fitted: Fitted) -> Ints:
    """The rows that could have leverage 1 in some solution: dropping terms only lowers a leverage.

    Such a row is fitted exactly whatever the response, so a few random responses find it without the hat matrix.
    """
    problem = fitted.data.problem.columns(fitted.solutions.terms)
    single, share = problem.sample.freq == 1, problem.sample.mass / problem.sample.mass.sum()
    if not has_room(problem, problem.n_terms) or not single.any():
        return np.flatnonzero(single)
    inverse = np.linalg.pinv(problem.moments.normal_equations(problem.scaling)[0], rcond=1e-12, hermitian=True)
    probes = np.random.default_rng(0).normal(size=(3, len(share)))
    probes -= (probes @ share)[:, None] * (not fitted.family.has_intercept)
    residuals = probes - problem.terms.times(problem.terms.collect(probes * share) @ inverse)
    return np.flatnonzero(single & (np.abs(residuals) < 1e-3).all(axis=0))


def _fitted_exactly(fitted: Fitted, local: LocalFit, factor: Floats, already: Bools) -> Unsupported:
    """Estimates whose rows all have residuals of 0, so that their sandwich is only rounding error."""
    found, part = _nothing(fitted), local.part
    if not local.unpenalized or fitted.family.measure is None:
        return found
    curvature = (
        1 / local.phi if part.least_squares else np.abs(local.hessian.diagonal()[: part.layout.n_coefficients]).max()
    )
    least = np.concatenate([[part.intercept], part.scaling.inverse_scale]) / np.sqrt(curvature * part.sample.count)
    estimated = np.column_stack([np.ones(len(found.mask), bool), local.solution.active[0]])
    found.mask[:, [0, *(1 + local.solution.terms)]] = estimated & (np.sqrt((factor**2).sum(axis=0)) < 1e-6 * least)
    named = np.flatnonzero((found.mask & ~already).any(axis=0))
    labels = quoted(fitted.design.term_labels[term - 1] if term else "Intercept" for term in named)
    note = f"The rows that decide {labels} are fitted exactly, so there is no sandwich standard error or test."
    return Unsupported(found.mask, (note,) * bool(named.size))


def _resting_on_one_row(fitted: Fitted, local: LocalFit, already: Bools) -> Unsupported:
    """A row that is fitted exactly has no residual to show its noise, so a sandwich would leave that noise out."""
    found, part, candidates = _nothing(fitted), local.part, fitted.once(_lone_rows)
    if not candidates.size or (local.ridge.any() and part.n_terms + part.intercept >= len(part.sample)):
        return found
    rows: Floats = local.basis.terms.rows(candidates).dense()
    influence = rows @ np.linalg.pinv(local.gram, rcond=1e-12, hermitian=True)
    shares = part.sample.mass[candidates] / part.sample.mass.sum()
    # A likelihood that ignores shifts has, in effect, an intercept.
    leverage = shares * (np.einsum("ij,ij->i", influence, rows) + (not fitted.family.has_intercept))
    influence = local.basis.to_scaled((influence * shares[:, None])[leverage > FULL_LEVERAGE])
    original = part.scaling.to_original(influence)
    sizes = np.abs(influence)
    resting = (sizes > 1e-7 * sizes.max(axis=1, keepdims=True, initial=0)).sum(axis=0) > 0
    resting[0] = (np.abs(original[:, 0]) > 1e-7 * (1 + np.abs(original[:, 1:]) @ np.abs(part.scaling.centre))).any()
    found.mask[:, [0, *(1 + local.solution.terms)]] = resting
    named = np.flatnonzero((found.mask & ~already)[:, 1:].any(axis=0))
    if not named.size:
        return found
    note = (
        f"A single row decides the estimate of {quoted(fitted.design.term_labels[term] for term in named)} "
        "(its leverage is 1), so there is no sandwich standard error or test."
    )
    return Unsupported(found.mask, (note,))

"""Likelihood ratio tests of effects, each by a refit without that effect."""

from dataclasses import replace

import numpy as np

from genreg_core.arrays import Floats, Ints
from genreg_core.fitted import Fitted, StudyResult
from genreg_core.inference import wald
from genreg_core.inference.solution import Solution
from genreg_core.methods.likelihood import fit_terms
from genreg_core.methods.path import Path
from genreg_core.progress import Progress, portion, silent

QUICK_WORK = 3e8
"""Multiplications that are done in about a second."""
REFIT_OVERHEAD = 5e6


def is_quick(fitted: Fitted, n_terms: int) -> bool:
    """Whether a solution with so many terms can be tested while the user waits."""
    if fitted.is_ordinary_least_squares and not fitted.uses_sandwich:
        return True
    size, n_effects = fitted.family.n_predictors * (1 + n_terms), min(n_terms, len(fitted.design.effects))
    return n_effects * (REFIT_OVERHEAD + len(fitted.data.problem.sample) * (size**2 + 200)) < QUICK_WORK


def chi_squares(solution: Solution, progress: Progress = silent) -> Floats:
    """For each effect; NaN if it has no term in the model, or the likelihood has no maximum without it."""
    fitted, problem = solution.fitted, solution.local.part
    if solution.error_df is not None:  # the rise in the squared error is known without a refit
        rise = wald.effect_tests(solution).chi_square / (solution.error_df or np.nan)
        return problem.sample.count * np.log1p(rise)
    estimated = solution.path.active[0].any(axis=0)
    owners = fitted.design.effect_of_term[solution.terms]
    effects, found = np.unique(owners[estimated]), np.full(len(fitted.design.effects), np.nan)
    full = solution.path.neg_log_likelihoods(fitted.data.problem)[0]
    for done, effect in enumerate(effects):
        progress(done / len(effects), f"Refitting without effect {done + 1:,} of {len(effects):,}")
        kept = np.flatnonzero(estimated & (owners != effect))
        reduced = fit_terms(problem, kept, _start(solution, kept))
        if reduced.converged:
            found[effect] = max(2 * (reduced.path.neg_log_likelihoods(problem)[0] - full), 0.0)
    return found


def _start(solution: Solution, kept: Ints) -> Path | None:
    """The solution with the other terms held at their means, unless separation has sent it far away."""
    if solution.unsupported.mask.any():
        return None
    scaling = solution.local.part.scaling
    scaled = scaling.to_scaled(solution.coefficients)[:, [0, *(1 + kept)]]
    coefficients = scaling.columns(kept).to_original(scaled)[None]
    return replace(solution.path, terms=kept, coefficients=coefficients, active=solution.path.active[..., kept])


def likelihood_ratio_study(fitted: Fitted, progress: Progress) -> StudyResult:
    """Of the best solution and of the one shown first."""
    ids = sorted({fitted.best, fitted.initial})
    rows = [
        chi_squares(Solution(fitted, solution_id), portion(progress, i / len(ids), (i + 1) / len(ids)))
        for i, solution_id in enumerate(ids)
    ]
    return {"solutions": np.array(ids), "chi_squares": np.array(rows)}

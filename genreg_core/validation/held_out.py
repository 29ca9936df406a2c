"""Scores a path on rows that it was not fitted to."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize, sparse

from genreg_core.arrays import Bools, Floats, Ints
from genreg_core.errors import InputError, quoted
from genreg_core.methods.method import Method, Request
from genreg_core.methods.path import BLOCK_CELLS, Path, least_squares_constant
from genreg_core.numerics.threads import block_slices, in_threads
from genreg_core.preparation.dataset import NO_FOLD, Dataset
from genreg_core.progress import silent
from genreg_core.solvers.leave_one_out import predict_left_out
from genreg_core.solvers.problem import Problem

PARALLEL_FOLD_CELLS = 20_000_000
RAREST_ZERO = 1e-6
"""The least zero inflation that is scored, or a zero that no training row had would be impossible."""
HOPELESS = 1e100
"""Stands for a held-out loss that overflows, as when one far row meets a log link."""


@dataclass(frozen=True)
class FoldFits:
    """Enough of the folds' paths to predict each training row from the fold that held it out.

    It keeps their coefficients or their predictions, whichever is smaller; the other array is empty.
    """

    theta: Floats
    """Folds x solutions x parameters."""
    coefficients: Floats
    """Folds x solutions x predictors x (1 + every term)."""
    predictions: Floats
    """Predictors x solutions x training rows."""

    def predictors(self, data: Dataset, solutions: slice) -> Floats:
        """Predictors x solutions x training rows, without the offset. NaN for a row that no fold holds out."""
        if self.predictions.size:
            return self.predictions[:, solutions]
        chosen = self.coefficients[:, solutions]
        eta = np.full((chosen.shape[2], chosen.shape[1], len(data.folds)), np.nan)
        for fold, coefficients in enumerate(chosen):
            rows, terms = np.flatnonzero(data.folds == fold), np.flatnonzero(coefficients[..., 1:].any(axis=(0, 1)))
            used = coefficients[..., np.concatenate([[0], terms + 1])]
            path = Path(terms, used, self.theta[fold, solutions], used[..., 1:] != 0)
            eta[..., rows] = path.predictors(data.problem.matrix.rows(rows).columns(terms))
        return eta


def refuse_degenerate(data: Dataset, problem: Problem, where: str, field: str) -> None:
    """Refuse training rows from which the response cannot be learned."""
    sample, response = problem.sample, data.spec.response
    lacking = [f"have {kind}" for kind, rows in data.family.one_sided(sample, data.levels).items() if rows.all()]
    if data.levels:
        absent = np.setdiff1d(np.arange(len(data.levels)), sample.y)
        lacking = [f"have no {quoted(data.levels[level] for level in absent)}"] if absent.size else []
    if lacking:
        raise InputError(
            f"The training rows {where} {lacking[0]} in '{response}', so no model can be fitted to them. "
            "Spread the rare rows over the folds or sets, merge rare levels, or validate by AICc.",
            field,
        )


def fit_part(method: Method, problem: Problem, request: Request) -> Path:
    """A fold's or a subsample's path, with a solution for each of the full fit's: its last, where it ends early."""
    assert request.like is not None
    family = problem.family
    if problem.sample.is_constant:
        guess = np.array(family.start(problem.sample))
        flat = guess[None, : family.n_predictors, None] * problem.intercept
        path = Path(np.arange(0), flat, guess[None, family.n_predictors :], np.zeros((1, family.n_predictors, 0), bool))
    else:
        path = method.fit(problem, request)
    return (
        path if len(path) == len(request.like) else path.take(np.minimum(np.arange(len(request.like)), len(path) - 1))
    )


def fold_scores(data: Dataset, method: Method, request: Request, one_copy: bool) -> tuple[Floats, Floats, FoldFits]:
    """Folds x solutions of Scaled -LogLikelihood, how many folds each stands for, and the folds' fits."""
    assert request.like is not None
    whole, spec, n_folds, n_solutions = data.problem, data.spec, int(data.folds.max()) + 1, len(request.like)
    freq, n_predictors = whole.sample.freq, data.family.n_predictors
    one_copy = one_copy and not spec.fold_group
    forward = bool((data.folds == NO_FOLD).any())
    by_coefficients = n_folds * (1 + whole.n_terms) <= len(freq) and not data.learns_in_folds
    fits = FoldFits(
        np.empty((n_folds, n_solutions, len(data.family.parameters))),
        np.zeros((n_folds * by_coefficients, n_solutions, n_predictors, 1 + whole.n_terms)),
        np.full((n_predictors, n_solutions, len(freq) * (not by_coefficients)), np.nan),
    )
    quiet = replace(request, progress=silent)

    lambdas, full_theta = request.like.lambdas, request.like.theta
    plain = not (spec.adaptive or spec.heredity or data.learns_in_folds)
    downdates = one_copy and plain and whole.uses_moments and not by_coefficients

    def score(fold: int) -> Floats:
        if downdates and method.lasso_share and lambdas is not None:  # without groups, a fold's number is its row's
            predictions = predict_left_out(whole, fold, method.lasso_share(spec), lambdas)
            if predictions is not None:
                fits.predictions[0, :, fold], fits.theta[fold] = predictions, full_theta
                return (predictions - whole.target[fold]) ** 2
        members = data.folds == fold
        removed = 1.0 * members if one_copy else freq * (data.folds >= fold if forward else members)
        learned = data.learned_from(freq - removed)
        kept, held = learned.split(removed, None if one_copy else fold)
        if forward:
            held = held.with_freq(held.sample.freq * members[data.folds >= fold])
        refuse_degenerate(data, kept, *_fold_name(data, members))
        path = fit_part(method, kept, quiet)
        fits.theta[fold] = path.theta
        if by_coefficients:
            fits.coefficients[fold][..., np.concatenate([[0], path.terms + 1])] = path.coefficients
        else:
            fits.predictions[..., members] = path.predictors(held.columns(path.terms).matrix)
        if data.family.separable:
            return _own_scores(path, held)
        # Verweij and van Houwelingen: what the held-out rows add to the partial likelihood of the others.
        held_freq = removed * members
        added = _partial_loss(path, learned, freq - removed + held_freq) - _partial_loss(path, learned, freq - removed)
        return added / (held_freq @ whole.sample.weight)

    if whole.uses_moments:
        whole.moments  # noqa: B018  # once, before the threads would each compute it
    # Large folds take turns, each using every core, so that only one copy of the rows exists at a time.
    run = in_threads if whole.uses_moments or whole.matrix.size < PARALLEL_FOLD_CELLS else map
    scores: Floats = np.empty((n_folds, n_solutions))
    for fold, values in enumerate(run(score, range(n_folds))):
        scores[fold] = values
        request.progress((fold + 1) / n_folds, f"Validating: {fold + 1:,} of {n_folds:,} folds")
    repeats = freq[np.argsort(data.folds)] if one_copy else np.ones(n_folds)
    scores = _at_one_scale(
        whole, scores, repeats, data.folds, lambda run: fits.predictors(data, run), fits.theta.mean(axis=0)
    )
    return np.fmin(scores, HOPELESS), repeats, fits


def _fold_name(data: Dataset, members: Bools) -> tuple[str, str]:
    column = data.spec.validation_column if data.spec.validation == "column" else None
    column = column or data.spec.fold_time or data.spec.fold_group
    if column is None:
        return "of one fold", "validation"
    value = data.source.table[column].iloc[data.rows_of("Training")[np.argmax(members)]]
    return f"of the fold that holds out {value} of '{column}'", "validation_column"


def set_scores(path: Path, held: Problem) -> Floats:
    """The Scaled -LogLikelihood of one held-out set."""
    scores = _own_scores(path, held)[None]
    matrix = held.columns(path.terms).matrix
    folds = np.zeros(len(held.sample), int)
    scores = _at_one_scale(held, scores, np.ones(1), folds, lambda run: path.take(run).predictors(matrix), path.theta)
    return np.fmin(scores[0], HOPELESS)


def _own_scores(path: Path, held: Problem) -> Floats:
    """Mean squared errors under least squares; otherwise the mean loss at each solution's own parameters."""
    return (
        path.mean_squared_errors(held)
        if held.least_squares
        else path.neg_log_likelihoods(held) / held.sample.mass.sum()
    )


def _partial_loss(path: Path, problem: Problem, freq: Floats) -> Floats:
    """The loss of so many copies of each row. Weights stay as they are: this loss is not linear in them."""
    return path.neg_log_likelihoods(problem.with_freq(freq, rescale=False))


def _at_one_scale(
    problem: Problem, scores: Floats, repeats: Floats, folds: Ints, predictors: Callable[[slice], Floats], theta: Floats
) -> Floats:
    """Rescore every solution at the scale that suits the best one.

    A solution's own scale shrinks as it overfits, and scoring by that would punish it twice.
    """
    if not problem.layout.has_scale:
        return scores
    rows = np.flatnonzero(folds != NO_FOLD)
    sample = problem.sample.take(rows)
    membership = sparse.csr_array((sample.mass, (folds[rows], np.arange(len(rows)))))
    totals = membership.sum(axis=1)[:, None]
    if problem.least_squares:
        variance = max(np.average(scores, axis=0, weights=repeats).min(), (1e-16 * problem.response_scale) ** 2)
        constants = membership @ least_squares_constant(problem)[rows, None] / totals
        return constants + np.log(variance) / 2 + scores / (2 * variance)

    def rescored(eta: Floats, parameters: Floats) -> Floats:
        eta = eta[..., rows] if sample.offset is None else eta[..., rows] + sample.offset
        return (
            -(membership @ problem.family.log_likelihood(sample, eta, np.tile(parameters, (eta.shape[1], 1))).value.T)
            / totals
        )

    runs = block_slices(len(theta), max(8, 20 * BLOCK_CELLS // len(rows)))
    best, tried = int(np.argmin(np.nan_to_num(repeats @ scores, nan=np.inf))), set()
    while best not in tried:
        tried.add(best)
        eta, others = predictors(slice(best, best + 1)), np.maximum(theta[best, :-1], RAREST_ZERO)
        found = optimize.minimize_scalar(
            lambda scale, eta=eta, others=others: min(
                float(repeats @ rescored(eta, np.append(others, scale))[:, 0]), 1e300
            ),
            bounds=(theta[:, -1].min() - 5, theta[:, -1].max() + 10),
            options={"xatol": 1e-7},
        )
        scores = np.hstack([rescored(predictors(run), np.append(others, found.x)) for run in runs])
        best = int(np.argmin(np.nan_to_num(repeats @ scores, nan=np.inf)))
    return scores

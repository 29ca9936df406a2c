"""Steps under any other likelihood: score tests to enter, Wald tests to leave, and each fit begun from the last."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from genreg_core.arrays import Bools, Floats, Ints
from genreg_core.methods.likelihood import Unpenalized, fit_terms
from genreg_core.methods.local import LocalFit
from genreg_core.methods.path import Path
from genreg_core.methods.steps.model import UNDERFLOW, Step
from genreg_core.numerics.threads import block_slices, in_threads, lazy
from genreg_core.solvers.active_set import independent_in_order
from genreg_core.solvers.loss import Loss
from genreg_core.solvers.problem import Problem

CANDIDATE_BLOCK = 128
SHARED_MOMENTS = 1000
NO_INFORMATION = 1e-10
PERFECT_LOSS = 1e-8
RUNAWAY_VARIANCE = 1e4
MOST_REFITS = 20


def inverse_root(information: Floats) -> Floats:
    """F with F'F the inverse, leaving out the directions that hold no information."""
    size = np.sqrt(np.where(information.diagonal() > 0, information.diagonal(), np.inf))
    values, vectors = np.linalg.eigh(np.nan_to_num(information / size / size[:, None]))
    real = values > 1e-14
    return (vectors[:, real] / np.sqrt(values[real])).T / size


class Maximized:
    """One set of terms at its maximum likelihood."""

    def __init__(self, problem: Problem, fitted: Unpenalized) -> None:
        self.problem, self.path, self.separated = problem, fitted.path, fitted.separated
        self.terms = fitted.path.terms
        self.loss = float(fitted.path.neg_log_likelihoods(problem)[0])
        self.scaled = problem.scaling.columns(self.terms).to_scaled(fitted.path.coefficients[0])

    @classmethod
    def of(cls, problem: Problem, terms: Ints, near: "Maximized | None" = None) -> "Maximized | None":
        """None where the likelihood has no maximum. Dependent terms are left out."""
        terms = np.sort(terms)
        warm = [] if near is None or near.separated else [near._restricted(terms)]
        for start in (*warm, None):
            fitted = fit_terms(problem, terms, start)
            # A start far out on a flat likelihood can pass for separation, so that is believed only from a cold one.
            if fitted.converged and not (fitted.separated and start is not None):
                found = cls(problem, fitted)
                return found if np.isfinite(found.loss) else None
        return None

    def _restricted(self, terms: Ints) -> Path:
        """Dropping a centred term leaves the mean prediction where it was."""
        kept = np.isin(self.terms, terms)
        scaled = self.scaled[:, np.append(True, kept)]
        coefficients = self.problem.scaling.columns(self.terms[kept]).to_original(scaled)[None]
        return replace(self.path, terms=self.terms[kept], coefficients=coefficients, active=self.path.active[..., kept])

    @lazy
    def local(self) -> LocalFit:
        return LocalFit(self.problem, self.path)

    @lazy
    def factor(self) -> Floats:
        """Rows x predictors x terms, whose products are the scaled slopes' covariance."""
        local = self.local
        root = inverse_root(local.hessian[np.ix_(local.free, local.free)] * self.problem.sample.count)
        factor = np.zeros((len(root), len(local.free)))
        factor[:, local.free] = root
        return local.basis.to_scaled(local.loss.layout.coefficients(factor))[..., 1:]

    def wald(self, group: Ints) -> float:
        places = np.searchsorted(self.terms, group)
        factor = self.factor[..., places].reshape(len(self.factor), -1)
        return float(((inverse_root(factor.T @ factor) @ self.scaled[:, 1 + places].ravel()) ** 2).sum())

    def each_wald(self) -> Floats:
        if len(self.scaled) > 1:
            return np.array([self.wald(term) for term in self.terms[:, None]])
        return np.nan_to_num(self.scaled[0, 1:] ** 2 / (self.factor[:, 0] ** 2).sum(axis=0), posinf=0)

    @lazy
    def runaway(self) -> Ints:
        """The terms whose estimates separation sends to infinity, and their Wald statistics to 0."""
        if not self.separated:
            return self.terms[:0]
        variances = (self.factor**2).sum(axis=0).max(axis=0) / self.local.phi
        return self.terms[(variances > RUNAWAY_VARIANCE) | (variances == 0)]

    def scores(self, candidates: Ints) -> tuple[Floats, Floats, Floats]:
        """The candidates' scores (terms x predictors), their information given the model's, and its own diagonal."""
        problem, layout = self.problem, self.problem.layout.with_terms(len(self.terms) + len(candidates))
        terms = problem.terms.columns(np.concatenate([self.terms, candidates]))
        loss = Loss(terms, problem.family, problem.sample, base=self.local.eta)
        x = np.concatenate([np.zeros(layout.n_coefficients), self.path.theta[0]])
        mended, count = self._mended_curvature, problem.sample.count
        information = loss.hessian(x) if mended is None else terms.gram(mended)
        positions = np.arange(layout.n_coefficients).reshape(layout.n_predictors, -1)
        new = positions[:, 1 + len(self.terms) :].T.ravel()
        # Far from the null hypothesis, the observed information in a slope and a scale together need not be positive.
        thresholds = [layout.n_coefficients + i for i, p in enumerate(layout.parameters) if p.kind == "threshold"]
        old = np.array([*positions[:, 1 - problem.intercept : 1 + len(self.terms)].ravel(), *thresholds], int)
        root = inverse_root(information[np.ix_(old, old)])
        shared, own = root @ information[np.ix_(old, new)], information[np.ix_(new, new)]
        gradient = loss.gradients(x[None])[0]
        scores = gradient[new] - (root @ gradient[old]) @ shared
        return count * scores.reshape(len(candidates), -1), count * (own - shared.T @ shared), count * own.diagonal()

    @lazy
    def _mended_curvature(self) -> Floats | None:
        """Row weights for the information, if some rows curve the wrong way, as outliers do under heavy tails.

        Such a row counts by its squared score instead, and the total stays as observed.
        """
        loss = self.local.loss
        likelihood, share = loss.likelihood(self.local.x[None]), loss.sample.mass / loss.sample.mass.sum()
        observed = -loss.by_row(likelihood.second(0, 0))[0]
        if observed.min() >= -1e-9 * np.abs(observed).max():
            return None
        weights = share * np.where(observed < 0, loss.by_row(likelihood.first(0))[0] ** 2, observed)
        return weights * (share @ observed / weights.sum() if share @ observed > 0 else 1)


def _score_statistic(scores: Floats, information: Floats, own: Floats) -> tuple[float, Bools]:
    """The chi-square, and which of the terms add something."""
    size = np.sqrt(np.where(own > 0, own, np.inf))
    kept, lower = independent_in_order(np.ascontiguousarray(information / size / size[:, None]), NO_INFORMATION)
    statistic = (np.linalg.solve(lower, (scores.ravel() / size)[kept]) ** 2).sum()
    return float(statistic) if kept.size else np.nan, np.isin(np.arange(len(scores)), kept // scores.shape[1])


class LikelihoodModel:
    current: Maximized

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._latest: tuple[frozenset[int], Maximized | None] | None = None
        if problem.n_terms <= min(SHARED_MOMENTS, len(problem.sample)):
            problem.moments  # noqa: B018  # once, and not for each fit's test of rank
        problem.terms  # noqa: B018  # once, before the threads would each compute it

    @property
    def terms(self) -> Ints:
        return self.current.terms

    @property
    def loss(self) -> float:
        return self.current.loss

    @property
    def perfect(self) -> bool:
        return self.current.separated and abs(self.loss) < PERFECT_LOSS * self._problem.sample.count

    def step(self) -> Step:
        current = self.current
        return Step(current.terms, current.scaled, current.path.theta[0], current.loss, current.separated)

    def _fit(self, terms: Ints) -> Maximized | None:
        """The latest fit is remembered, since a model that was tried is often the next one taken."""
        if self._latest is None or self._latest[0] != frozenset(terms):
            self._latest = frozenset(terms), Maximized.of(self._problem, terms, getattr(self, "current", None))
        return self._latest[1]

    def move_to(self, terms: Ints) -> bool:
        found = self._fit(terms)
        if found is None or len(found.terms) < len(terms):
            return False
        self.current = found
        return True

    def entry_statistics(self, candidates: Ints) -> Floats:
        def of_block(block: slice) -> Floats:
            scores, information, own = self.current.scores(candidates[block])
            count, width = scores.shape
            if width == 1:
                left = information.diagonal()
                return scores[:, 0] ** 2 / np.where(left > NO_INFORMATION * own, left, np.nan)
            spans = [slice(term * width, (term + 1) * width) for term in range(count)]
            return np.array([_score_statistic(scores[[i]], information[s, s], own[s])[0] for i, s in enumerate(spans)])

        if not candidates.size:
            return np.zeros(0)
        blocks = block_slices(len(candidates), max(CANDIDATE_BLOCK, len(self.terms)))
        return np.concatenate(list(in_threads(of_block, blocks)))

    def joint_entry(self, groups: Sequence[Ints]) -> list[tuple[float, Ints]]:
        tests = in_threads(lambda group: _score_statistic(*self.current.scores(group)), groups)
        return [(statistic, group[adds]) for group, (statistic, adds) in zip(groups, tests, strict=True)]

    def removal_statistics(self, members: Ints) -> Floats:
        statistics = self.current.each_wald()[np.searchsorted(self.terms, members)]
        runaway = np.flatnonzero(np.isin(members, self.current.runaway))
        if len(runaway) <= MOST_REFITS:
            statistics[runaway] = [self._likelihood_ratio(members[[place]]) for place in runaway]
        return statistics

    def joint_removal(self, group: Ints) -> float:
        return self._likelihood_ratio(group) if np.isin(group, self.current.runaway).any() else self.current.wald(group)

    def _likelihood_ratio(self, group: Ints) -> float:
        smaller = self._fit(np.setdiff1d(self.terms, group))
        return np.inf if smaller is None else max(2 * (smaller.loss - self.loss), 0.0)

    def loss_without(self, term: int) -> float:
        return self.loss + self._likelihood_ratio(np.array([term])) / 2

    def log_p_values(self, statistics: Floats, widths: Ints, *, entering: bool) -> Floats:
        shape, half = widths * self._problem.family.n_predictors / 2, np.minimum(statistics / 2, 1e300)
        p_values = special.gammaincc(shape, half)
        far_tail = (shape - 1) * np.log(half) - half - special.gammaln(shape)
        return np.where(p_values < UNDERFLOW, far_tail, np.log(p_values))

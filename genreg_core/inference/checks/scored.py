"""Each set of rows, beside what a solution predicts for it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from genreg_core.arrays import Floats, Ints
from genreg_core.families.base import Family
from genreg_core.families.sample import Sample
from genreg_core.inference.checks.ranking import Ranking
from genreg_core.inference.solution import Solution
from genreg_core.numerics.threads import lazy
from genreg_core.preparation.dataset import NO_FOLD

HELD_OUT = "Held Out"
MOST_OWN_PARAMETERS = 100
"""With more folds than this, their scales and dispersions hardly differ, and all use the average."""
FEWEST_TO_ALIGN = 10
MOST_KEPT_RANKS = 10_000_000


@dataclass(frozen=True, eq=False)
class Scored:
    name: str
    family: Family
    sample: Sample
    rows: Ints
    """Positions in the table."""
    eta: Floats
    """Predictors x rows, offset included."""
    theta: Floats
    """Fits x parameters: one fit, or one for each fold."""
    fit_of_row: Ints | None = None

    def parts(self) -> Iterator[tuple[slice | Ints, Floats]]:
        """The rows that each fit predicted, with its parameters."""
        if self.fit_of_row is None:
            yield slice(None), self.theta[0]
        else:
            yield from ((np.flatnonzero(self.fit_of_row == fit), theta) for fit, theta in enumerate(self.theta))

    def by_fit(self, compute: Callable[[Sample, Floats, Floats], Floats]) -> Floats:
        """compute(sample, eta, theta) for each fit's rows, put back in order along the last axis."""
        if self.fit_of_row is None:
            return compute(self.sample, self.eta, self.theta[0])
        pieces = [(rows, compute(self.sample.take(rows), self.eta[:, rows], theta)) for rows, theta in self.parts()]
        whole = np.empty((*pieces[0][1].shape[:-1], len(self.sample)))
        for rows, values in pieces:
            whole[..., rows] = values
        return whole

    @lazy
    def predicted(self) -> Floats:
        return self.by_fit(lambda sample, eta, theta: self.family.predicted(eta[0], theta))

    @lazy
    def actual(self) -> Floats:
        """In the units of `predicted`. A censored row stands at its limit, or the middle of its interval."""
        return self.sample.typical if self.sample.trials is None else self.sample.y / self.sample.trials

    @lazy
    def probabilities(self) -> Floats:
        """Levels x rows."""
        if self.family.response == "events":
            return np.stack([1 - self.predicted, self.predicted])
        return self.by_fit(lambda sample, eta, theta: self.family.probabilities(eta, theta))

    @lazy
    def cases(self) -> Floats:
        """How many outcomes each row stands for."""
        return self.sample.mass if self.sample.trials is None else self.sample.mass * self.sample.trials

    def cases_of(self, level: int) -> Floats:
        sample = self.sample
        if sample.trials is None:
            return sample.mass * (sample.y == level)
        return sample.mass * (sample.y if level else sample.trials - sample.y)

    @lazy
    def _rankings(self) -> dict[int, Ranking]:
        return {}

    def ranking(self, level: int) -> Ranking:
        """One level against all the others."""
        if level in self._rankings:
            return self._rankings[level]
        ranking = Ranking.of(self.probabilities[level], self.cases_of(level), self.cases, self.sample.freq)
        if self.probabilities.size <= MOST_KEPT_RANKS:
            self._rankings[level] = ranking
        return ranking


_SCORED: WeakKeyDictionary[Solution, tuple[Scored, ...]] = WeakKeyDictionary()


def scored_sets(solution: Solution) -> tuple[Scored, ...]:
    """Training first; then, where they exist, the folds' held-out predictions, Validation and Test."""
    if solution not in _SCORED:
        data = solution.fitted.data
        training, *others = (
            Scored(name, data.family, part.sample, data.rows_of(name), solution.predictors(name), solution.theta[None])
            for name, part in data.problems.items()
        )
        _SCORED[solution] = (training, *_held_out(solution, training), *others)
    return _SCORED[solution]


def _held_out(solution: Solution, training: Scored) -> list[Scored]:
    data, fits = solution.fitted.data, solution.fitted.selection.fold_fits
    if fits is None:
        return []
    held = np.flatnonzero(data.folds != NO_FOLD)
    folds, sample = data.folds[held], training.sample.take(held)
    eta = fits.predictors(data, slice(solution.id, solution.id + 1))[:, 0, held]
    eta = eta if sample.offset is None else eta + sample.offset
    if not data.family.has_intercept:
        # Each fold's linear predictor has an arbitrary origin, so it is moved to that of the full fit.
        if np.bincount(folds).min() < FEWEST_TO_ALIGN:
            return []
        shifts = np.bincount(folds, sample.mass * (training.eta[0, held] - eta[0])) / np.bincount(folds, sample.mass)
        eta = eta + shifts[folds]
    theta = fits.theta[:, solution.id]
    if len(theta) > MOST_OWN_PARAMETERS or not theta.size:
        return [Scored(HELD_OUT, data.family, sample, training.rows[held], eta, theta.mean(axis=0, keepdims=True))]
    return [Scored(HELD_OUT, data.family, sample, training.rows[held], eta, theta, folds)]

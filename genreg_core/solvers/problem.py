"""A model to be fitted, as arrays: the terms, the rows' responses and the family."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from genreg_core.arrays import Bools, Floats, Ints
from genreg_core.families.base import Family
from genreg_core.families.sample import Sample
from genreg_core.numerics.matrix import Matrix
from genreg_core.numerics.threads import lazy
from genreg_core.solvers.moments import Moments
from genreg_core.solvers.terms import Layout, ScaledTerms, Scaling

LARGEST_GRAM = 6000
MOST_KEPT_FOLDS = 10


class Problem:
    """The matrix is built on first use: a least-squares fold often needs only its moments."""

    def __init__(
        self, build_matrix: Callable[[], Matrix], family: Family, sample: Sample, intercept: bool, forced: Bools
    ) -> None:
        self._build_matrix = build_matrix
        self.family = family
        self.sample = sample
        self.intercept = intercept and family.has_intercept
        self.forced = forced
        """For each term, whether it is never penalized or removed."""
        self.folds: Ints | None = None
        """Each row's fold, if the folds' moments will be wanted too."""
        self.n_terms = len(forced)
        self.layout = Layout(family.n_predictors, self.n_terms, family.parameters)
        self.least_squares = family.least_squares and sample.upper is None

    @lazy
    def matrix(self) -> Matrix:
        return self._build_matrix()

    @lazy
    def target(self) -> Floats:
        """What the terms predict under an identity link: the working response less the offset."""
        working = self.family.working_response(self.sample)
        return np.zeros(len(self.sample)) if working is None else self.sample.without_offset(working)

    @lazy
    def response_scale(self) -> float:
        """The s that frees the ridge part from the response's units."""
        return self.sample.deviation(self.target) or 1.0

    @property
    def uses_moments(self) -> bool:
        """Whether one Gram matrix of all the terms is cheaper than returning to the rows."""
        return self.least_squares and self.n_terms <= min(3 * len(self.sample), LARGEST_GRAM)

    @lazy
    def _fold_moments(self) -> list[Moments]:
        if self.folds is None or not self.uses_moments or self.folds.min() < 0 or self.folds.max() >= MOST_KEPT_FOLDS:
            return []
        return Moments.by_group(self.matrix, self.target, self.sample.mass, self.folds)

    @lazy
    def moments(self) -> Moments:
        if self._fold_moments:
            return self._fold_moments[-1]
        return Moments.of(self.matrix, self.target, self.sample.mass)

    @lazy
    def scaling(self) -> Scaling:
        if self.uses_moments or "moments" in vars(self):
            mean, variance = self.moments.mean[1:], np.maximum(self.moments.covariance.diagonal()[1:], 0)
        else:
            mean, variance = self.matrix.spread(self.sample.mass)
        # A likelihood without any intercept ignores shifts, so centring is free and helps the conditioning.
        return Scaling.of(
            mean, variance, centred=self.intercept or not self.family.has_intercept, intercept=self.intercept
        )

    @lazy
    def terms(self) -> ScaledTerms:
        return ScaledTerms.of(self.matrix, self.scaling)

    def columns(self, terms: Ints) -> "Problem":
        """The same rows with only these terms."""
        if len(terms) == self.n_terms and (np.diff(terms) > 0).all():
            return self
        part = Problem(lambda: self.matrix.columns(terms), self.family, self.sample, self.intercept, self.forced[terms])
        if "scaling" in vars(self):
            part.scaling = self.scaling.columns(terms)
        if "moments" in vars(self):
            part.moments = self.moments.columns(terms)
        return part

    def with_sample(self, sample: Sample) -> "Problem":
        """The same terms with other responses, weights or offsets for the same rows."""
        return Problem(lambda: self.matrix, self.family, sample, self.intercept, self.forced)

    def with_matrix(self, build_matrix: Callable[[], Matrix]) -> "Problem":
        return Problem(build_matrix, self.family, self.sample, self.intercept, self.forced)

    def with_freq(self, freq: Floats, rescale: bool = True) -> "Problem":
        """The rows that have a positive frequency here, with their weights averaging 1 again."""
        rows = np.flatnonzero(freq)
        sample = replace(self.sample, freq=freq).take(rows)
        if rescale:
            sample = replace(sample, weight=sample.weight * (sample.count / sample.mass.sum()))
        return Problem(lambda: self.matrix.rows(rows), self.family, sample, self.intercept, self.forced)

    def split(self, removed_freq: Floats, fold: int | None = None) -> tuple["Problem", "Problem"]:
        """What is left after removing so many copies of each row, which may be a whole fold, and what was removed."""
        kept, removed = self.with_freq(self.sample.freq - removed_freq), self.with_freq(removed_freq)
        if fold is not None and self._fold_moments:
            removed.moments = self._fold_moments[fold]
        if self.uses_moments and kept.uses_moments and len(removed.sample) < len(kept.sample):
            share = float(removed_freq @ self.sample.weight / self.sample.mass.sum())
            if (moments := self.moments.without(removed.moments, share)) is not None:
                kept.moments = moments
        return kept, removed

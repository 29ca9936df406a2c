"""Random complementary halves of the training rows, and the running of work on many of them."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from genreg_core.arrays import Floats, Ints
from genreg_core.errors import InputError
from genreg_core.numerics.threads import in_threads
from genreg_core.preparation.dataset import Dataset
from genreg_core.progress import Progress
from genreg_core.solvers.problem import Problem
from genreg_core.validation.held_out import PARALLEL_FOLD_CELLS
from genreg_core.validation.splits import strata_of, units_of

PAIRS = 50
FEWEST_UNITS = 8
MOST_FAILED = 0.2
"""The share of halves that may have no fit before a study is refused."""
MOST_DEALT_COPIES = 10**9 - 1
"""The limit of numpy's hypergeometric draws."""
Result = TypeVar("Result")


class Halves:
    """Each pair has its own seed, so the order in which threads take them changes nothing."""

    def __init__(self, data: Dataset) -> None:
        self.data, self.problem, spec = data, data.problem, data.spec
        sample = self.problem.sample
        has_zeros = data.family.measure in ("discrete", "mixed")
        self._strata = strata_of(sample, categorical=bool(data.levels), has_zeros=has_zeros)
        column = spec.fold_group or spec.fold_time
        self.groups: Ints | None = units_of(data.source, spec, data.rows_of("Training")) if column else None
        """For each row, the group that it stays with."""
        count = int(sample.count if self.groups is None else self.groups.max() + 1)
        if count < FEWEST_UNITS:
            have = f"'{column}' has {count} different values" if column else f"there are {count} training rows"
            raise InputError(f"Splitting in halves needs at least {FEWEST_UNITS}, and {have}. Add more rows.")
        if count > MOST_DEALT_COPIES:
            raise InputError(f"'{spec.freq}' adds up to more than {MOST_DEALT_COPIES:,} rows, too many to split.")

    def first_freq(self, pair: int) -> Floats:
        """How many copies of each row the pair's first half has. The second has the rest."""
        generator, freq = np.random.default_rng([self.data.spec.seed, pair]), self.problem.sample.freq
        if self.groups is None:
            return _deal_copies(freq, self._strata, generator)
        return freq * _deal_groups(self.groups, freq, self._strata, generator)

    def problems(self, first_freq: Floats) -> tuple[Problem, Problem]:
        """Both keep the full fit's terms, whose knots and centres owe nothing to the response."""
        whole = self.problem
        first, second = whole.with_freq(first_freq), whole.with_freq(whole.sample.freq - first_freq)
        if whole.uses_moments and first.uses_moments and second.uses_moments:
            share = float(first_freq @ whole.sample.weight / whole.sample.mass.sum())
            if (moments := whole.moments.without(first.moments, share)) is not None:
                second.moments = moments
        return first, second

    def each(self, work: Callable[[int], Result], progress: Progress, stage: str) -> Iterator[Result]:
        """work(pair) for every pair. Large ones take turns, so that only one copy of the rows exists at a time."""
        progress(0.0, stage)
        if self.problem.uses_moments:
            self.problem.moments  # noqa: B018  # once, before the threads would each compute it
        run = in_threads if self.problem.matrix.size < PARALLEL_FOLD_CELLS else map
        for done, result in enumerate(run(work, range(PAIRS)), start=1):
            progress(done / PAIRS, f"{stage}: {done} of {PAIRS} splits")
            yield result

    def refuse_if_many_failed(self, share: float) -> None:
        if share > MOST_FAILED:
            raise InputError(
                f"Half of the rows are too few to fit '{self.data.spec.response}': {share:.0%} of the halves had no "
                "fit. Merge the response's rare levels, force fewer effects, or add rows."
            )


def _deal_copies(freq: Floats, strata: Floats, generator: np.random.Generator) -> Floats:
    """Half of each stratum's copies, as if the table were expanded. The odd ones go to each side in turn."""
    taken, extra = np.zeros(len(freq)), int(generator.integers(2))
    for stratum in np.unique(strata):
        rows = np.flatnonzero(strata == stratum)
        copies = freq[rows].astype(np.int64)
        half, odd = divmod(int(copies.sum()), 2)
        taken[rows] = generator.multivariate_hypergeometric(copies, half + odd * extra)
        extra ^= odd
    return taken


def _deal_groups(groups: Ints, freq: Floats, strata: Floats, generator: np.random.Generator) -> Floats:
    """1 for the rows of half of the groups: one from each two that are alike in the rarest stratum that they hold."""
    codes = np.unique(strata, return_inverse=True)[1]
    commonness = np.argsort(np.argsort(np.bincount(codes, freq), kind="stable"))
    rarest = np.full(int(groups.max()) + 1, len(commonness))
    np.minimum.at(rarest, groups, commonness[codes])
    order = np.lexsort((generator.random(len(rarest)), rarest))
    first = np.empty(len(order))
    first[order] = (np.arange(len(order)) + generator.integers(2)) % 2
    return first[groups]

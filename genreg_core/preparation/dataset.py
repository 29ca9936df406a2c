"""Everything about a fit that is decided before any model is fitted."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from genreg_core.arrays import Bools, Floats, Ints
from genreg_core.data.source import Source
from genreg_core.design.design import Design
from genreg_core.design.learning import learns_in_folds, relearned
from genreg_core.families import FAMILIES
from genreg_core.families.base import Family
from genreg_core.families.sample import Sample
from genreg_core.numerics.matrix import Matrix
from genreg_core.numerics.threads import lazy
from genreg_core.preparation.response import family_of, read_sample
from genreg_core.solvers.problem import Problem
from genreg_core.spec import Spec

SET_NAMES = ("Training", "Validation", "Test")
TRAINING, VALIDATION, TEST = range(3)
NO_FOLD = -1


@dataclass(frozen=True, eq=False)
class Dataset:
    spec: Spec
    source: Source
    design: Design
    levels: tuple[str, ...]
    """The response's levels, the event last; empty for a response of numbers."""
    rows: Ints
    """The positions in the table of the rows used."""
    sets: Ints
    """For each used row, an index into SET_NAMES."""
    folds: Ints
    """For each training row, the fold that holds it out, or NO_FOLD."""
    freq: Floats | None = None
    """Where a random split parted a row's copies, the row is listed for each part, and this is each part's count."""
    read: Sample | None = None
    """The used rows' responses, if they have been read already."""

    @lazy
    def table(self) -> pd.DataFrame:
        """The columns that the model uses, with all their rows."""
        used = {*self.spec.roles.values(), *self.design.columns}
        table = self.source.select([name for name in self.source.names if name in used]).reset_index(drop=True)
        table.attrs = {}
        return table

    @lazy
    def family(self) -> Family:
        return family_of(self.spec, self.levels)

    @lazy
    def _as_read(self) -> Sample:
        sample = self.read or read_sample(self.source, self.spec, FAMILIES[self.spec.distribution or ""], self.rows)[1]
        return sample if self.freq is None else replace(sample, freq=self.freq)

    @lazy
    def weight_unit(self) -> float:
        """The mean weight of a training row, in the Weight column's own units."""
        return float(np.average(self._as_read.weight, weights=self._as_read.freq * (self.sets == TRAINING)))

    @lazy
    def sample(self) -> Sample:
        return replace(self._as_read, weight=self._as_read.weight / self.weight_unit)

    @lazy
    def forced(self) -> Bools:
        forced, wanted = np.zeros(self.design.n_terms, bool), set(self.spec.force)
        if wanted:
            forced[self.design.terms_of(i for i, effect in enumerate(self.design.effects) if effect in wanted)] = True
        return forced

    def rows_of(self, set_name: str) -> Ints:
        return self.rows[self.sets == SET_NAMES.index(set_name)]

    def _matrix_builder(self, design: Design, set_name: str) -> Callable[[], Matrix]:
        source, rows = self.source, self.rows_of(set_name)  # no reference back, so that memory is freed at once
        return lambda: design.matrix(source, rows)

    @lazy
    def problems(self) -> dict[str, Problem]:
        """One for each set that has rows."""
        problems = {}
        for code, name in enumerate(SET_NAMES):
            members = np.flatnonzero(self.sets == code)
            if members.size:
                sample = self.sample if members.size == len(self.rows) else self.sample.take(members)
                builder = self._matrix_builder(self.design, name)
                problems[name] = Problem(builder, self.family, sample, self.spec.intercept, self.forced)
        problems["Training"].folds = self.folds
        return problems

    @property
    def problem(self) -> Problem:
        return self.problems["Training"]

    @lazy
    def learns_in_folds(self) -> bool:
        return learns_in_folds(self.design)

    def learned_from(self, freq: Floats) -> Problem:
        """All the training rows, with the design's fills and knots learned from so many copies of each."""
        if not self.learns_in_folds:
            return self.problem
        mass = freq * self.problem.sample.weight
        design = relearned(self.design, self.source, self.rows_of("Training")[mass > 0], mass[mass > 0])
        return self.problem.with_matrix(self._matrix_builder(design, "Training"))

"""What a step method needs of the model that it changes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from genreg_core.arrays import Floats, Ints
from genreg_core.methods.path import Path
from genreg_core.solvers.problem import Problem

TIE = 1e-9
UNDERFLOW = 1e-290


@dataclass(frozen=True)
class Step:
    terms: Ints
    coefficients: Floats
    """Predictors x (1 + terms), on the scaled terms."""
    theta: Floats
    loss: float
    separated: bool = False


class StepModel(Protocol):
    """A statistic is the change in mean squared error under least squares, and otherwise a chi-square."""

    @property
    def terms(self) -> Ints: ...

    @property
    def loss(self) -> float:
        """Lower is better; it compares only the models of one problem."""

    @property
    def perfect(self) -> bool:
        """Nothing is left to explain."""

    def step(self) -> Step: ...

    def move_to(self, terms: Ints) -> bool:
        """Fit these terms instead. False, with nothing changed, if they have no best fit."""

    def entry_statistics(self, candidates: Ints) -> Floats:
        """For each term alone; NaN for one that depends on the model's."""

    def removal_statistics(self, members: Ints) -> Floats: ...

    def joint_entry(self, groups: Sequence[Ints]) -> list[tuple[float, Ints]]:
        """For each group, its statistic and those of its terms that add something."""

    def joint_removal(self, group: Ints) -> float: ...

    def loss_without(self, term: int) -> float: ...

    def log_p_values(self, statistics: Floats, widths: Ints, *, entering: bool) -> Floats:
        """Logarithms, since the p-values of strong effects would all be 0."""


def first_largest(values: Floats) -> int | None:
    """The earliest of those that tie for the largest, so that rounding never chooses between equivalent terms."""
    if np.isnan(values).all():
        return None
    top = np.nanmax(values)
    return int(np.argmax(values >= (top - TIE * abs(top) if np.isfinite(top) else top)))


def last_smallest(values: Floats) -> int | None:
    place = first_largest(-values[::-1])
    return None if place is None else len(values) - 1 - place


def path_of(problem: Problem, steps: Sequence[Step]) -> Path:
    terms = np.unique(np.concatenate([step.terms for step in steps]))
    scaled = np.zeros((len(steps), problem.family.n_predictors, 1 + len(terms)))
    active = np.zeros(scaled[..., 1:].shape, bool)
    for row, step in enumerate(steps):
        places = np.searchsorted(terms, step.terms)
        scaled[row, :, 0] = step.coefficients[:, 0]
        scaled[row][:, 1 + places] = step.coefficients[:, 1:]
        active[row][:, places] = True
    coefficients = problem.scaling.columns(terms).to_original(scaled)
    details = {"each_separated": np.array([step.separated for step in steps])}
    path = Path(terms, coefficients, np.array([step.theta for step in steps]), active, details=details)
    return path.with_scale(problem)

"""Follows a penalty's path from the null model.

With many terms, a run of lambdas is solved on a working set, and one matrix product then checks every term left out.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from genreg_core.arrays import Bools, Floats, Ints
from genreg_core.errors import InputError
from genreg_core.progress import Progress, portion
from genreg_core.solvers.objectives import Objective
from genreg_core.solvers.penalty import Penalty
from genreg_core.solvers.terms import Layout

RUN_LENGTH = 12
FEWEST_CANDIDATES = 100
CANDIDATES_PER_ACTIVE = 0.8
ROUGH_ERROR = 2e-5
SAFETY = 0.8


@dataclass(frozen=True)
class Trace:
    """Solutions on the scaled terms, over only the terms that some solution uses."""

    terms: Ints
    coefficients: Floats
    """Solutions x predictors x (1 + terms)."""
    theta: Floats

    @classmethod
    def joined(cls, runs: Sequence[tuple[Ints, Floats]], whole: Layout) -> "Trace":
        """From runs of solutions, each on its own terms."""
        parts = [(terms, whole.with_terms(len(terms)), x) for terms, x in runs]
        used = [layout.slopes(x).any(axis=(0, 1)) for _, layout, x in parts]
        union = np.unique(np.concatenate([terms[mask] for (terms, _, _), mask in zip(parts, used, strict=True)]))
        coefficients, first = np.zeros((sum(len(x) for _, x in runs), whole.n_predictors, 1 + len(union))), 0
        for (terms, layout, x), mask in zip(parts, used, strict=True):
            places = np.concatenate([[0], 1 + np.searchsorted(union, terms[mask])])
            coefficients[first : first + len(x), :, places] = layout.coefficients(x)[
                ..., np.concatenate([[True], mask])
            ]
            first += len(x)
        return cls(union, coefficients, np.concatenate([layout.theta(x) for _, layout, x in parts]))


class Tracer:
    def __init__(self, objective: Objective, forced: Bools) -> None:
        self.objective, self.layout, self._forced = objective, objective.layout, forced
        terms = np.flatnonzero(forced)
        base = objective.restricted(terms)
        fitted = base.unpenalized()
        if fitted is None and terms.size:
            raise InputError("The forced effects alone have no best fit, so there is no path. Force fewer.", "force")
        if fitted is None:
            raise InputError(
                "The response has so many equal values, in the training rows or in one fold, that its spread cannot "
                "be estimated under this distribution. Choose another distribution or validation method.",
                "distribution",
            )
        self.null = np.zeros(self.layout.size)
        self.null[self.layout.positions(terms)] = fitted
        if objective.narrow:
            self.null_gradient = self.layout.slopes(objective.gradients(self.null[None]))[0]
        else:
            self.null_gradient = objective.terms.collect(base.residuals(fitted[None]))[0, :, 1:]
        rounding = 1e-6 * np.abs(self.layout.slopes(self.null)).max(initial=0)
        self._gradient_size = max(np.abs(self.null_gradient).max(), rounding, 1e-300)
        # A response far from zero leaves its intercept, and so every gradient, with a rounding error.
        intercept = np.abs(self.layout.coefficients(self.null)[:, 0]).max()
        self.tolerance = max(SAFETY * objective.precision * self._gradient_size, 2e-15 * intercept)

    def largest_lambda(self, penalty: Penalty) -> float:
        """The least lambda at which every penalized slope is zero."""
        return float(penalty.entry_levels(self.null_gradient).max())

    def trace(self, penalty: Penalty, lambdas: Floats, progress: Progress) -> Trace:
        """The solutions at these decreasing lambdas; fewer if one cannot be found."""
        largest = self.largest_lambda(penalty)
        n_null = int((lambdas >= largest).sum())
        forced = np.flatnonzero(self._forced)
        runs: list[tuple[Ints, Floats]] = [(forced, np.tile(self.null[self.layout.positions(forced)], (n_null, 1)))]
        remaining = np.concatenate([[largest], lambdas[n_null:]])
        if len(remaining) > 1 and self.objective.narrow:
            solutions = self.objective.solve(penalty, remaining, self.null, self.tolerance, progress)
            runs.append((np.arange(self.layout.n_terms), solutions))
        elif len(remaining) > 1:
            runs += self._screened_runs(penalty, remaining, progress)
        return Trace.joined(runs, self.layout)

    def _screened_runs(self, penalty: Penalty, lambdas: Floats, progress: Progress) -> list[tuple[Ints, Floats]]:
        runs, done, x = [], 0, self.null
        # How strongly each term wants to enter, as a share of the current lambda.
        urge, kept = penalty.entry_levels(self.null_gradient) / lambdas[0], self._forced
        rough = self.objective.terms.rough()
        while done < len(lambdas) - 1:
            run = lambdas[done : done + 1 + RUN_LENGTH]
            terms = _working_set(urge, kept, run[-1] / run[0])
            part, positions = self.objective.restricted(terms), self.layout.positions(terms)
            watch = portion(progress, done / len(lambdas), (done + len(run)) / len(lambdas))
            solutions = part.solve(penalty.restricted(terms, part.layout), run, x[positions], self.tolerance, watch)
            if not len(solutions):
                break
            solved_at, residuals = run[1 : 1 + len(solutions)], part.residuals(solutions)
            levels = penalty.entry_levels(rough.slope_products(residuals))
            n_sound = self._count_sound(penalty, levels, terms, residuals, solved_at, lambdas[0])
            if n_sound:
                runs.append((terms, solutions[:n_sound]))
                x = np.zeros(self.layout.size)
                x[positions] = solutions[n_sound - 1]
                done += n_sound
            if n_sound == len(solutions) < len(run) - 1:
                break
            kept = self._forced | self.layout.slopes(x).any(axis=0)
            if not n_sound:
                kept[terms] = True  # the set only grows until a solution stands
            # What the rejected solutions still wanted says more about the next ones than the last sound one does.
            last = min(n_sound, len(solutions) - 1)
            urge = (levels[last:] / np.maximum(solved_at[last:, None], 1e-12 * lambdas[0])).max(axis=0)
        return runs

    def _count_sound(
        self, penalty: Penalty, levels: Floats, inside: Ints, residuals: Floats, lambdas: Floats, largest: float
    ) -> int:
        """How many leading solutions no term outside the working set would enter.

        The levels come from single precision. Terms that are close to entering are measured again in double.
        """
        margin = ROUGH_ERROR * np.sqrt((residuals**2).sum(axis=2).max() * residuals.shape[2])
        reach = penalty.entry_levels(np.full(self.null_gradient.shape, margin))
        close = (levels > lambdas[:, None].astype(levels.dtype) - reach.astype(levels.dtype)).any(axis=0)
        terms = np.setdiff1d(np.flatnonzero(close), inside, assume_unique=True)
        if not terms.size:
            return len(lambdas)
        gradients = self.objective.terms.columns(terms).collect(residuals)[..., 1:]
        exact = penalty.restricted(terms, self.layout.with_terms(len(terms))).entry_levels(gradients)
        slack = self.tolerance * largest / self._gradient_size / 2
        return int(np.logical_and.accumulate(exact.max(axis=1) <= lambdas + slack).sum())


def _working_set(urge: Floats, kept: Bools, fall: float) -> Ints:
    """The kept terms, and the likeliest entrants while lambda falls to this share. Terms of a group share an urge."""
    room = max(FEWEST_CANDIDATES, int(CANDIDATES_PER_ACTIVE * kept.sum()))
    waiting = np.where(kept, 0, urge)
    cut = np.partition(waiting, -room)[-room] if room < len(waiting) else 0
    return np.flatnonzero(kept | (waiting >= max(cut, 2 * fall - 1, 1e-300)))

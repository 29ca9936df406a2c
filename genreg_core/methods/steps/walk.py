"""A model on its way through the steps, with the rules that every step method keeps."""

from dataclasses import replace

import numpy as np

from genreg_core import limits
from genreg_core.arrays import Bools, Ints
from genreg_core.errors import InputError, counted
from genreg_core.methods.heredity import Heredity
from genreg_core.methods.likelihood import dependence_notes, has_room
from genreg_core.methods.method import Request
from genreg_core.methods.path import Path
from genreg_core.methods.steps.likelihood_model import LikelihoodModel
from genreg_core.methods.steps.model import Step, StepModel, first_largest, last_smallest, path_of
from genreg_core.methods.steps.squares_model import SquaresModel
from genreg_core.solvers.basis import rank_of
from genreg_core.solvers.problem import Problem

DEFAULT_LARGEST = {True: 1000, False: 200}
"""By whether it is least squares: where a growing path stops unless max_terms says otherwise."""
MOST_FAILED_ENTRIES = 2
WORTH_A_RANK_TEST = 2000


class Walk:
    def __init__(self, problem: Problem, request: Request, eligible: Bools | None = None) -> None:
        """Only eligible terms may enter; by default, all."""
        self.problem, self.request = problem, request
        varying = problem.scaling.varying
        self.heredity = Heredity(request.design, varying, enforced=request.spec.heredity)
        self.fixed = (problem.forced | self.heredity.needed(problem.forced)) & varying
        self.movable = varying & ~self.fixed & (True if eligible is None else eligible)
        self.model: StepModel = SquaresModel(problem) if problem.least_squares else LikelihoodModel(problem)
        self.steps: list[Step] = []
        self.notes: list[str] = []
        self.room = int(min(problem.sample.count - problem.layout.has_scale, len(problem.sample)))
        self.room = min(self.room - (problem.intercept or not problem.family.has_intercept), limits.UNPENALIZED_TERMS)
        """The most terms that the rows can determine."""
        self.most_steps = min(request.limit or np.inf, np.inf if request.like is None else len(request.like))

    @property
    def inside(self) -> Bools:
        inside = np.zeros(self.problem.n_terms, bool)
        inside[self.model.terms] = True
        return inside

    @property
    def finished(self) -> bool:
        return len(self.steps) >= self.most_steps

    @property
    def largest(self) -> int:
        """The size at which a growing path stops."""
        wanted = self.request.spec.max_terms or DEFAULT_LARGEST[self.problem.least_squares] + self.fixed.sum()
        return int(min(wanted, self.room, (self.fixed | self.movable).sum()))

    def take(self, terms: Ints) -> bool:
        """Make these terms the next step, if they can be fitted."""
        if moved := self.model.move_to(terms):
            self.steps.append(self.model.step())
        return moved

    def _independent(self, terms: Ints) -> tuple[Ints, list[str]]:
        """Those that earlier ones do not reproduce, and notes on the others."""
        if not terms.size:
            return terms, []
        rank, labels = rank_of(self.problem.columns(terms)), self.request.design.term_labels
        return terms[rank.kept], dependence_notes(rank, tuple(labels[term] for term in terms))

    def start_small(self) -> None:
        """Step 0 holds only the forced terms."""
        terms, self.notes = self._independent(np.flatnonzero(self.fixed))
        if terms.size > max(self.room, 0) or not self.take(terms):
            raise InputError(
                "The model that selection starts from has no best fit. "
                + ("Force fewer effects." if terms.size else "Choose another distribution."),
                "force" if terms.size else "distribution",
            )

    def start_full(self) -> None:
        """Step 0 holds every term. A fold too small for that starts from as many as forward selection can fit."""
        terms = np.concatenate([np.flatnonzero(self.fixed), np.flatnonzero(self.movable)])
        count = len(terms)
        if count <= WORTH_A_RANK_TEST or has_room(self.problem, count):
            terms, self.notes = self._independent(terms)
            terms = self._hereditary(terms)
            saturated = len(terms) + self.problem.intercept >= self.problem.sample.count
            if len(terms) <= self.room and not saturated and self.take(terms):
                return
        if self.request.like is None:
            raise InputError(
                f"Backward elimination starts from the model with all {counted(count, 'term')}, which has no best fit "
                f"on {self.problem.sample.count:,.0f} rows. Choose Forward Selection, the Lasso or fewer effects.",
                "method",
            )
        self.start_small()
        while len(self.model.terms) < self.room and self.enter():
            pass
        del self.steps[:-1]

    def _hereditary(self, terms: Ints) -> Ints:
        """Without the products of effects that lost a term to dependence."""
        inside = np.isin(np.arange(self.problem.n_terms), terms)
        return terms[(self.heredity.allowed(inside) | self.fixed)[terms]]

    def entrants(self) -> Bools:
        inside = self.inside
        return self.movable & ~inside & self.heredity.allowed(inside)

    def leavers(self) -> Bools:
        inside = self.inside
        return self.movable & inside & ~self.heredity.needed(inside)

    def enter(self) -> bool:
        """Add the strongest term that can be fitted, as a step."""
        if self.model.perfect:
            return False
        candidates = np.flatnonzero(self.entrants())
        statistics = self.model.entry_statistics(candidates)
        for _ in range(MOST_FAILED_ENTRIES):
            if (best := first_largest(statistics)) is None:
                break
            if self.take(np.append(self.model.terms, candidates[best])):
                return True
            statistics[best] = np.nan
        return False

    def weakest(self) -> int | None:
        members = np.flatnonzero(self.leavers())
        place = last_smallest(self.model.removal_statistics(members)) if members.size else None
        return None if place is None else int(members[place])

    def drop(self, term: int) -> bool:
        return self.take(self.model.terms[self.model.terms != term])

    def _explain_end(self) -> None:
        """Note why a growing path stopped short of the full model."""
        waiting, size = np.flatnonzero(self.movable & ~self.inside), len(self.model.terms)
        if self.finished or not waiting.size or size >= (self.request.spec.max_terms or np.inf):
            return
        if self.model.perfect:
            reason = "that model fits every row perfectly"
        elif size >= self.room:
            reason = "the rows can determine no more terms"
        elif size >= self.largest:
            reason = f"it stops at {size:,} terms unless a larger max_terms is set"
        elif not self.entrants().any():
            reason = "heredity bars the other terms"
        elif notes := self._reproduced(np.flatnonzero(self.entrants())):
            self.notes += [f"At the last step, {notes[0]}", *notes[1:]]
            return
        else:
            reason = "no model with a further term can be fitted"
        self.notes.append(f"The path ends at Step {len(self.steps) - 1}: {reason}.")

    def _reproduced(self, waiting: Ints) -> list[str]:
        """Notes on these terms, if the model reproduces every one of them."""
        if len(waiting) > WORTH_A_RANK_TEST:
            return []
        independent, notes = self._independent(np.concatenate([self.model.terms, waiting]))
        return notes if len(independent) <= len(self.model.terms) else []

    def warn_of_wide_search(self) -> None:
        if self.movable.sum() > self.problem.sample.count and self.request.spec.validation in ("aicc", "aic", "bic"):
            self.notes.append(
                "With more terms than rows, some always fit by chance, and a criterion keeps too many of them. "
                "KFold validation allows for the search."
            )

    def explained_path(self) -> Path:
        """For a path that grows. Nobody reads a fold's notes."""
        if self.request.like is None:
            self._explain_end()
            self.warn_of_wide_search()
        return self.path()

    def path(self) -> Path:
        return replace(path_of(self.problem, self.steps), notes=tuple(self.notes))

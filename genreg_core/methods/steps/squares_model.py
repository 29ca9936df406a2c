"""Steps under least squares, where every statistic is exact and the rows are read once."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from genreg_core.arrays import Floats, Ints
from genreg_core.errors import InputError
from genreg_core.methods.steps.model import UNDERFLOW, Step
from genreg_core.solvers.problem import Problem
from genreg_core.solvers.rotating import Triangle, gram_root

MOST_CELLS = 150_000_000


class SquaresModel:
    def __init__(self, problem: Problem) -> None:
        if min(len(problem.sample), problem.n_terms) * problem.n_terms > MOST_CELLS:
            raise InputError(
                f"{problem.n_terms:,} terms on {len(problem.sample):,} rows are too many to select by steps. "
                "Choose the Lasso, or fewer effects.",
                "method",
            )
        self.triangle = Triangle(gram_root(problem))
        self._intercept = problem.sample.mean(problem.target) * problem.intercept
        self._null_df = problem.sample.count - problem.intercept
        self._inside = np.zeros(problem.n_terms, bool)

    @property
    def terms(self) -> Ints:
        return self.triangle.terms

    @property
    def loss(self) -> float:
        return float(self.triangle.squares[-1])

    @property
    def perfect(self) -> bool:
        return bool(self.loss <= self.triangle.negligible[-1])

    def step(self) -> Step:
        return Step(self.terms, np.append(self._intercept, self.triangle.slopes())[None], np.zeros(0), self.loss)

    def move_to(self, terms: Ints) -> bool:
        triangle, wanted = self.triangle, np.zeros_like(self._inside)
        wanted[terms] = True
        for term in self.terms[~wanted[self.terms]][::-1]:
            triangle.remove(term)
        for term in terms[~self._inside[terms]]:
            wanted[term] = triangle.squares[term] > triangle.negligible[term]
            if wanted[term]:
                triangle.add(term)
        self._inside = wanted
        return True

    def entry_statistics(self, candidates: Ints) -> Floats:
        squares = self.triangle.squares[candidates]
        independent = squares > self.triangle.negligible[candidates]
        return self.triangle.products[candidates] ** 2 / np.where(independent, squares, np.nan)

    def _places(self, members: Ints) -> Ints:
        order = np.argsort(self.terms)
        return order[np.searchsorted(self.terms, members, sorter=order)]

    def removal_statistics(self, members: Ints) -> Floats:
        inverse = self.triangle.inverse()
        return (self.triangle.slopes() ** 2 / np.einsum("ij,ij->i", inverse, inverse))[self._places(members)]

    def joint_entry(self, groups: Sequence[Ints]) -> list[tuple[float, Ints]]:
        found = []
        for group in groups:
            trial = Triangle(self.triangle.residuals(np.append(group, -1)))
            for place, term in enumerate(group):
                if trial.squares[place] > self.triangle.negligible[term]:
                    trial.add(place)
            found.append((float((trial.columns[-1, : len(trial.terms)] ** 2).sum()), group[trial.terms]))
        return found

    def joint_removal(self, group: Ints) -> float:
        directions = np.linalg.qr(self.triangle.inverse()[self._places(group)].T)[0]
        return float(((self.triangle.columns[-1, : len(self.terms)] @ directions) ** 2).sum())

    def loss_without(self, term: int) -> float:
        return self.loss + self.joint_removal(np.array([term]))

    def log_p_values(self, statistics: Floats, widths: Ints, *, entering: bool) -> Floats:
        """The partial F test, as the beta distribution of the share of the error that the terms leave."""
        floor = self.triangle.negligible[-1]
        larger_loss = np.maximum(self.loss - statistics * entering, floor)
        left = larger_loss / (larger_loss + np.where(statistics <= floor, 0, statistics))
        a, b = (self._null_df - len(self.terms) - widths * entering) / 2, widths / 2
        p_values = special.betainc(a, b, left)
        far_tail = a * np.log(left) + (b - 1) * np.log1p(-left) - np.log(a) - special.betaln(a, b)
        return np.where(p_values < UNDERFLOW, far_tail, np.log(p_values))

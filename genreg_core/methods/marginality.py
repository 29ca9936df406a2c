"""Heredity along a lasso or elastic net path, after Hao, Feng and Zhang's RAMP.

At each lambda a product may enter only if the effects that it contains were in the last solution, and while it is in,
the lasso part of the penalty is lifted from them, so that they stay.
"""

from dataclasses import replace

import numpy as np

from genreg_core.arrays import Bools, Floats, Ints
from genreg_core.design.design import Design
from genreg_core.errors import InputError
from genreg_core.methods.heredity import Heredity
from genreg_core.progress import Progress, silent
from genreg_core.solvers.objectives import objective_of
from genreg_core.solvers.penalty import ElasticNet, Penalty
from genreg_core.solvers.problem import Problem
from genreg_core.solvers.tracing import Trace, Tracer

MOST_ENTRANTS = 100


class HereditaryTracer(Tracer):
    def __init__(self, problem: Problem, design: Design) -> None:
        if problem.family.measure is None:
            raise InputError(f"{problem.family.label} does not take Effect Heredity. Turn it off.", "heredity")
        self._heredity = Heredity(design, problem.scaling.varying, enforced=True)
        self._fixed = problem.forced | self._heredity.needed(problem.forced)
        super().__init__(objective_of(problem), self._fixed)

    def largest_lambda(self, penalty: Penalty) -> float:
        candidates = self._heredity.invited(self._fixed) & ~self._fixed
        return float(penalty.entry_levels(self.null_gradient)[candidates].max(initial=0))

    def trace(self, penalty: Penalty, lambdas: Floats, progress: Progress) -> Trace:
        if not self._heredity.binds:
            return super().trace(penalty, lambdas, progress)
        assert isinstance(penalty, ElasticNet)
        x: Floats = self.null
        last = self.largest_lambda(penalty)
        # The null model is a solution unless the ridge part reaches the parents of a forced product.
        null_from = np.inf if penalty.l2[:, self._fixed].any() else last
        runs: list[tuple[Ints, Floats]] = [(np.arange(0), np.zeros((0, self.layout.with_terms(0).size)))]
        for done, level in enumerate(lambdas):
            progress(done / len(lambdas), "Solving the path")
            found = x if level >= null_from else self._next(penalty, np.array([max(last, level), level]), x)
            if found is None:
                break
            x, last, terms = found, min(last, level), np.flatnonzero(self._active(found))
            runs.append((terms, x[None, self.layout.positions(terms)]))
        return Trace.joined(runs, self.layout)

    def _active(self, x: Floats) -> Bools:
        return self._fixed | self.layout.slopes(x).any(axis=0)

    def _next(self, penalty: ElasticNet, lambdas: Floats, x: Floats) -> Floats | None:
        """Solve on a working set, which grows until no candidate wants to enter and no product lacks a parent."""
        working = self._active(x)
        spared = self._fixed | self._heredity.needed(working)
        candidates = self._heredity.invited(working | spared)
        while True:
            working |= spared
            terms, lifted = np.flatnonzero(working), replace(penalty, l1=penalty.l1 * ~spared)
            part, positions = self.objective.restricted(terms), self.layout.positions(terms)
            solved = part.solve(lifted.restricted(terms, part.layout), lambdas, x[positions], self.tolerance, silent)
            if not len(solved):
                return None
            x = np.zeros(self.layout.size)
            x[positions] = solved[0]
            if self.objective.narrow:
                gradients = self.layout.slopes(self.objective.gradients(x[None]))[0]
            else:
                gradients = self.objective.terms.collect(part.residuals(solved))[0, :, 1:]
            excess = (np.abs(gradients) - lambdas[1] * penalty.l1).max(axis=0) * (candidates & ~working)
            entrants = np.flatnonzero(excess > self.tolerance)
            parents = self._heredity.needed(self._active(x)) & ~spared
            if entrants.size:
                working[entrants[np.argsort(-excess[entrants])[:MOST_ENTRANTS]]] = True
            elif parents.any():
                spared |= parents
            else:
                return x

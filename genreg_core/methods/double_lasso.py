"""A lasso on the terms that a first lasso chose, which can then shrink them less."""

from dataclasses import replace

import numpy as np

from genreg_core.errors import counted
from genreg_core.methods.first_stage import choose, first_stage_request
from genreg_core.methods.method import Request
from genreg_core.methods.path import Path
from genreg_core.methods.penalized import lasso
from genreg_core.progress import portion
from genreg_core.solvers.problem import Problem


def double_lasso(problem: Problem, request: Request) -> Path:
    first = lasso(problem, first_stage_request(request))
    chosen, criterion = choose(problem, first, request.spec)
    kept = np.union1d(chosen.terms, np.flatnonzero(problem.forced))
    note = f"The first stage, judged by {criterion}, kept {len(kept):,} of {counted(problem.n_terms, 'term')}."
    if problem.forced[kept].all():
        return replace(chosen, notes=(note,))
    second = lasso(problem.columns(kept), replace(request, progress=portion(request.progress, 0.5, 1)))
    carried = [f"First stage: {text}" for text in first.notes]
    return replace(second, terms=kept[second.terms]).noting(note, *carried)

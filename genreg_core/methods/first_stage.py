"""The first stage of a method that has two, which sees only the rows that it is given."""

from dataclasses import replace

import numpy as np

from genreg_core.methods.method import Request
from genreg_core.methods.path import Path
from genreg_core.progress import portion
from genreg_core.solvers.problem import Problem
from genreg_core.spec import Spec


def first_stage_request(request: Request) -> Request:
    """A fold's first stage owes nothing to the full fit, not even its grid."""
    return replace(request, like=None, limit=None, progress=portion(request.progress, 0, 0.5, "First stage"))


def choose(problem: Problem, path: Path, spec: Spec) -> tuple[Path, str]:
    """The best solution, and its judge: the chosen criterion, or else AICc, so that held-out rows stay unseen."""
    # Validation is built on the methods, so it cannot be imported before them.
    from genreg_core.validation import VALIDATIONS
    from genreg_core.validation.criteria import Evidence, parameter_counts
    from genreg_core.validation.selection import select_by_criterion

    judge = VALIDATIONS[spec.validation or ""]
    judge = judge if judge.criterion else VALIDATIONS["aicc"]
    evidence = Evidence(problem, path, parameter_counts(problem, path, spec), adaptive=spec.adaptive)
    assert judge.criterion is not None
    best = select_by_criterion(judge, evidence).best if np.isfinite(judge.criterion(evidence)).any() else 0
    return path.solution(best), judge.label

"""What an estimation method is given, and what it says about itself."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from genreg_core.design.design import Design
from genreg_core.families.base import Family
from genreg_core.methods.local import LocalFit
from genreg_core.methods.path import Path
from genreg_core.progress import Progress, silent
from genreg_core.solvers.problem import Problem
from genreg_core.spec import Spec


@dataclass(frozen=True)
class Request:
    spec: Spec
    design: Design
    like: Path | None = None
    """For a fold or a subsample: the full fit, whose lambdas or steps it lines up with."""
    limit: int | None = None
    """At most this many solutions are wanted."""
    progress: Progress = silent


@dataclass(frozen=True)
class Method:
    label: str
    fit: Callable[[Problem, Request], Path]
    group: str
    kind: Literal["penalized", "steps", "single", "ensemble"]
    """Steps and a single solution are unpenalized fits; an ensemble is an average of models."""
    controls: frozenset[str] = frozenset()
    """The optional keywords of the spec that it takes."""
    selects: bool = True
    """It sets slopes to zero."""
    default_validation: str = "aicc"
    refusal: Callable[[type[Family]], str | None] = lambda family: None
    """Why it cannot fit a family, in one short sentence."""
    lasso_share: Callable[[Spec], float] | None = None
    """For a plain elastic net, its alpha, which opens a shortcut for leave-one-out."""
    local: Callable[[Problem, Path], LocalFit] = LocalFit
    """The loss and penalty around one of its solutions."""

    @property
    def unpenalized(self) -> bool:
        return self.kind in ("steps", "single")

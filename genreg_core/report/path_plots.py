"""The numbers behind the Solution Path and the Validation Plot."""

from dataclasses import dataclass

import numpy as np

from genreg_core.arrays import Floats
from genreg_core.fitted import Fitted

SQUASHING_JUMP = 1.5


@dataclass(frozen=True)
class PathPlots:
    x: Floats
    """For each solution."""
    x_title: str
    x_end: float
    """Where the axis stops, unless a solution beyond it is shown."""
    terms: tuple[str, ...]
    """The terms that are ever nonzero."""
    estimates: Floats
    """Solutions x those terms, scaled."""
    criterion: Floats | None
    criterion_title: str
    spread: Floats | None
    training: Floats | None
    green: tuple[float, float] | None
    yellow: tuple[float, float] | None
    best: int
    initial: int


def path_plots(fitted: Fitted) -> PathPlots | None:
    path, selection = fitted.solutions, fitted.selection
    if len(path) == 1:
        return None
    by_step = path.lambdas is None
    x = np.arange(len(path), dtype=float) if by_step else fitted.magnitudes
    leaps = path.lambdas is not None and path.lambdas[-1] == 0 and x[-1] > SQUASHING_JUMP * x[:-1].max() > 0
    slopes = fitted.scaled_slopes.reshape(len(path), -1)
    rows = (np.arange(fitted.family.n_predictors)[:, None] * fitted.design.n_terms + path.terms).ravel()
    drawn = slopes.any(axis=0)
    green = yellow = None
    if selection.zone_widths:
        lowest = float(selection.criterion[selection.best])
        green = (lowest, lowest + selection.zone_widths[0])
        yellow = (green[1], lowest + selection.zone_widths[1])
    return PathPlots(
        x=x,
        x_title="Step" if by_step else "Magnitude of Scaled Parameter Estimates",
        x_end=float(x[:-1].max() if leaps else x.max()),
        terms=tuple(fitted.slope_labels[row] for row in rows[drawn]),
        estimates=slopes[:, drawn],
        criterion=selection.criterion if selection.title else None,
        criterion_title=selection.title,
        spread=selection.spread,
        training=selection.training,
        green=green,
        yellow=yellow,
        best=fitted.best,
        initial=fitted.initial,
    )

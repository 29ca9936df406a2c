"""Damped Newton steps for one solution at a time: slower than marching, but safe from any start."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from genreg_core.arrays import Floats
from genreg_core.families.base import SCALE
from genreg_core.solvers.loss import Loss
from genreg_core.solvers.penalty import ElasticNet, Penalty

MOST_STEPS = 200
SETTLED = 1e-11
STILL_MOVING = 1e-2
RUNAWAY = 200


@dataclass(frozen=True)
class Iterate:
    x: Floats
    value: float
    gradient: Floats
    decrease: float
    """What the step that led here promised, or infinity if it had to be damped."""


def newton_steps(
    loss: Loss, penalty: Penalty, level: float, x: Floats, n_free: int, convex: bool = False
) -> Iterator[tuple[Iterate, Floats]]:
    """Descend on the leading coordinates, yielding each iterate with the last Hessian, until no step helps.

    Damping the Hessian, rather than shortening the step, also copes with negative or vanishing curvature.
    """
    levels, damping = np.array([level]), 0.0
    value, gradient = loss.value_and_gradient(x)
    while True:
        full = loss.hessian(x, convex)
        hessian, objective = full[:n_free, :n_free], value + level * penalty.value(x)
        diagonal = np.abs(hessian.diagonal())
        diagonal = np.where(diagonal > 0, diagonal, np.abs(gradient[:n_free]))
        misfit = np.abs(penalty.residuals(x[None], gradient[None], levels)[0, :n_free]).max()
        while True:
            damped, trial = hessian + np.diag(damping * diagonal), x.copy()
            linear = damped @ x[:n_free] - gradient[:n_free]
            trial[:n_free] = penalty.minimizer(damped).solve(
                linear[None], levels, x[None, :n_free], 1e-12 * np.sqrt(diagonal)
            )[0]
            if np.isfinite(trial).all():
                trial_value, trial_gradient = loss.value_and_gradient(trial)
                rise = trial_value + level * penalty.value(trial) - objective
                trial_misfit = np.abs(penalty.residuals(trial[None], trial_gradient[None], levels)[0, :n_free]).max()
                promised = float(gradient @ (x - trial)) + level * (penalty.value(x) - penalty.value(trial))
                # Near the optimum the objective changes by less than its rounding error, but the gradient does not.
                within_rounding = rise < 1e-7 and (trial_misfit < misfit or abs(promised) < SETTLED)
                if np.isfinite(rise + trial_misfit) and (rise < 0 or within_rounding):
                    break
            damping = max(1e-4, 8 * damping)
            if damping > 1e30:
                return
        x, value, gradient = trial, trial_value, trial_gradient
        yield Iterate(x, value, gradient, promised if damping < 1e-3 else np.inf), full
        damping = damping / 8 if damping > 1e-4 else 0.0


@dataclass(frozen=True)
class Maximum:
    x: Floats
    converged: bool
    diverging: bool
    """Some estimates grow without limit: the data are separated."""
    history: tuple[float, ...]
    """The mean negative log-likelihood after each step."""


def maximize(loss: Loss, start: Floats | None = None) -> Maximum:
    """Maximum likelihood over every coordinate."""
    x = loss.start() if start is None else start
    history: list[float] = []
    settled = 0
    for iterate, _ in islice(newton_steps(loss, ElasticNet.none(loss.layout), 0.0, x, loss.layout.size), MOST_STEPS):
        step, x = iterate.x - x, iterate.x
        history.append(iterate.value)
        if iterate.decrease < SETTLED:
            settled += 1
            unit = float(np.sqrt(loss.phi(x))) if loss.layout.parameters[-1:] == (SCALE,) else 1.0
            moving = np.abs(loss.terms.times(loss.layout.coefficients(step))).max() > STILL_MOVING * unit
            if not moving or settled == 2:
                return Maximum(x, True, bool(moving), tuple(history))
    # Some likelihoods leave the range of floating point before they level off.
    runaway = not loss.layout.has_scale and np.ptp(loss.terms.times(loss.layout.coefficients(x))) > RUNAWAY
    return Maximum(x, False, bool(runaway), tuple(history))

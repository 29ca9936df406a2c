"""One penalized solution by safe steps, for the lambdas at which marching goes astray."""

from collections.abc import Callable
from itertools import islice

import numpy as np

from genreg_core.arrays import Floats
from genreg_core.solvers.loss import Loss
from genreg_core.solvers.newton import MOST_STEPS, Iterate, newton_steps
from genreg_core.solvers.penalty import Penalty
from genreg_core.solvers.terms import Layout

COLLAPSE = 1e-10
MOST_SCALE_STEPS = 2000
BLENDED_STEPS = 60
REMEMBERED_STEPS = 8


def tolerances(layout: Layout, hessian: Floats, phi: float, slope_tolerance: float) -> Floats:
    """How small each coordinate's optimality residual must be, in units of the loss, whose Hessian is given."""
    curvature = np.abs(hessian.diagonal())
    coefficients = curvature[: layout.n_coefficients]
    typical = float(coefficients[coefficients > 0].mean()) if (coefficients > 0).any() else 1.0
    # With strong signal the stated tolerance would be large beside the standard errors, so those bound it too.
    tolerance = max(min(slope_tolerance, 1e-5 * np.sqrt(phi * typical)), 1e-4 * slope_tolerance)
    result = np.full(layout.size, tolerance)
    result[layout.n_coefficients :] *= np.sqrt(np.maximum(curvature[layout.n_coefficients :], 1e-6 * phi) / typical)
    return result


def solve_safely(loss: Loss, penalty: Penalty, level: float, x: Floats, slope_tolerance: float) -> Floats | None:
    """None if there is no solution near x."""

    def is_solved(iterate: Iterate, hessian: Floats) -> bool:
        phi = float(loss.phi(iterate.x))
        residuals = penalty.residuals(iterate.x[None], phi * iterate.gradient[None], np.array([level]))[0]
        allowed = tolerances(loss.layout, phi * hessian, phi, slope_tolerance)
        return bool((np.abs(residuals) <= allowed).all())

    if loss.layout.has_phi:
        return _with_moving_scale(loss, penalty, level, x, is_solved)
    steps = islice(newton_steps(loss, penalty, level, x, len(x)), MOST_STEPS)
    return next((iterate.x for iterate, hessian in steps if is_solved(iterate, hessian)), None)


def _with_moving_scale(
    loss: Loss, penalty: Penalty, level: float, x: Floats, is_solved: Callable[[Iterate, Floats], bool]
) -> Floats | None:
    """The scale follows every step of the slopes.

    Solving them fully at a fixed scale could cycle: a heavy-tailed loss has a local minimum on either side of the
    solution, and only the moving scale holds the slopes between the two.
    """
    floor, mixer = COLLAPSE * loss.phi(x), _Mixer()
    # Near saturation a slow approach is nearly always a collapse, which is not worth waiting for.
    saturating = 2 * np.count_nonzero(x) > loss.sample.freq @ loss.family.informative(loss.sample)
    for count in range(2 * BLENDED_STEPS if saturating else MOST_SCALE_STEPS):
        step = next(newton_steps(loss, penalty, level / float(loss.phi(x)), x, len(x) - 1, convex=True), None)
        if step is None or loss.phi(x) < floor:
            return None
        iterate, hessian = step
        if is_solved(iterate, hessian):
            return iterate.x
        stepped = iterate.x.copy()
        stepped[-1] = loss.phi_rule.limited(x[-1] - iterate.gradient[-1] / abs(hessian[-1, -1]), x[-1])
        # Past a fold of the path, blending keeps returning to where the solution used to be; plain steps move on.
        blends = count < BLENDED_STEPS
        x = mixer.next_start(stepped, (stepped - x) * np.sqrt(np.abs(hessian.diagonal()))) if blends else stepped
        if x is not stepped and not np.isfinite(loss.value_and_gradient(x)[0]):
            x = stepped
    return None


class _Mixer:
    """Anderson acceleration: starts the next step from the blend of recent ones whose own step would be least."""

    def __init__(self) -> None:
        self._ends: list[Floats] = []
        self._steps: list[Floats] = []

    def next_start(self, end: Floats, step: Floats) -> Floats:
        if self._ends and (np.sign(end) != np.sign(self._ends[-1])).any():
            self._ends, self._steps = [], []
        self._ends, self._steps = [*self._ends, end][-REMEMBERED_STEPS:], [*self._steps, step][-REMEMBERED_STEPS:]
        if len(self._ends) < 2 or not np.isfinite(step).all():
            return end
        weights = np.linalg.lstsq(np.diff(self._steps, axis=0).T, step, rcond=1e-10)[0]
        change = -weights @ np.diff(self._ends, axis=0)
        # Growing steps are leaving a fold of the path, and the blend would lead back to it.
        if step @ self._steps[-2] > self._steps[-2] @ self._steps[-2]:
            return end
        crossing = (end != 0) & (np.sign(end + change) != np.sign(end))
        return end + change * (0.9 * np.min(-end[crossing] / change[crossing]) if crossing.any() else 1)

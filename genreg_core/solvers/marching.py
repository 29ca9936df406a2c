"""A likelihood's path, many lambdas at a time.

A window of neighbouring solutions is corrected together: one pass over the rows gives all their exact gradients, and
a reused Hessian turns each into a step. The Hessian only steers, so its age costs passes, never accuracy. New solutions
join the window by extrapolating what the Hessian fails to explain, which varies smoothly even where the path has kinks.
"""

import numpy as np

from genreg_core.arrays import Floats, Ints
from genreg_core.progress import Progress
from genreg_core.solvers.loss import Loss
from genreg_core.solvers.newton import solve_safely, tolerances
from genreg_core.solvers.penalty import Penalty

WIDEST_STRIDE = 8
MOST_PASSES = 12


class LocalModel:
    """The loss's gradient as Hessian @ x + remainder."""

    def __init__(self, loss: Loss, penalty: Penalty, x: Floats, slope_tolerance: float) -> None:
        phi = float(loss.phi(x))
        self._hessian = loss.hessian(x)
        self._hessian *= phi
        self.tolerance = tolerances(loss.layout, self._hessian, x, phi, slope_tolerance)
        self._free = loss.layout.size - loss.layout.has_scale
        if loss.layout.has_scale:
            self._hessian[:-1, -1] = 0  # phi is chosen so that the slopes' equations hardly feel the scale
        self._minimizer = penalty.minimizer(self._hessian[: self._free, : self._free])

    def remainders(self, x: Floats, gradients: Floats) -> Floats:
        return gradients - x @ self._hessian.T

    def solve(self, remainders: Floats, lambdas: Floats, starts: Floats) -> Floats:
        free = self._free
        solved = self._minimizer.solve(-remainders[:, :free], lambdas, starts[:, :free], self.tolerance[:free] / 4)
        if free == len(self._hessian):
            return solved
        scale = -(remainders[:, -1] + solved @ self._hessian[-1, :free]) / self._hessian[-1, -1]
        return np.column_stack([solved, np.clip(scale, starts[:, -1] - 1, starts[:, -1] + 1)])


class March:
    """Row 0 of every array is the known solution that the march starts from."""

    def __init__(self, loss: Loss, penalty: Penalty, lambdas: Floats, start: Floats, slope_tolerance: float) -> None:
        self.loss, self.penalty, self.lambdas, self.slope_tolerance = loss, penalty, lambdas, slope_tolerance
        shape = (len(lambdas), loss.layout.size)
        self.trial, self.x, self.gradient, self.residual = (np.zeros(shape) for _ in range(4))
        self.error, self.passes = np.zeros(len(lambdas)), np.zeros(len(lambdas), int)
        self.entered, self.stride, self.wasted_passes = 1, 2, 0
        self._accept(0, start)

    def run(self, progress: Progress) -> Floats:
        """The solutions after the start; fewer than asked for if one cannot be found."""
        while True:
            unfinished = np.flatnonzero(self.error[: self.entered] > 1)
            done = unfinished[0] if unfinished.size else self.entered
            progress(done / len(self.lambdas), "Solving the path")
            if done == len(self.lambdas):
                return self.x[1:]
            window = np.concatenate([unfinished, self._admit(len(unfinished))])
            failed = self._correct(window)
            if failed == done:
                x = solve_safely(self.loss, self.penalty, self.lambdas[done], self.x[done - 1], self.slope_tolerance)
                if x is None:
                    return self.x[1:done]
                self._accept(done, x)

    def _accept(self, row: int, x: Floats) -> None:
        self.x[row], self.gradient[row], self.error[row] = x, self._gradients(x[None])[0], 0
        self.entered = row + 1
        self._refresh(x)

    def _refresh(self, x: Floats) -> None:
        self.model, self.wasted_passes = LocalModel(self.loss, self.penalty, x, self.slope_tolerance), 0

    def _gradients(self, x: Floats) -> Floats:
        return self.loss.gradients(x) * self.loss.phi(x)[:, None]

    @property
    def _hessian_price(self) -> float:
        """A new Hessian and its factor, in passes for one solution; from rough costs in nanoseconds."""
        n_rows, layout = len(self.loss.sample), self.loss.layout
        cells, k = self.loss.terms.matrix.size, layout.n_predictors
        one_pass = 0.12 * cells * k + 10 * n_rows * (k + len(layout.parameters)) + 0.5 * layout.size**2 + 3e4
        hessian = cells * (1.5 + 0.03 * cells / n_rows) * k * (k + 1) / 2 + 0.03 * layout.size**3 + 2e5
        return 3 + hessian / one_pass

    def _admit(self, in_flight: int) -> Ints:
        """Predict the next few solutions."""
        count = min(self.stride, 4 * self.stride - in_flight, len(self.lambdas) - self.entered)
        new = np.arange(self.entered, self.entered + max(count, 0))
        if new.size:
            known = np.unique(np.maximum(self.entered - 1 - self.stride * np.arange(3), 0))
            weights = _lagrange_weights(np.sqrt(self.lambdas[known]), np.sqrt(self.lambdas[new]))
            remainders = weights @ self.model.remainders(self.x[known], self.gradient[known])
            self.trial[new] = self.model.solve(remainders, self.lambdas[new], self.x[known[-1:]])
            self.error[new], self.passes[new] = np.inf, 0
            self.entered += new.size
        return new

    def _correct(self, window: Ints) -> int | None:
        """Test the window's trials and step the unfinished ones. Returns the first row that went astray."""
        x = self.trial[window]
        gradient = self._gradients(x)
        residual = self.penalty.residuals(x, gradient, self.lambdas[window]) / self.model.tolerance
        error = np.abs(residual).max(axis=1)
        self.passes[window] += 1
        passes = self.passes[window]
        astray = ~(error <= 1) & (~(error < 2 * self.error[window]) | (passes > MOST_PASSES))
        failed = int(window[astray][0]) if astray.any() else None

        # A secant step: move along the line through the last two trials to where the residual is least.
        change = residual - self.residual[window]
        reach = np.einsum("ij,ij->i", residual, change) / np.einsum("ij,ij->i", change, change)
        reach = np.where((passes > 1) & (np.abs(reach) < 5), reach, 0)[:, None]
        mixed_x = x - reach * (x - self.x[window])
        mixed_gradient = gradient - reach * (gradient - self.gradient[window])

        sound = window < (self.entered if failed is None else failed)
        for stored, new in ((self.x, x), (self.gradient, gradient), (self.residual, residual), (self.error, error)):
            stored[window[sound]] = new[sound]
        going_on = sound & (error > 1)
        self.wasted_passes += int((passes[going_on] >= 2).sum())
        if failed is not None:
            self.entered, self.stride = failed, max(1, self.stride // 2)
            if failed == window[0]:
                return failed
        else:
            self.stride = min(self.stride + 1, WIDEST_STRIDE) if passes.max() <= 4 else max(1, self.stride - 1)
        if failed is not None or self.wasted_passes > self._hessian_price:
            self._refresh(self.x[self.entered - 1])
        if going_on.any():
            remainders = self.model.remainders(mixed_x[going_on], mixed_gradient[going_on])
            self.trial[window[going_on]] = self.model.solve(remainders, self.lambdas[window[going_on]], x[going_on])
        return failed


def _lagrange_weights(known: Floats, wanted: Floats) -> Floats:
    """Wanted x known: the polynomial through the known points, or their last value if that reaches too far."""
    gaps = known[:, None] - known + np.eye(len(known))
    factors = np.where(np.eye(len(known), dtype=bool), 1, (wanted[:, None, None] - known) / gaps)
    weights = factors.prod(axis=2)
    return weights if np.abs(weights).max() < 50 else np.eye(len(known))[np.full(len(wanted), -1)]

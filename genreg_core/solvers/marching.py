"""A likelihood's path, many lambdas at a time.

A window of neighbouring solutions is corrected together: one pass over the rows gives all their exact gradients, and
a reused Hessian turns each into a step. The Hessian only steers, so its age costs passes, never accuracy. New solutions
join the window by extrapolating what the Hessian fails to explain, which varies smoothly even where the path has kinks.
"""

import numpy as np

from genreg_core.arrays import Floats, Ints
from genreg_core.numerics.threads import lazy
from genreg_core.progress import Progress
from genreg_core.solvers.loss import Loss
from genreg_core.solvers.penalty import Penalty
from genreg_core.solvers.rescue import solve_safely, tolerances

FIRST_STRIDE = 6
WIDEST_STRIDE = 12
MOST_PASSES = 12
WILD = 1e7
REMEMBERED = 4
SURE = 0.7
"""A step expected to leave less than this share of the tolerance is not tested again in single precision."""


class LocalModel:
    """The loss's gradient as Jacobian @ x + remainder. The Jacobian is the Hessian, but for phi's own parameter."""

    def __init__(self, loss: Loss, penalty: Penalty, x: Floats, gradient: Floats, slope_tolerance: float) -> None:
        phi, self._phi_rule = float(loss.phi(x)), loss.phi_rule
        self._jacobian = loss.hessian(x)
        self._jacobian *= phi
        self.tolerance = tolerances(loss.layout, self._jacobian, phi, slope_tolerance)
        self._free = loss.layout.size - loss.layout.has_phi
        if loss.layout.has_phi:
            self._jacobian[:-1, -1] += self._phi_rule.log_slope(x[-1]) * gradient[:-1]
            self._jacobian[-1, -1] = abs(self._jacobian[-1, -1])
        self._minimizer = penalty.minimizer(self._jacobian[: self._free, : self._free])

    def remainders(self, x: Floats, gradients: Floats) -> Floats:
        return gradients - x @ self._jacobian.T

    def solve(self, remainders: Floats, lambdas: Floats, starts: Floats) -> Floats:
        free, tolerance = self._free, self.tolerance[: self._free] / 4
        if free == len(self._jacobian):
            return self._minimizer.solve(-remainders, lambdas, starts, tolerance)
        column, row, corner = self._jacobian[:-1, -1], self._jacobian[-1, :-1], self._jacobian[-1, -1]
        first_scale = np.broadcast_to(starts[:, -1], len(lambdas))

        def given(scale: Floats, slopes: Floats) -> tuple[Floats, Floats]:
            """The slopes at this scale, and the scale at those slopes."""
            slopes = self._minimizer.solve(-remainders[:, :-1] - scale[:, None] * column, lambdas, slopes, tolerance)
            return slopes, -(remainders[:, -1] + slopes @ row) / corner

        first_slopes, wanted = given(first_scale, starts[:, :-1])
        second_scale = self._phi_rule.limited(wanted, first_scale)
        slopes, wanted_next = given(second_scale, first_slopes)
        # Both are linear in the scale while the same terms are active, so the two trials locate where they agree.
        feedback = np.nan_to_num((wanted_next - wanted) / (second_scale - first_scale), nan=0, posinf=0, neginf=0)
        scale = second_scale + (wanted_next - second_scale) / (1 - np.minimum(feedback, 0.9))
        scale = self._phi_rule.limited(scale, first_scale)
        onward = np.nan_to_num((scale - second_scale) / (second_scale - first_scale), nan=0, posinf=0, neginf=0)
        moved = slopes + onward[:, None] * (slopes - first_slopes)
        return np.column_stack([np.where(moved * slopes > 0, moved, 0), scale])


class March:
    """Row 0 of every array is the known solution that the march starts from.

    A large table is first marched in single precision. Every solution is then tested, and mended, in double.
    """

    def __init__(self, loss: Loss, penalty: Penalty, lambdas: Floats, start: Floats, slope_tolerance: float) -> None:
        self.exact, self.penalty, self.lambdas, self.slope_tolerance = loss, penalty, lambdas, slope_tolerance
        self.steering = self.loss = loss.rough() or loss
        shape = (len(lambdas), loss.layout.size)
        self.trial = np.zeros(shape)
        self.x, self.gradient, self.residual = (np.zeros((REMEMBERED, *shape)) for _ in range(3))
        """Each row's last few trials, the newest first."""
        self.error, self.passes = np.zeros(len(lambdas)), np.zeros(len(lambdas), int)
        self.entered, self.stride, self.wasted_passes, self.contraction = 1, FIRST_STRIDE, 0, 1.0
        self._accept(0, start)

    def run(self, progress: Progress) -> Floats:
        """The solutions after the start; fewer than asked for if one cannot be found."""
        furthest = 0
        while True:
            unfinished = np.flatnonzero(self.error[: self.entered] > 1)
            done = int(unfinished[0]) if unfinished.size else self.entered
            furthest = max(furthest, done)
            progress(furthest / len(self.lambdas), "Solving the path")
            if done == len(self.lambdas):
                if self.loss is self.exact:
                    return self.trial[1:]
                self._start_testing()
            elif self._correct(np.concatenate([unfinished, self._admit(len(unfinished))])) == done:
                if self.steering is not self.exact:  # perhaps rounding was to blame
                    self.steering = self.exact
                    self._refresh(done - 1)
                    self._start_testing()
                    continue
                x = solve_safely(
                    self.exact, self.penalty, self.lambdas[done], self.trial[done - 1], self.slope_tolerance
                )
                if x is None:
                    return self.trial[1:done]
                self._accept(done, x)

    def _start_testing(self) -> None:
        if self.loss is not self.exact:
            self.loss, self.error[1:], self.passes[1:] = self.exact, np.inf, 0

    def _accept(self, row: int, x: Floats) -> None:
        self.trial[row] = self.x[0, row] = x
        self.gradient[0, row], self.error[row], self.entered = self._gradients(x[None])[0], 0, row + 1
        self._refresh(row)

    def _refresh(self, row: int) -> None:
        self.model = LocalModel(
            self.steering, self.penalty, self.x[0, row], self.gradient[0, row], self.slope_tolerance
        )
        self.wasted_passes = 0

    def _gradients(self, x: Floats) -> Floats:
        return self.loss.gradients(x) * self.loss.phi(x)[:, None]

    @lazy
    def _hessian_price(self) -> float:
        """A new Hessian and its factor, in passes for one solution; from rough costs in nanoseconds."""
        n_rows, layout = len(self.loss.sample), self.loss.layout
        cells, k = self.loss.terms.matrix.size, layout.n_predictors
        one_pass = 0.12 * cells * k + 10 * n_rows * (k + len(layout.parameters)) + 0.5 * layout.size**2 + 3e4
        hessian = cells * (1.5 + 0.03 * cells / n_rows) * k * (k + 1) / 2 + 0.03 * layout.size**3 + 2e5
        second_derivatives = 30 * n_rows * len(layout.parameters) * (k + len(layout.parameters)) ** 2
        return 3 + (hessian + second_derivatives) / one_pass

    def _admit(self, in_flight: int) -> Ints:
        """Predict the next few solutions."""
        count = min(self.stride, 4 * self.stride - in_flight, len(self.lambdas) - self.entered)
        new = np.arange(self.entered, self.entered + max(count, 0))
        if new.size:
            last = self.entered - 1
            known = np.array(sorted({max(last - steps * self.stride, 0) for steps in range(3)}))
            weights = _lagrange_weights(np.sqrt(self.lambdas[known]), np.sqrt(self.lambdas[new]))
            remainders = weights @ self.model.remainders(self.x[0, known], self.gradient[0, known])
            self.trial[new] = self.model.solve(remainders, self.lambdas[new], self.trial[None, last])
            self.error[new], self.passes[new] = np.inf, 0
            self.entered += new.size
        return new

    def _correct(self, window: Ints) -> int | None:
        """Test the window's trials and step the unfinished ones. Returns the first row that went astray."""
        x = self.trial[window]
        gradient = self._gradients(x)
        residual = self.penalty.residuals(x, gradient, self.lambdas[window]) / self.model.tolerance
        error, before = np.abs(residual).max(axis=1), self.error[window]
        self.passes[window] += 1
        wild = error * self.model.tolerance[0] > WILD * self.slope_tolerance  # a Hessian from there would mislead
        astray = ~(error <= 1) & (~(error < 3 * before) | wild | (self.passes[window] > MOST_PASSES))
        failed = int(window[astray][0]) if astray.any() else None
        if failed is None:
            steady = self.passes[window].max() <= 4
            self.stride = min(self.stride + 1, WIDEST_STRIDE) if steady else max(1, self.stride - 1)
        else:
            self.entered, self.stride = failed, max(1, self.stride // 2)
        sound = int(np.searchsorted(window, self.entered))
        window, error, before = window[:sound], error[:sound], before[:sound]
        for stored, new in ((self.x, x), (self.gradient, gradient), (self.residual, residual)):
            stored[1:, window] = stored[:-1, window]
            stored[0, window] = new[:sound]
        self.error[window] = error
        if (measured := np.isfinite(before)).any():
            self.contraction = float((error / before)[measured].max())
        if (going_on := window[error > 1]).size:
            self.wasted_passes += int((self.passes[going_on] >= 2).sum())
            if failed is not None or self.wasted_passes > self._hessian_price:
                self._refresh(going_on[-1])
            self._step(going_on)
        return failed

    def _step(self, rows: Ints) -> None:
        """From the blend of each row's recent trials whose residual is least (Anderson acceleration)."""
        x, gradient = self.x[0, rows], self.gradient[0, rows]
        depth = min(int(self.passes[rows].max()), REMEMBERED)
        if depth > 1:
            usable = (np.arange(1, depth) < self.passes[rows, None])[:, :, None]
            changes = (self.residual[0, rows] - self.residual[1:depth, rows]).swapaxes(0, 1) * usable
            products = changes @ changes.swapaxes(1, 2)
            products += np.eye(depth - 1) * (1e-8 * products + 1e-30)
            shares = np.linalg.solve(products, changes @ self.residual[0, rows, :, None]).T[0, :, :, None]
            shares *= np.abs(shares).sum(axis=0) < 10
            x = x - (shares * (x - self.x[1:depth, rows])).sum(axis=0)
            gradient = gradient - (shares * (gradient - self.gradient[1:depth, rows])).sum(axis=0)
        self.trial[rows] = self.model.solve(self.model.remainders(x, gradient), self.lambdas[rows], self.x[0, rows])
        if self.loss is not self.exact:  # a step that will surely do need not be tested twice
            sure = (self.error[rows] * self.contraction < SURE) & np.isfinite(self.trial[rows]).all(axis=1)
            self.error[rows[sure]] = 0


def _lagrange_weights(known: Floats, wanted: Floats) -> Floats:
    """Wanted x known: the polynomial through the known points, or their last value if that reaches too far."""
    gaps = known[:, None] - known + np.eye(len(known))
    factors = np.where(np.eye(len(known), dtype=bool), 1, (wanted[:, None, None] - known) / gaps)
    weights = factors.prod(axis=2)
    return weights if np.abs(weights).max() < 50 else np.eye(len(known))[np.full(len(wanted), -1)]

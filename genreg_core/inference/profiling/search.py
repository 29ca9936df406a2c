"""Finds the settings that give the highest or lowest prediction, or the one nearest a target.

Predictors that share no effect are searched apart. Within a group, many seeded starts each climb one predictor at a
time, trying its whole range or every level, and the best is then refined by L-BFGS-B.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import optimize, sparse, special

from genreg_core.arrays import Floats
from genreg_core.inference.profiling.dials import Choice, Dial, Range
from genreg_core.inference.profiling.surface import Surface
from genreg_core.inference.profiling.walkers import Line, Walkers, shares_by_dial

Merit = Callable[[Floats], Floats]
"""From predictors x any shape of linear predictors, to what is to be maximised."""

MOST_STARTS = 256
START_BUDGET = 50_000
"""Starts times effects and levels, so that a large model gets fewer starts."""
FEWEST_STARTS = 8
FEWEST_SWEEPS = 4
MOST_SWEEPS = 20
SWEEP_BUDGET = 20_000
GRID = np.linspace(0, 1, 41)
ZOOM = np.linspace(-1, 1, 17)
ZOOMS = 3
GAIN = 1e-11
TARGET_TOLERANCE = 1e-7


class Search:
    """Every method takes settings and the dials that may move, and returns new settings."""

    def __init__(self, surface: Surface, outcome: int) -> None:
        self._surface, self._outcome, self._shares = surface, outcome, shares_by_dial(surface)

    def value(self, settings: Floats) -> float:
        return float(self._surface.value(self._surface.eta(settings)[:, None], self._outcome)[0])

    def reaches(self, settings: Floats, target: float) -> bool:
        scale = max(abs(target), abs(self.value(self._surface.start) - target))
        return abs(self.value(settings) - target) <= TARGET_TOLERANCE * scale

    def _measure(self, eta: Floats) -> Floats:
        """The prediction, with a probability as log odds, which still have a slope near 0 and 1."""
        value = self._surface.value(eta, self._outcome)
        return special.logit(np.clip(value, 1e-300, 1 - 1e-16)) if self._surface.outcomes else value

    def extreme(self, settings: Floats, free: Sequence[int], sign: int) -> Floats:
        if self._surface.model.family.n_predictors == 1:
            ends = [self._extreme_eta(settings, free, side) for side in (-1, 1)]
            along = np.linspace(self._surface.eta(ends[0])[0], self._surface.eta(ends[1])[0], 201)
            values = sign * self._measure(along[None])
            if np.isfinite(values).all() and max(values[0], values[-1]) >= values.max():
                return ends[int(values[-1] > values[0])]
        # The prediction peaks inside the linear predictor's range, or depends on several.
        return self._climbed(settings, free, lambda eta: sign * self._measure(eta))

    def _extreme_eta(self, settings: Floats, free: Sequence[int], side: int) -> Floats:
        found, eta = settings.copy(), self._surface.eta(settings)
        for group in self._groups(free):
            found[group] = self._climb(settings, eta, group, lambda moved: side * (moved[0] - eta[0]), linear=True)
        return found

    def nearest(self, settings: Floats, free: Sequence[int], target: float) -> Floats:
        """Numbers move first, and levels change only if that is not enough."""
        numbers = [place for place in free if isinstance(self._surface.dials[place], Range)]
        found = [self._slid(settings, numbers, target)]
        if len(numbers) == len(free) or self.reaches(found[0], target):
            return found[0]
        close = self._climbed(settings, free, lambda eta: -np.abs(self._surface.value(eta, self._outcome) - target))
        farthest = self.extreme(settings, free, 1 if target > self.value(settings) else -1)
        found += [self._slid(start, numbers, target) for start in (farthest, close)]
        return min(found, key=lambda one: 0 if self.reaches(one, target) else abs(self.value(one) - target))

    def _slid(self, settings: Floats, numbers: Sequence[int], target: float) -> Floats:
        """Along the straight line towards the extreme, as far as the target."""
        settings = self._filled(settings, numbers)
        if not numbers or self.reaches(settings, target):
            return settings
        sign = 1 if target > self.value(settings) else -1
        end = self.extreme(settings, numbers, sign)
        if not sign * (self.value(end) - target) > 0:
            return end

        def between(share: float) -> Floats:
            return np.clip(settings + share * (end - settings), np.minimum(settings, end), np.maximum(settings, end))

        return between(optimize.brentq(lambda share: self.value(between(share)) - target, 0, 1, xtol=1e-14, disp=False))

    def _filled(self, settings: Floats, free: Sequence[int]) -> Floats:
        """With a value for each free dial that was set to missing."""
        filled = settings.copy()
        for place in free:
            dial = self._surface.dials[place]
            if isinstance(dial, Choice) and filled[place] not in dial.options:
                filled[place] = dial.options[0]
            elif np.isnan(filled[place]):
                filled[place] = dial.start
        return filled

    def best(self, settings: Floats, free: Sequence[int], goal: str | float) -> Floats:
        settings = self._filled(settings, free)
        free = [place for place in free if not np.isnan(settings[place])]
        if not free:
            return settings
        if isinstance(goal, str):
            return self.extreme(settings, free, 1 if goal == "max" else -1)
        return self.nearest(settings, free, goal)

    def _groups(self, free: Sequence[int]) -> list[list[int]]:
        """The free dials, divided so that no effect joins two groups."""
        movable, size = set(free), len(self._shares)
        links = [(a, b) for a in free for share in self._shares[a] for b in share.others if b in movable]
        graph = sparse.coo_array((np.ones(len(links)), np.array(links, int).reshape(-1, 2).T), (size, size))
        labels = sparse.csgraph.connected_components(graph, directed=False)[1]
        groups: dict[int, list[int]] = {}
        for place in free:
            groups.setdefault(labels[place], []).append(place)
        return list(groups.values())

    def _climbed(self, settings: Floats, free: Sequence[int], merit: Merit) -> Floats:
        found = settings.copy()
        found[free] = self._climb(settings, self._surface.eta(settings), free, merit, linear=False)
        return found

    def _climb(self, settings: Floats, eta: Floats, group: Sequence[int], merit: Merit, linear: bool) -> Floats:
        """The group's best values. `linear` says that the merit is linear in the linear predictor."""
        size = sum(len(self._shares[place]) for place in group)
        curved = {place for place in group if self._is_curved(place, linear)}
        sweeps = 1 if len(group) == 1 else int(np.clip(SWEEP_BUDGET // size, FEWEST_SWEEPS, MOST_SWEEPS))
        found, numbers = settings.copy(), [place for place in group if isinstance(self._surface.dials[place], Range)]
        if len(group) > 1:
            crowd = Walkers(self._surface, self._shares, found, eta, self._start_count(group, size * len(eta)))
            self._scatter(crowd, group)
            found[group], eta = self._sweep(crowd, group, merit, curved, sweeps, zooms=0)
        if len(group) == 1 or curved:
            winner = Walkers(self._surface, self._shares, found, eta, 1)
            found[group], eta = self._sweep(winner, group, merit, curved, sweeps, ZOOMS)
        if curved and len(numbers) > 1:
            found[numbers] = self._refined(found, eta, numbers, merit, size)
        return found[group]

    def _sweep(
        self, walkers: Walkers, group: Sequence[int], merit: Merit, curved: set[int], sweeps: int, zooms: int
    ) -> tuple[list[float], Floats]:
        """The best walker's values and linear predictors, once none gains by moving. A tie goes to the first."""
        for _ in range(sweeps):
            before = _finite(merit(walkers.eta))
            for place in group:
                line, dial = walkers.line(place), self._surface.dials[place]
                best = _best_on_line(dial, walkers.values(place), line, merit, zooms if place in curved else None)
                walkers.move(place, best, line)
            reached = _finite(merit(walkers.eta))
            if not (reached - before > GAIN * np.abs(reached)).any():
                break
        winner = int(np.argmax(reached >= reached.max() - GAIN * abs(reached.max())))
        return [walkers.values(place)[winner] for place in group], walkers.eta[:, winner]

    def _start_count(self, group: Sequence[int], size: int) -> int:
        dials = (self._surface.dials[place] for place in group)
        levels = sum(len(dial.levels) for dial in dials if isinstance(dial, Choice)) // len(GRID)
        return int(np.clip(START_BUDGET // (size + levels), FEWEST_STARTS, MOST_STARTS))

    def _is_curved(self, place: int, linear: bool) -> bool:
        """Whether its best value can lie inside its range."""
        dial = self._surface.dials[place]
        if isinstance(dial, Choice):
            return False
        factor = self._surface.model.design.factor(dial.column)
        plain = not getattr(factor, "knots", ()) and not getattr(factor, "transform", None)
        return not (linear and plain and all(share.power < 2 for share in self._shares[place]))

    def _scatter(self, walkers: Walkers, group: Sequence[int]) -> None:
        """The first walker stays. The others cover each dial evenly, half of them at the ends of ranges."""
        random = np.random.default_rng(0)
        for place in group:
            dial, shares = self._surface.dials[place], (random.permutation(walkers.count) + 0.5) / walkers.count
            if isinstance(dial, Choice):
                values = 1.0 * dial.options[(shares * len(dial.options)).astype(int)]
            else:
                shares[1::2] = shares[1::2].round()
                values = _within(dial, shares)
            values[0] = walkers.values(place)[0]
            walkers.move(place, values)

    def _refined(self, settings: Floats, eta: Floats, numbers: Sequence[int], merit: Merit, size: int) -> Floats:
        """Moving one predictor at a time creeps along a ridge, which a quasi-Newton step follows."""
        dials = [dial for dial in map(self._surface.dials.__getitem__, numbers) if isinstance(dial, Range)]
        low, high = np.array([(dial.low, dial.high) for dial in dials]).T
        span, walker = np.where(high > low, high - low, 1), Walkers(self._surface, self._shares, settings, eta, 1)
        first = float(merit(walker.eta)[0])
        unit = abs(first) or 1.0

        def values_at(shares: Floats) -> Floats:
            return np.where(shares >= 1, high, np.minimum(low + shares * span, high))

        def loss(shares: Floats) -> tuple[float, Floats]:
            values, slopes = values_at(shares), np.empty(len(numbers))
            for place, value in zip(numbers, values, strict=True):
                walker.move(place, np.array([value]))
            for i, place in enumerate(numbers):
                beside = np.clip(values[i] + span[i] * np.array([[-1e-5, 1e-5]]), low[i], high[i])
                slopes[i] = np.diff(merit(walker.line(place)(beside)))[0, 0] / np.diff(beside)[0, 0] * span[i]
            return (first - float(merit(walker.eta)[0])) / unit, -np.nan_to_num(slopes) / unit

        options = {"maxfun": int(np.clip(SWEEP_BUDGET // size, 2, 200)), "ftol": 1e-15, "gtol": 1e-10}
        start, bounds = (settings[numbers] - low) / span, optimize.Bounds(0, 1)
        result = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
        return values_at(result.x) if result.fun < 0 else settings[numbers]


def _within(dial: Range, shares: Floats) -> Floats:
    return np.clip(dial.low * (1 - shares) + dial.high * shares, dial.low, dial.high)


def _finite(merits: Floats) -> Floats:
    return np.where(np.isfinite(merits), merits, -np.inf)


def _best_on_line(dial: Dial, current: Floats, line: Line, merit: Merit, zooms: int | None) -> Floats:
    """From every level, or a grid that then narrows so many times. With None, only a range's two ends are tried."""
    if isinstance(dial, Choice):
        return _better(current, dial.options[None].astype(float), line, merit)
    best = _better(current, _within(dial, GRID[[0, -1]] if zooms is None else GRID)[None], line, merit)
    reach = (dial.high - dial.low) * GRID[1]
    for _ in range(zooms or 0):
        best = _better(best, np.clip(best[:, None] + reach * ZOOM, dial.low, dial.high), line, merit)
        reach *= ZOOM[1] - ZOOM[0]
    return best


def _better(current: Floats, offers: Floats, line: Line, merit: Merit) -> Floats:
    """Each walker's best offer, or where it stands if none is better."""
    candidates = np.column_stack([current, np.broadcast_to(offers, (len(current), offers.shape[1]))])
    return candidates[np.arange(len(current)), _finite(merit(line(candidates))).argmax(axis=1)]

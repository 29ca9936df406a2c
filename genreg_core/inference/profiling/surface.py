"""A solution's prediction as a function of its predictors' settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from genreg_core.arrays import Bools, Floats, Ints
from genreg_core.data.source import Source
from genreg_core.design.design import Design
from genreg_core.design.factors import Categorical
from genreg_core.errors import InputError
from genreg_core.fitted import Fitted
from genreg_core.inference.model import Model, limit_titles
from genreg_core.inference.profiling.dials import Choice, Dial, dial_of
from genreg_core.inference.solution import Solution
from genreg_core.numerics.threads import lazy
from genreg_core.preparation.response import match_level

CURVE_POINTS = 41
MOST_LEVELS_DRAWN = 24
MOST_BANDS = 12


@dataclass(frozen=True)
class Prediction:
    """Outcomes x points. There is an outcome for each level of a response of levels, and otherwise one."""

    value: Floats
    low: Floats
    high: Floats

    def take(self, points: slice) -> "Prediction":
        return Prediction(self.value[:, points], self.low[:, points], self.high[:, points])


@dataclass(frozen=True)
class Trace:
    """One predictor varied, with the others at their settings."""

    place: int
    x: Floats
    prediction: Prediction


@dataclass(frozen=True, eq=False)
class Surface:
    """Settings are an array with a number for each dial. It keeps no reference to its solution."""

    model: Model
    dials: tuple[Dial, ...]
    """The active predictors, and then any offset and exposure."""
    importance: Floats
    untested: Bools
    """For the intercept and each of the model's terms: the data support no standard error."""
    known_columns: frozenset[str]

    @lazy
    def places(self) -> dict[str, int]:
        return {dial.column: place for place, dial in enumerate(self.dials)}

    @lazy
    def start(self) -> Floats:
        return np.array([dial.start for dial in self.dials])

    @lazy
    def offsets(self) -> list[int]:
        """The dials that scale the prediction, rather than explain it."""
        return [self.places[column] for column in (self.model.spec.offset, self.model.spec.exposure) if column]

    @property
    def outcomes(self) -> tuple[str, ...]:
        return self.model.levels if self.model.family.response == "levels" else ()

    def outcome(self, level: str | None) -> int:
        if not self.outcomes:
            if level is not None:
                raise InputError("Only a multinomial or ordinal response takes a level. Leave it out.", "level")
            return 0
        if level is None:
            return len(self.outcomes) - 1
        return self.outcomes.index(match_level(str(level), self.outcomes, self.model.spec.response, "level"))

    def active(self, columns: Sequence[str]) -> list[int]:
        """The dials of these columns, leaving out any that this solution has dropped."""
        for column in columns:
            if column not in self.known_columns:
                raise InputError(f"'{column[:80]}' is not a predictor of this fit. Check its spelling.", "settings")
        return [self.places[column] for column in columns if column in self.places]

    def settings(self, given: Mapping[str, object]) -> Floats:
        settings = self.start.copy()
        for place in self.active([str(column) for column in given]):
            settings[place] = self.dials[place].read(given[self.dials[place].column])
        return settings

    def table(self, points: Floats) -> pd.DataFrame:
        """Points x dials as rows that the model can score."""
        chosen = {place: dial for place, dial in enumerate(self.dials) if isinstance(dial, Choice)}
        numbers = [place for place in range(len(self.dials)) if place not in chosen]
        names = pd.Index([self.dials[place].column for place in numbers], dtype=str)
        levels = {
            dial.column: pd.Categorical.from_codes(points[:, place].astype(int), dial.levels)
            for place, dial in chosen.items()
        }
        frames = [pd.DataFrame(points[:, numbers], columns=names), *([pd.DataFrame(levels)] if levels else [])]
        return pd.concat(frames, axis=1)

    def eta(self, settings: Floats) -> Floats:
        return self.model.linear_predictors(Source(self.table(settings[None])), np.arange(1))[0][:, 0]

    def value(self, eta: Floats, outcome: int) -> Floats:
        """The prediction from predictors x any shape."""
        model, flat = self.model, eta.reshape(len(eta), -1)
        if self.outcomes:
            return model.family.probabilities(flat, model.theta)[outcome].reshape(eta.shape[1:])
        return model.untransformed(model.family.predicted(eta[0], model.theta))

    @property
    def has_bands(self) -> bool:
        return self.model.covariance_factor is not None and len(self.outcomes) <= MOST_BANDS

    def predict(self, points: Floats) -> Prediction:
        table = self.table(points)
        scores = self.model.predict(table, intervals=self.has_bands)
        names = [f"Prob[{level}]" for level in self.outcomes]
        value = scores[names or ["Predicted"]].to_numpy(float).T
        if not self.has_bands:
            return Prediction(value, np.full_like(value, np.nan), np.full_like(value, np.nan))
        unsupported = self._unsupported(table)
        low, high = (
            np.where(unsupported, np.nan, scores[[f"{side} {name}" for name in names or ["Mean"]]].to_numpy(float).T)
            for side in limit_titles(self.model.spec.significance)
        )
        return Prediction(value, low, high)

    def _unsupported(self, table: pd.DataFrame) -> Bools:
        if self.untested[0] or not self.untested.any():
            return np.full(len(table), self.untested[0])
        terms = self.model.linear_predictors(Source(table), np.arange(len(table)))[1]
        return (terms.columns(np.flatnonzero(self.untested[1:])).dense() != 0).any(axis=1)

    def traces(self, settings: Floats, places: Sequence[int]) -> tuple[Prediction, list[Trace]]:
        """The prediction at the settings, and along each of these dials."""
        grids = [_grid(self.dials[place], settings[place]) for place in places]
        ends = np.cumsum([1, *map(len, grids)])
        spans = list(map(slice, ends[:-1], ends[1:]))
        points = np.tile(settings, (ends[-1], 1))
        for place, grid, span in zip(places, grids, spans, strict=True):
            points[span, place] = grid
        found = self.predict(points)
        return found.take(slice(1)), list(map(Trace, places, grids, map(found.take, spans)))

    def most_important(self, count: int) -> Ints:
        return np.sort(np.argsort(-self.importance, kind="stable")[:count])


def _grid(dial: Dial, setting: float) -> Floats:
    if isinstance(dial, Choice):
        return np.union1d(dial.by_size[:MOST_LEVELS_DRAWN], [setting])
    return np.union1d(np.linspace(dial.low, dial.high, CURVE_POINTS), [] if np.isnan(setting) else [setting])


def importance_by_column(solution: Solution) -> dict[str, float]:
    """For each active predictor, the root sum of squares of the scaled estimates of the terms that it is in."""
    fitted = solution.fitted
    squares = ((solution.coefficients[:, 1:] * fitted.slope_units[solution.terms]) ** 2).sum(axis=0)
    by_effect = np.bincount(fitted.design.effect_of_term[solution.terms], squares, len(fitted.design.effects))
    totals: dict[str, float] = {}
    for effect in solution.active_effects:
        for column in dict.fromkeys(fitted.design.effects[effect]):
            totals[column] = totals.get(column, 0.0) + by_effect[effect]
    return {column: float(np.sqrt(total)) for column, total in totals.items()}


_SURFACES: WeakKeyDictionary[Solution, dict[bool, Surface]] = WeakKeyDictionary()


def surface_of(solution: Solution, exact: bool = True) -> Surface:
    known = _SURFACES.setdefault(solution, {})
    if exact not in known:
        known[exact] = _surface(solution, exact)
    return known[exact]


def _known_columns(fitted: Fitted) -> frozenset[str]:
    return frozenset([*fitted.design.columns, *filter(None, (fitted.spec.offset, fitted.spec.exposure))])


def _surface(solution: Solution, exact: bool) -> Surface:
    fitted, model = solution.fitted, solution.model()
    # Settings name the levels themselves, which must not be merged a second time.
    factors = {c: replace(f, aliases={}) if isinstance(f, Categorical) else f for c, f in model.design.factors.items()}
    model = replace(model, design=Design(model.design.effects, factors))
    importance = importance_by_column(solution)
    terms = fitted.design.terms_of(solution.active_effects)[model.terms]
    surface = Surface(
        model,
        tuple(dial_of(fitted, column, exact) for column in model.columns),
        np.array([importance.get(column, np.inf) for column in model.columns]),
        solution.unsupported.mask[:, [0, *(1 + terms)]].any(axis=0),
        fitted.once(_known_columns),
    )
    return surface if fitted.family.has_intercept else replace(surface, model=_relative_to_start(surface))


def _relative_to_start(surface: Surface) -> Model:
    """A relative hazard needs something to be relative to, and every predictor at 0 may be far from any row."""
    model = surface.model
    eta, terms = model.linear_predictors(Source(surface.table(surface.start[None])), np.arange(1))
    coefficients, factor = model.coefficients.copy(), model.covariance_factor
    coefficients[:, 0] -= eta[:, 0]
    if factor is not None:
        factor = np.column_stack([-terms.times(factor[:, 1:]), factor[:, 1:]])
    return replace(model, coefficients=coefficients, covariance_factor=factor)

"""Actual by predicted, residuals by predicted and by predictor, and the normal quantile plot."""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy import special

from genreg_core.arrays import Floats, Ints
from genreg_core.design.factors import Categorical
from genreg_core.design.transforms import transformed
from genreg_core.fitted import Fitted
from genreg_core.inference.checks import residuals
from genreg_core.inference.checks.groups import binned_means
from genreg_core.inference.checks.scored import HELD_OUT, Scored, scored_sets
from genreg_core.inference.checks.survival import Baseline
from genreg_core.inference.profiling.surface import importance_by_column
from genreg_core.inference.solution import Solution
from genreg_core.report.blocks import Block, Plot, Series, Widget
from genreg_core.report.checks.sets import COLOURS, GREY, by_set, response_title, titled
from genreg_core.report.checks.thinning import MOST_POINTS, along_curve, thinned, thinning_note

TREND_GROUPS = 10
FEWEST_IN_TREND = 20
PREDICTORS_SHOWN = 6
MOST_LEVELS = 30
TREND_COLOURS = {"Training": 6, HELD_OUT: 5, "Validation": 5, "Test": GREY}
"""Darker than the points that they run through."""
ROUNDING = 1e-7
TAIL_POINTS = 50


@dataclass(frozen=True)
class Residuals:
    scored: Scored
    title: str
    rows: Ints
    """For each residual, its row within the set. A row with a frequency may have several."""
    values: Floats

    def shared(self, by_row: Floats) -> Floats:
        """A row's amount, divided among its residuals."""
        return (by_row / np.bincount(self.rows))[self.rows]

    @property
    def centred(self) -> bool:
        """Whether their mean should be zero, as it need not be around a quantile or without a mean."""
        return self.title != "Residual" or self.scored.family.modelled != "Location"


def has_actual(fitted: Fitted) -> bool:
    """Whether the response and the prediction are in the same units."""
    return not fitted.data.levels and fitted.family.measure != "partial"


def has_residuals(fitted: Fitted) -> bool:
    return residuals.has_order(fitted.family)


def _plain(scored: Scored) -> Residuals:
    return Residuals(scored, "Residual", np.arange(len(scored.sample)), scored.actual - scored.predicted)


_CHECKED: WeakKeyDictionary[Solution, list[Residuals]] = WeakKeyDictionary()


def checked_residuals(solution: Solution) -> list[Residuals]:
    """For each set, the residuals that show no pattern when the model is right."""
    if solution not in _CHECKED:
        fitted, sets = solution.fitted, scored_sets(solution)
        additive = residuals.is_additive(fitted.family, fitted.data.sample)
        _CHECKED[solution] = list(map(_plain, sets)) if additive else _quantile(fitted, sets)
    return _CHECKED[solution]


def _quantile(fitted: Fitted, sets: Sequence[Scored]) -> list[Residuals]:
    baseline = Baseline.of(sets[0])
    return [
        Residuals(scored, "Quantile Residual", *residuals.quantile_residuals(scored, baseline, fitted.spec.seed))
        for scored in sets
    ]


def _kind_note(fitted: Fitted, found: Residuals) -> tuple[str, ...]:
    if found.title == "Residual":
        return ()
    note = "Quantile residuals are standard Normal when the model is right."
    if residuals.is_randomized(fitted.family, fitted.data.sample):
        note += f" They are randomized, with seed {fitted.spec.seed}."
    if (np.abs(found.values) == residuals.LARGEST).any():
        note += f" Those beyond {residuals.LARGEST:g} in size are shown at {residuals.LARGEST:g}."
    return (note,)


def _freq_note(scored: Scored) -> tuple[str, ...]:
    return ("A point may stand for several rows, by its frequency.",) * bool((scored.sample.freq > 1).any())


def _mean_or_zero(mean: float, spread: float) -> float:
    """A mean that the fit itself holds at zero would otherwise show its rounding error."""
    return 0.0 if abs(mean) < ROUNDING * spread else mean


def _ends(*values: Floats) -> Floats:
    joined = np.concatenate(values)
    return np.array([joined.min(), joined.max()]) if joined.size else joined


def actual_by_predicted(solution: Solution) -> list[Block]:
    fitted, sets = solution.fitted, scored_sets(solution)
    plots = [_actual_plot(fitted, scored, titled("Actual by Predicted", scored, sets)) for scored in sets]
    bias = "Censored rows are left out, so these errors lean away from the censored side."
    return [
        *plots,
        by_set("Prediction Errors", sets, _errors, captions=(bias,) * (fitted.data.sample.upper is not None)),
    ]


def _errors(scored: Scored) -> dict[str, float]:
    errors, mass = scored.actual - scored.predicted, scored.sample.mass * scored.sample.exact
    squared, size, mean = (mass @ values / mass.sum() for values in (errors**2, np.abs(errors), errors))
    return {"RMSE": np.sqrt(squared), "Mean Absolute Error": size, "Mean Error": _mean_or_zero(mean, size)}


def _actual_plot(fitted: Fitted, scored: Scored, title: str) -> Plot:
    x, y = scored.predicted, scored.actual
    drawn = thinned(x, y)
    exact, ends = scored.sample.exact[drawn], _ends(x[drawn])
    series = [Series("", "reference", ends, ends)]
    captions = (*thinning_note(len(drawn), len(x)), *_freq_note(scored))
    series.append(Series("Observed", "points", x[drawn[exact]], y[drawn[exact]], colour=COLOURS[scored.name]))
    if not exact.all():
        series.append(Series("Censored", "points", x[drawn[~exact]], y[drawn[~exact]], colour=GREY))
        captions = ("A censored row is drawn at its limit, or in the middle of its interval.", *captions)
    name = response_title(fitted)
    return Plot(title, f"Predicted {name}", name, tuple(series), captions=captions)


def residual_by_predicted(solution: Solution) -> list[Plot]:
    fitted, sets = solution.fitted, scored_sets(solution)
    kinds = [checked_residuals(solution)]
    if kinds[0][0].title != "Residual" and has_actual(fitted) and fitted.data.sample.upper is None:
        kinds.append(list(map(_plain, sets)))
    return [_by_predicted(fitted, found, sets) for kind in kinds for found in kind]


def _by_predicted(fitted: Fitted, found: Residuals, sets: Sequence[Scored]) -> Plot:
    scored = found.scored
    if has_actual(fitted):
        x, x_title = scored.predicted, f"Predicted {response_title(fitted)}"
    elif fitted.family.response == "events":
        x, x_title = scored.predicted, f"Prob[{fitted.data.levels[-1]}]"
    else:
        x, x_title = scored.eta[0], "Linear Predictor"
    points, trend = _scatter(found, x[found.rows])
    series = (Series("", "reference", _ends(np.asarray(points.x)), np.zeros(2)), points, *trend)
    notes = (*_kind_note(fitted, found), *thinning_note(len(points.x), len(found.rows)))
    return Plot(titled(f"{found.title} by Predicted", scored, sets), x_title, found.title, series, captions=notes)


def _trend(found: Residuals, x: Floats | Sequence[str], means: Floats) -> Series:
    return Series(f"{found.scored.name} mean", "line", x, means, colour=TREND_COLOURS[found.scored.name])


def _scatter(found: Residuals, x: Floats) -> tuple[Series, list[Series]]:
    drawn, y, scored = thinned(x, found.values), found.values, found.scored
    points = Series(scored.name, "points", x[drawn], y[drawn], colour=COLOURS[scored.name])
    known = np.isfinite(x) & np.isfinite(y)
    if not found.centred or not known.any():
        return points, []
    mass = found.shared(scored.sample.mass)
    centres, means = binned_means(x[known], y[known], mass[known], TREND_GROUPS, FEWEST_IN_TREND)
    return points, [_trend(found, centres, means)] * (len(centres) > 1)


def residual_by_predictor(solution: Solution) -> list[Block]:
    """The most important predictors, and then those that the solution leaves out."""
    columns, importance = solution.fitted.design.columns, importance_by_column(solution)
    ranked = [*sorted(importance, key=lambda column: -importance[column]), *columns[:PREDICTORS_SHOWN]]
    shown = list(dict.fromkeys(ranked))[:PREDICTORS_SHOWN]
    plots: list[Block] = [predictor_plot(solution, column) for column in shown]
    return plots if len(columns) == len(shown) else [*plots, Widget("Another Predictor", "residuals", {})]


def predictor_plot(solution: Solution, column: str) -> Plot:
    fitted, kinds = solution.fitted, checked_residuals(solution)
    if any(found.scored.name == HELD_OUT for found in kinds):
        kinds = kinds[1:]  # the same rows twice would hide each other
    factor = fitted.design.factor(column)
    if isinstance(factor, Categorical):
        x_title, (series, notes) = column, _by_level(fitted, factor, kinds)
    else:
        values, x_title = transformed(fitted.data.source.numbers(column), factor.transform), factor.name
        if factor.date and not factor.transform:
            first = np.floor(np.nanmin(values[fitted.data.rows]))
            values, x_title = values - first, f"{column} (days from {pd.Timestamp(int(first), unit='D'):%Y-%m-%d})"
        series, notes = (
            _by_number(values, kinds),
            ("Rows where it is missing are not drawn.",) * (factor.fill is not None),
        )
    drawn = sum(len(one.x) for one in series if one.mark == "points")
    if max(len(found.rows) for found in kinds) > MOST_POINTS:
        notes += thinning_note(drawn, sum(len(found.rows) for found in kinds))
    return Plot(f"{kinds[0].title} by {column}", x_title, kinds[0].title, tuple(series), captions=notes)


def _by_number(values: Floats, kinds: Sequence[Residuals]) -> list[Series]:
    drawn = [_scatter(found, values[found.scored.rows][found.rows]) for found in kinds]
    points, trends = [one for one, _ in drawn], [line for _, lines in drawn for line in lines]
    ends = _ends(*(np.asarray(one.x) for one in points))
    return [Series("", "reference", ends, 0 * ends), *points, *trends]


def _by_level(fitted: Fitted, factor: Categorical, kinds: Sequence[Residuals]) -> tuple[list[Series], tuple[str, ...]]:
    codes, labels = factor.codes(fitted.data.source), np.array(factor.levels, dtype=object)
    sizes = np.bincount(codes[fitted.data.rows], fitted.data.sample.mass, len(labels))
    shown = np.sort(np.argsort(-sizes, kind="stable")[:MOST_LEVELS])
    position = np.full(len(labels), np.nan)
    position[shown] = np.arange(len(shown))
    # The reference line comes first and has every level, which sets their order on the axis.
    series, trends = [Series("", "reference", labels[shown].tolist(), np.zeros(len(shown)))], []
    for found in kinds:
        own, mass = codes[found.scored.rows][found.rows], found.shared(found.scored.sample.mass)
        drawn, name = thinned(position[own], found.values, len(shown)), found.scored.name
        series.append(Series(name, "points", labels[own[drawn]].tolist(), found.values[drawn], colour=COLOURS[name]))
        if found.centred:
            means = np.bincount(own, mass * found.values, len(labels)) / np.bincount(own, mass, len(labels))
            trends.append(_trend(found, labels[shown].tolist(), means[shown]))
    left_out = (f"The {MOST_LEVELS} commonest of {len(labels):,} levels are drawn.",) * (len(labels) > MOST_LEVELS)
    return [*series, *trends], left_out


def normal_quantile_plot(solution: Solution) -> list[Block]:
    fitted, sets = solution.fitted, scored_sets(solution)
    kinds = checked_residuals(solution)
    if kinds[0].title == "Residual" and fitted.family.measure and not fitted.family.least_squares:
        kinds = _quantile(fitted, sets)
    elif kinds[0].title == "Residual" and fitted.family.least_squares and fitted.spec.weight:
        kinds = [
            Residuals(k.scored, "Weighted Residual", k.rows, k.values * k.scored.sample.weight**0.5) for k in kinds
        ]
    by_name = {found.scored.name: found for found in kinds}
    plots = [_quantile_plot(fitted, found, titled("Normal Quantile Plot", found.scored, sets)) for found in kinds]
    return [*plots, by_set("Residual Shape", sets, lambda scored: _shape(by_name[scored.name]))]


def _counts(found: Residuals) -> Floats:
    """Under least squares a weight is a precision, which is in the residual already."""
    sample = found.scored.sample
    by_precision = found.scored.family.least_squares and sample.upper is None
    return found.shared(sample.freq if by_precision else sample.mass * (sample.count / sample.mass.sum()))


def _shape(found: Residuals) -> dict[str, float]:
    shares = _counts(found) / found.scored.sample.count
    mean = float(shares @ found.values)
    deviations = found.values - mean
    squares = deviations * deviations
    variance = np.float64(shares @ squares)
    return {
        "Mean Residual": _mean_or_zero(mean, np.sqrt(variance)),
        "Residual Std Dev": np.sqrt(variance),
        "Skewness": float(shares @ (squares * deviations)) / variance**1.5,
        "Excess Kurtosis": float(shares @ (squares * squares)) / variance**2 - 3,
    }


def _quantile_plot(fitted: Fitted, found: Residuals, title: str) -> Plot:
    order = np.argsort(found.values)
    y, counts = found.values[order], _counts(found)[order]
    x = special.ndtri((np.cumsum(counts) - counts / 2) / counts.sum())
    drawn = np.flatnonzero(np.isfinite(x))
    if len(y) > MOST_POINTS:
        drawn = np.unique([*drawn[:TAIL_POINTS], *drawn[along_curve(x[drawn], y[drawn])], *drawn[-TAIL_POINTS:]])
    ends, standard = _ends(x[drawn]), found.title == "Quantile Residual"
    shape = _shape(found)
    line = ends if standard else shape["Mean Residual"] + shape["Residual Std Dev"] * ends
    points = Series("", "points", x[drawn], y[drawn], colour=COLOURS[found.scored.name])
    notes = (*(_kind_note(fitted, found) if standard else ()), *thinning_note(len(drawn), len(y)))
    return Plot(title, "Normal Quantile", found.title, (Series("", "reference", ends, line), points), captions=notes)

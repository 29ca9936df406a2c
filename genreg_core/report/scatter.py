"""A response against one continuous predictor, with fitted curves and their bands on the original scale."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from genreg_core.arrays import Floats
from genreg_core.data.columns import as_numbers
from genreg_core.design.transforms import transformed_name
from genreg_core.fitted import Fitted
from genreg_core.inference.model import limit_titles
from genreg_core.inference.solution import Solution
from genreg_core.numerics.threads import computing
from genreg_core.report.blocks import Plot, Series

MOST_POINTS = 4000
CURVE_POINTS = 160
POINT_COLOUR = -1
"""The palette's last colour, a grey, leaves the others to the curves."""
REACH = 1.5
"""Curves and bands are cut this many of the response's ranges beyond it, since a back-transformed limit can be vast."""


@dataclass(frozen=True)
class Curve:
    """What Fit Line, Fit Polynomial and Fit Special ask for. Each is an ordinary least-squares fit."""

    degree: int = 1
    response_transform: str | None = None
    predictor_transform: str | None = None
    intercept: float | None = None
    slope: float | None = None

    def keywords(self, response: str, predictor: str) -> dict[str, Any]:
        transforms = {response: self.response_transform, predictor: self.predictor_transform}
        fixed = {"fixed_intercept": self.intercept, "fixed_slope": self.slope}
        keywords = {
            "response": response,
            "effects": [[predictor] * power for power in range(1, self.degree + 1)],
            "distribution": "normal",
            "method": "ml",
            "transform": {column: name for column, name in transforms.items() if name},
            **{keyword: value for keyword, value in fixed.items() if value is not None},
        }
        # A fixed intercept is the curve's height at 0, which it is only while the powers are not centred.
        return keywords if self.intercept is None else keywords | {"center_polynomials": False}

    @property
    def name(self) -> str:
        parts = ["Linear Fit" if self.degree == 1 else f"Polynomial Fit, Degree {self.degree}"]
        if self.response_transform or self.predictor_transform:
            axes = transformed_name("Y", self.response_transform), transformed_name("X", self.predictor_transform)
            parts.append(" on ".join(axes))
        fixed = {"Intercept": self.intercept, "Slope": self.slope}
        return ", ".join(parts + [f"{term} {value}" for term, value in fixed.items() if value is not None])


def can_overlay(fit: Fitted, response: str, predictor: str) -> bool:
    """Whether the fit predicts this response, in its own units, from this predictor alone."""
    spec = fit.spec
    alone = fit.design.columns == (predictor,) and not (spec.offset or spec.exposure)
    measured = fit.family.response == "numbers" and fit.family.has_intercept
    as_levels = predictor in (*spec.categorical, *spec.ordinal)
    return spec.response == response and alone and measured and not as_levels


@computing()
def scatterplot(
    predictor: pd.Series,
    response: pd.Series,
    curves: Mapping[str, tuple[Fitted, int | None]],
    *,
    confidence: bool = True,
    prediction: bool = False,
) -> Plot:
    """`curves` holds, by name, each fit and its Solution ID. They take the palette's colours in turn."""
    x, y = as_numbers(predictor), as_numbers(response)
    complete = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
    low, high = (y[complete].min(), y[complete].max()) if complete.size else (-np.inf, np.inf)
    window = (low - REACH * (high - low), high + REACH * (high - low))
    drawn, captions = complete, []
    if len(complete) > MOST_POINTS:
        drawn = np.sort(np.random.default_rng(0).choice(complete, MOST_POINTS, replace=False))
        captions.append(f"A random {MOST_POINTS:,} of the {len(complete):,} rows are drawn. The fits use them all.")
    bands = ["Indiv"] * prediction + ["Mean"] * confidence
    fitted = [
        series
        for colour, (name, (fit, solution)) in enumerate(curves.items())
        for series in _curve(name, Solution(fit, solution), bands, colour, window)
    ]
    points = Series("", "points", x[drawn], y[drawn], colour=POINT_COLOUR)
    layers = sorted([points, *fitted], key=lambda series: ("band", "points", "line").index(series.mark))
    title = f"{response.name} by {predictor.name}"
    return Plot(title, str(predictor.name), str(response.name), tuple(layers), captions=tuple(captions))


def _curve(name: str, solution: Solution, bands: list[str], colour: int, window: tuple[float, float]) -> list[Series]:
    """Drawn only over the values that the fit has seen."""
    fit = solution.fitted
    column = fit.table[fit.design.columns[0]]
    seen = as_numbers(column)[fit.data.rows]
    x = np.linspace(np.nanmin(seen), np.nanmax(seen), CURVE_POINTS)
    model = solution.model(with_covariance=bool(bands))
    scores = model.predict(pd.DataFrame({column.name: x}), intervals=bool(bands))
    lower, upper = limit_titles(fit.spec.significance)

    def limit(title: str) -> Floats:
        return np.clip(scores[title].to_numpy(float), *window)

    y = scores["Predicted"].to_numpy(float)
    line = Series(name, "line", x, np.where((y >= window[0]) & (y <= window[1]), y, np.nan), colour=colour)
    offered = [band for band in bands if f"{lower} {band}" in scores]
    return [*(Series(name, "band", x, y, limit(f"{lower} {b}"), limit(f"{upper} {b}"), colour) for b in offered), line]

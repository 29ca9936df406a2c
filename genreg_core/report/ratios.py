"""Odds, rate, hazard and mean ratios, as a table and a forest plot."""

from functools import partial

import numpy as np
import pandas as pd

from genreg_core.arrays import Bools
from genreg_core.families.zero_inflated import ZeroInflated
from genreg_core.fitted import Fitted
from genreg_core.inference.model import limit_titles
from genreg_core.inference.solution import Solution
from genreg_core.report.blocks import Block, Plot, Series, Table, Text
from genreg_core.report.contrasts import Compared, compare, contrasts_of
from genreg_core.report.estimates import SELECTION_CAPTION, TEST_KINDS
from genreg_core.report.section import Section

RATIOS = ("Odds Ratio", "Rate Ratio", "Hazard Ratio", "Mean Ratio")
MOST_PLOTTED = 40
SEPARATED = "The data are separated here, so the size of this ratio means little."


def _captions(fitted: Fitted) -> tuple[str, ...]:
    family, spec, levels = fitted.family, fitted.spec, fitted.data.levels
    captions = []
    if family.response == "levels" and family.has_reference:
        captions.append(f"These are the odds of each level against '{levels[-1]}'.")
    elif family.response == "levels":
        captions.append(f"These are the odds of a lower level: above 1 is towards '{levels[0]}'.")
    elif spec.event is not None:
        captions.append(f"These are the odds of '{spec.event}'.")
    elif family.response == "events" and isinstance(family, ZeroInflated):
        captions.append("These are the odds in rows that are not extra zeros.")
    if not fitted.method.unpenalized:
        captions.append("The estimates are shrunk, which pulls the ratios towards 1.")
    if fitted.method.kind != "single":
        captions += ["Effects that are out of the model have a ratio of 1, and are not listed."] * fitted.method.selects
        captions.append(SELECTION_CAPTION)
    return tuple(captions)


def ratios(solution: Solution, *, ranges: bool = True) -> list[Block]:
    """A ratio over a range gives away a column's extremes, each of which is one row's value."""
    fitted, contrasts = solution.fitted, [c for c in contrasts_of(solution) if ranges or not c.spans_range]
    name = str(fitted.family.ratio)
    if not contrasts:
        return [Text(f"{name}s", ("This solution has no effects, so every ratio is 1.",))]
    compared, prefixes = compare(solution, contrasts), fitted.family.predictor_names(fitted.data.levels)
    found = compared.estimates
    index = pd.Index([prefix + c.label for prefix in prefixes for c in contrasts], name="Comparison", dtype=object)
    limits = dict(zip(limit_titles(found.significance), np.exp(found.limits), strict=True))
    frame = pd.DataFrame({name: np.exp(found.values), **limits, "Prob > ChiSquare": found.p_values}, index)
    notes = np.array([contrast.note for contrast in contrasts] * len(prefixes), dtype=object)
    frame["Note"] = pd.Series(np.where(compared.unsupported & ~compared.zeroed, SEPARATED, notes), index, object)
    table = Table(f"{name}s", frame, TEST_KINDS, dimmed=compared.zeroed.tolist(), captions=_captions(fitted))
    return [table, *_forest_plot(frame, compared, np.tile([c.spans_range for c in contrasts], len(prefixes)))]


def _forest_plot(frame: pd.DataFrame, compared: Compared, spans_range: Bools) -> list[Plot]:
    """Ratios over a range are drawn apart, since they would squash the others."""
    name, (ratio, low, high) = frame.columns[0], frame.iloc[:, :3].to_numpy().T
    found = compared.estimates
    drawable = ~compared.zeroed & ~compared.unsupported & (ratio > 0) & np.isfinite(ratio) & ~np.isinf(high)
    strength = np.abs(found.values if np.isnan(found.errors).all() else np.nan_to_num(found.ratios))
    plots = []
    for title, members in ((f"{name} Plot", ~spans_range), (f"{name}s over Each Range", spans_range)):
        rows, captions = np.flatnonzero(drawable & members), []
        if len(rows) > MOST_PLOTTED:
            captions.append(f"The {MOST_PLOTTED} clearest of {len(rows):,} ratios are drawn.")
            rows = np.sort(rows[np.argsort(-strength[rows], kind="stable")[:MOST_PLOTTED]])
        if rows.size:
            labels = frame.index[rows].tolist()
            series = (
                Series("", "intervals", ratio[rows], labels, low[rows], high[rows]),
                Series("No change", "reference", np.ones(2), [labels[0], labels[-1]]),
            )
            plots.append(Plot(title, name, "Comparison", series, log_x=True, captions=tuple(captions)))
    return plots


def _has_ratio(name: str, fitted: Fitted) -> bool:
    return fitted.family.ratio == name


SECTIONS = tuple(
    Section(
        f"{name}s",
        ratios,
        partial(_has_ratio, name),
        "Estimates",
        shows_rows=True,
        without_rows=partial(ratios, ranges=False),
    )
    for name in RATIOS
)

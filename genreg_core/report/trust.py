"""Which terms can be trusted: stability selection, and tests that allow for the search."""

import numpy as np
import pandas as pd

from genreg_core.arrays import Bools, Floats, Ints
from genreg_core.errors import counted, listing
from genreg_core.fitted import Fitted
from genreg_core.inference import wald
from genreg_core.inference.model import limit_titles
from genreg_core.inference.solution import Solution
from genreg_core.report import formatting
from genreg_core.report.blocks import Block, NumberKind, Plot, Series, Table, Text
from genreg_core.report.path_plots import path_plots
from genreg_core.report.section import Section
from genreg_core.report.study_columns import ADJUSTED, FREQUENCY, STUDY_KINDS, selection_frequencies
from genreg_core.studies.sample_splitting import SAMPLE_SPLITTING, adjusted_tests, has_sample_splitting
from genreg_core.studies.stability import STABILITY, Stability, has_stability, stability_of

STABILITY_TITLE, ADJUSTED_TITLE = "Stability Selection", "Selection-Adjusted Tests"
STABLE = 0.9
TOLERATED_FALSE = 1.0
MOST_DRAWN = 30
KINDS: dict[str, NumberKind] = STUDY_KINDS | {"Naive p-value": "p_value", "Splits Tested": "count"}


def _slope_estimates(solution: Solution) -> Floats:
    return wald.estimate_values(solution, scaled=False)[len(solution.fitted.intercept_rows) :]


def _ranked_table(
    solution: Solution, title: str, columns: dict[str, Floats], listed: Bools, ranks: Floats, captions: list[str]
) -> Table:
    """The listed slopes and those in the shown solution, lowest rank first."""
    fitted, estimates = solution.fitted, _slope_estimates(solution)
    rows = np.flatnonzero(listed | (estimates != 0))
    rows = rows[np.argsort(ranks[rows], kind="stable")]
    cells = {name: values[rows] for name, values in ({"Estimate": estimates} | columns).items()}
    frame = pd.DataFrame(cells, fitted.term_index[len(fitted.intercept_rows) + rows])
    optional = tuple({"Splits Tested"} & columns.keys())
    return Table(title, frame, KINDS, optional, (estimates[rows] == 0).tolist(), True, tuple(captions))


def _halves_caption(fitted: Fitted, failed: int, noun: str) -> str:
    column = fitted.spec.fold_group or fitted.spec.fold_time
    together = f" Rows that share a value of '{column}' stay together." if column else ""
    without_fit = f" {counted(failed, noun)} had no fit, which counts against every term." if failed else ""
    return f"The seed is {fitted.spec.seed}.{together}{without_fit}"


def _strictest_useful(fitted: Fitted) -> int | None:
    """The solution with the largest models whose bound is still tolerable. It looks at no single term."""
    found = fitted.once(stability_of)
    sizes = found.mean_sizes
    sizes = np.where(found.bound(sizes, STABLE) <= TOLERATED_FALSE, sizes, 0)
    return int(np.argmax(sizes)) if sizes.any() else None


def _verdict(solution: Solution, found: Stability, mean_size: float) -> Text:
    fitted, frequencies = solution.fitted, found.frequencies(solution.id)
    order = np.argsort(-frequencies, kind="stable")[: np.count_nonzero(frequencies >= STABLE)]
    often = f"in at least {STABLE:.0%} of {found.halves} random halves of the rows"
    names = listing((fitted.slope_labels[slope] for slope in found.slopes[order]), len(order))
    bound = float(found.bound(mean_size, STABLE))
    sentences = [f"At this solution, {names or 'no term'} {'are' if len(order) > 1 else 'is'} selected {often}."]
    if order.size:
        sentences.append(
            f"A half selects {formatting.brief(mean_size)} of the {found.candidates:,} terms on average, so the "
            f"expected number of terms that get there by chance is at most {formatting.brief(bound, 2)}"
            + (", which is too many to vouch for any of them." if bound >= len(order) else ".")
        )
    strict = fitted.once(_strictest_useful)
    actions = []
    if bound > TOLERATED_FALSE and strict is not None:
        actions.append((f"Show Solution {strict}, where the bound is at most {TOLERATED_FALSE:g}", strict))
    return Text("Stable Terms", (" ".join(sentences),), actions=tuple(actions))


def _stability_curves(fitted: Fitted) -> tuple[Floats, str, Ints, tuple[Series, ...]] | None:
    """The Solution Path's axis, the solutions within its reach, and the curves of the terms that rise first."""
    plots, found = path_plots(fitted), fitted.once(stability_of)
    if plots is None:
        return None
    shown = np.flatnonzero(plots.x <= plots.x_end)
    drawn = np.argsort(-found.counts.sum(axis=0, dtype=int), kind="stable")[:MOST_DRAWN]
    curves = found.counts[np.ix_(shown, drawn)].T / found.halves
    series = tuple(
        Series(fitted.slope_labels[slope], "line", plots.x[shown], curve, colour=place)
        for place, (slope, curve) in enumerate(zip(found.slopes[drawn], curves, strict=True))
    )
    return plots.x, plots.x_title, shown, series


def _stability_path(solution: Solution, found: Stability) -> list[Plot]:
    if (curves := solution.fitted.once(_stability_curves)) is None:
        return []
    x, x_title, shown, series = curves
    guides = (
        Series("", "reference", np.array([x[shown].min(), x[shown].max()]), np.full(2, STABLE)),
        Series("", "solution", np.full(2, x[solution.id]), np.array([0.0, 1.0])),
    )
    captions = [f"The red line is the shown solution, and the dashed line is {STABLE:.0%}."]
    if len(series) < len(found.slopes):
        captions[0] += f" The {len(series)} most often selected of {len(found.slopes):,} terms are drawn."
    return [Plot("Stability Path", x_title, FREQUENCY, (*series, *guides), lists_terms=True, captions=tuple(captions))]


def stability_selection(solution: Solution) -> list[Block]:
    fitted, found = solution.fitted, solution.fitted.once(stability_of)
    frequencies = selection_frequencies(solution)
    mean_size = float(np.nansum(frequencies))
    columns = {FREQUENCY: frequencies, "False Selections Bound": found.bound(mean_size, frequencies)}
    captions = [
        "The bound holds if terms without an effect are each selected no more often than the average term. "
        "It is for one solution and one frequency, chosen beforehand.",
        f"Terms that no half selects are not listed. {_halves_caption(fitted, found.failed, 'half-sample')}",
    ]
    table = _ranked_table(solution, STABILITY_TITLE, columns, frequencies > 0, -frequencies, captions)
    return [_verdict(solution, found, mean_size), *_stability_path(solution, found), table]


def selection_adjusted_tests(solution: Solution) -> list[Table]:
    fitted, study = solution.fitted, solution.fitted.studies[SAMPLE_SPLITTING]
    p_values, low, high, splits = fitted.once(adjusted_tests)
    naive, slopes = wald.estimates(solution, scaled=False), slice(len(fitted.intercept_rows), None)
    lower, upper = limit_titles(fitted.spec.significance)
    unbounded = np.where(np.isinf(low) & np.isinf(high), np.nan, 1)
    columns = {
        "Naive p-value": naive.p_values[slopes],
        ADJUSTED: p_values,
        f"Naive {lower}": naive.limits[0][slopes],
        f"Naive {upper}": naive.limits[1][slopes],
        f"Adjusted {lower}": low * unbounded,
        f"Adjusted {upper}": high * unbounded,
        "Splits Tested": splits,
    }
    captions = [
        f"In each of {int(study['splits'])} splits, a lasso chose terms on half of the rows and the other half tested "
        "them. The adjusted figures allow for that search and for the number of terms, are about the unshrunk slopes, "
        "and are the same at every solution.",
        "They are cautious: a large p-value does not show that a term has no effect. They assume that the lasso finds "
        "the real effects in half of the rows; where it misses one, a correlated term can take the credit.",
        "Terms that are out of this solution and have an adjusted p-value of 1 are not listed. "
        + _halves_caption(fitted, int(study["failed"]), "split"),
    ]
    return [_ranked_table(solution, ADJUSTED_TITLE, columns, p_values < 1, p_values, captions)]


SECTIONS = (
    Section(STABILITY_TITLE, stability_selection, has_stability, "Trust", study=STABILITY),
    Section(ADJUSTED_TITLE, selection_adjusted_tests, has_sample_splitting, "Trust", study=SAMPLE_SPLITTING),
)

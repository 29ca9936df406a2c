"""The Solution Path and the Validation Plot. The page lays the red line over them."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from genreg_core.arrays import Bools, Floats
from genreg_core.render.figures import GREY, INK, Figure, Trace, axis, band_trace, base_layout
from genreg_core.report.glossary import explain
from genreg_core.report.palette import PALETTE

if TYPE_CHECKING:
    from genreg_core.report.path_plots import PathPlots

MOST_PATHS = 1000
ZONE_COLOURS = {"green": "rgba(0,158,115,0.24)", "yellow": "rgba(240,210,60,0.26)"}
ZONE_HEIGHTS_SHOWN = 5
LONGEST_TAIL = 2.5


def paths_payload(plots: "PathPlots") -> dict[str, Any]:
    x = np.asarray(plots.x, dtype=float)
    x_end = _axis_end(plots, x)
    near = x <= x_end
    sizes = np.abs(plots.estimates[near]).max(axis=0, initial=0)
    drawn = np.argsort(-sizes, kind="stable")[:MOST_PATHS]
    # Colours are dealt out in this order, so the terms that matter in the first solution shown differ in colour.
    drawn = drawn[np.argsort(-np.abs(plots.estimates[plots.initial, drawn]), kind="stable")]
    estimates = plots.estimates[:, drawn]
    traces, spans = _path_traces(x, estimates)
    near_y, whole_y = _padded(np.append(estimates[near], 0)), _padded(np.append(estimates, 0))
    layout = _layout(plots, x, "Scaled Parameter Estimates", [near_y, whole_y], zeroline=True, zerolinecolor="#c6ccd6")
    caption = f"The {len(drawn):,} largest of {len(sizes):,} paths" if len(drawn) < len(sizes) else ""
    return {
        "x": x,
        "xEnd": x_end,
        "ranges": {
            "near": {"x": _padded(x[near], 0.02), "y": near_y},
            "whole": {"x": _padded(x, 0.02), "y": whole_y},
        },
        "path": {"data": traces, "layout": layout},
        "caption": caption,
        "terms": [[plots.terms[term], *span] for term, span in zip(drawn, spans, strict=True)],
        "validation": None if plots.criterion is None else _validation(plots, x, np.asarray(plots.criterion), near),
        "help": {name: explain(name) for name in ("Solution Path", "Validation Plot", "Green zone", "Yellow zone")},
    }


def _axis_end(plots: "PathPlots", x: Floats) -> float:
    """Among correlated terms the last few penalized solutions can leap too, and squash the rest as badly."""
    reach = LONGEST_TAIL * max(np.quantile(x, 0.9, method="higher"), x[plots.best], x[plots.initial])
    return float(min(plots.x_end, x[x <= reach].max()) if reach > 0 else plots.x_end)


def _padded(values: Floats, share: float = 0.06) -> list[float]:
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)
    padding = share * (high - low) or 0.05 * abs(high) or 1.0
    return [low - padding, high + padding]


def _margin(y_ranges: list[list[float]]) -> dict[str, Any]:
    """Fixed, so that the page knows where the plotting area is, with room for the longest likely tick label."""
    lengths = [
        len(f"{end:,.{max(0, -math.floor(math.log10((high - low) / 4)))}f}")
        for low, high in y_ranges
        for end in (low, high)
    ]
    return {"l": 36 + 6 * min(max(4, *lengths), 11), "r": 18, "t": 14, "b": 40, "autoexpand": False}


def _layout(plots: "PathPlots", x: Floats, y_title: str, y_ranges: list[list[float]], **y_settings: Any) -> Figure:
    few_steps = bool(np.array_equal(x, np.round(x))) and np.ptp(x) <= 12
    x_axis = axis(plots.x_title, automargin=False, showgrid=False, **({"dtick": 1} if few_steps else {}))
    y_axis = axis(y_title, automargin=False, **y_settings)
    best = {"type": "line", "x0": x[plots.best], "x1": x[plots.best], "yref": "paper", "y0": 0, "y1": 1}
    best["line"] = {"color": INK, "width": 1, "dash": "4px,3px"}
    return base_layout(xaxis=x_axis, yaxis=y_axis, margin=_margin(y_ranges), hovermode=False, shapes=[best])


def _path_traces(x: Floats, estimates: Floats) -> tuple[list[Trace], list[tuple[int, int, int]]]:
    """One trace for each colour, with gaps between its terms, which draws six times faster than one for each term.

    Each term's span says which trace holds it, and from where to where.
    """
    pieces: list[list[Floats]] = [[] for _ in PALETTE]
    lengths = [0] * len(PALETTE)
    spans = []
    for term, path in enumerate(estimates.T):
        colour = term % len(PALETTE)
        first = max(0, int(np.argmax(path != 0)) - 1)
        pieces[colour].append(np.array([[*x[first:], np.nan], [*path[first:], np.nan]]))
        spans.append((colour, lengths[colour], lengths[colour] + len(x) - first))
        lengths[colour] += len(x) - first + 1
    width = 1.75 if len(spans) <= 20 else 1.25 if len(spans) <= 100 else 0.9
    traces = []
    for colour_code, parts in zip(PALETTE, pieces, strict=True):
        if parts:
            along, height = np.hstack(parts)
            line = {"color": colour_code, "width": width}
            traces.append({"type": "scatter", "mode": "lines", "x": _short(along), "y": _short(height), "line": line})
    return traces, spans


def _short(values: Floats) -> Floats:
    """Single precision halves the payload, where the values lie within its range."""
    largest = np.nanmax(np.abs(values))
    return values.astype(np.float32) if 1e-25 < largest < 1e35 else values


def _validation(plots: "PathPlots", x: Floats, criterion: Floats, near: Bools) -> dict[str, Any]:
    curve = {"type": "scatter", "mode": "lines+markers" if len(x) <= 40 else "lines", "x": x}
    traces = [curve | {"y": criterion, "line": {"color": "#1b2430", "width": 1.75}, "marker": {"size": 5}}]
    extent = [criterion]
    if plots.spread is not None:
        extent += [criterion - plots.spread, criterion + plots.spread]
        traces.insert(0, band_trace(x, extent[1], extent[2], INK))
    if plots.training is not None:
        extent.append(plots.training)
        traces.insert(0, curve | {"mode": "lines", "y": plots.training, "line": {"color": GREY, "width": 1.5}})
    zones = {name: zone for name, zone in (("green", plots.green), ("yellow", plots.yellow)) if zone is not None}
    curves = np.array(extent)
    close = _close_range(criterion[near], curves[:, plots.best], curves[:, near], list(zones.values()))
    whole = _padded(np.append(curves, list(zones.values())))
    layout = _layout(plots, x, plots.criterion_title, [close, whole])
    for name, (low, high) in zones.items():
        band = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "y0": low, "y1": high, "layer": "below"}
        layout["shapes"].append(band | {"fillcolor": ZONE_COLOURS[name], "line": {"width": 0}})
    return {
        "figure": {"data": traces, "layout": layout},
        "criterion": criterion,
        "zones": list(zones),
        "spread": plots.spread is not None,
        "training": plots.training is not None,
        "close": close,
        "whole": whole,
    }


def _close_range(criterion: Floats, at_best: Floats, curves: Floats, zones: list[tuple[float, float]]) -> list[float]:
    """A vertical range in which the zones can be read, though the worst solutions may lie above it."""
    finite = criterion[np.isfinite(criterion)]
    if not finite.size:
        return _padded(at_best)
    if zones:
        low, high = np.min(zones), np.max(zones)
        ceiling = max(high, min(finite.max(), low + ZONE_HEIGHTS_SHOWN * (high - low)))
        return _padded(np.append(at_best, [low, ceiling]))
    # An overfitted end can be worse than the first solution by orders of magnitude.
    ceiling = finite[0] + (finite[0] - finite.min()) if finite[0] > finite.min() else np.median(finite)
    return _padded(np.append(curves[curves <= ceiling], at_best))

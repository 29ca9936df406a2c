"""Plot blocks as Plotly figures. They are plain dicts, because plotly's own classes validate slowly."""

from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np

from genreg_core.arrays import Floats
from genreg_core.report.blocks import Plot, Series
from genreg_core.report.palette import PALETTE

Figure = dict[str, Any]
Trace = dict[str, Any]

INK = "#4a5565"
GREY = "#949dab"
RED = "#d62728"
FONT = 'Inter, system-ui, -apple-system, "Segoe UI", Roboto, "Helvetica Neue", Arial, sans-serif'
MOST_LEGEND_ENTRIES = 12
PLOT_HEIGHT = 300
CATEGORY_HEIGHT = 20


def plain(text: object) -> str:
    """Plotly reads tags and entities in any text, and fills in %{fields} in templates."""
    return escape(str(text), quote=False).replace("%{", "&#37;{")


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def axis(title: str, **settings: Any) -> dict[str, Any]:
    return {
        "title": {"text": plain(title), "standoff": 8, "font": {"size": 11}},
        "gridcolor": "#eef0f4",
        "linecolor": "#c6ccd6",
        "showline": True,
        "zeroline": False,
        "automargin": True,
        "exponentformat": "e",
        "minexponent": 6,
        "separatethousands": True,
        "ticklabelstandoff": 4,
        **settings,
    }


def base_layout(**settings: Any) -> dict[str, Any]:
    return {
        "font": {"family": FONT, "size": 11, "color": INK},
        "paper_bgcolor": "#fff",
        "plot_bgcolor": "#fff",
        "margin": {"l": 56, "r": 12, "t": 8, "b": 42},
        "showlegend": False,
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "#1b2430", "bordercolor": "#1b2430", "font": {"family": FONT, "color": "#fff"}},
        **settings,
    }


def band_trace(x: Any, low: Floats, high: Floats, colour: str) -> Trace:
    drawn = np.isfinite(low) & np.isfinite(high)
    along = np.asarray(x)[drawn]
    return {
        "type": "scatter",
        "mode": "lines",
        "x": np.concatenate([along, along[::-1]]),
        "y": np.concatenate([low[drawn], high[drawn][::-1]]),
        "fill": "toself",
        "fillcolor": translucent(colour, 0.14),
        "line": {"width": 0},
        "hoverinfo": "skip",
        "showlegend": False,
    }


def plot_figure(plot: Plot) -> Figure:
    traces = [_trace(series) for series in plot.series]
    names = {trace["name"] for trace in traces if trace["showlegend"]}
    x_axis = axis(plot.x_title, **({"type": "log", "minorloglabels": "complete"} if plot.log_x else {}))
    y_axis = axis(plot.y_title)
    height = PLOT_HEIGHT
    if any(_is_text(series.x) for series in plot.series):
        x_axis |= {"type": "category", "showgrid": False}
    if categories := {label for series in plot.series if _is_text(series.y) for label in series.y}:
        y_axis |= {"type": "category", "autorange": "reversed"}
        height = max(height // 2, 80 + CATEGORY_HEIGHT * min(len(categories), 60))
    layout = base_layout(xaxis=x_axis, yaxis=y_axis, height=height, showlegend=1 < len(names) <= MOST_LEGEND_ENTRIES)
    return {"data": traces, "layout": layout}


def _is_text(values: Floats | Sequence[str]) -> bool:
    return len(values) > 0 and isinstance(next(iter(values)), str)


def _coordinates(values: Floats | Sequence[str]) -> Any:
    return [plain(label) for label in values] if _is_text(values) else np.asarray(values, dtype=float)


def _trace(series: Series) -> Trace:
    colour = PALETTE[series.colour % len(PALETTE)]
    name, x, y = plain(series.name), _coordinates(series.x), _coordinates(series.y)
    if series.mark == "band":
        return band_trace(x, np.asarray(series.low, float), np.asarray(series.high, float), colour) | {"name": name}
    point = ", ".join(f"%{{{side}{'' if _is_text(values) else ':.5~g'}}}" for side, values in (("x", x), ("y", y)))
    trace = {"type": "scatter", "name": name, "x": x, "y": y, "showlegend": bool(name)}
    trace["hovertemplate"] = f"{name}{'<br>' * bool(name)}{point}<extra></extra>"
    return trace | _mark(series, colour)


def _mark(series: Series, colour: str) -> Trace:
    match series.mark:
        case "points":
            size, opacity = (7, 0.8) if len(series.x) <= 100 else (5, 0.55) if len(series.x) <= 1000 else (3.5, 0.4)
            return {"mode": "markers", "marker": {"color": colour, "size": size, "opacity": opacity}}
        case "bars":
            return {"type": "bar", "marker": {"color": colour}, "orientation": "h" if _is_text(series.y) else "v"}
        case "intervals":
            x = np.asarray(series.x, dtype=float)
            arms = {"array": np.asarray(series.high) - x, "arrayminus": x - np.asarray(series.low), "symmetric": False}
            whiskers = {"type": "data", "color": colour, "thickness": 1.5, "width": 0, **arms}
            return {"mode": "markers", "marker": {"color": colour, "size": 7}, "error_x": whiskers}
        case "dashes":
            return {"mode": "lines", "line": {"color": colour, "width": 1.5, "dash": "5px,3px"}}
        case "reference" | "solution":
            line = {"color": RED} if series.mark == "solution" else {"color": GREY, "width": 1, "dash": "4px,3px"}
            return {"mode": "lines", "line": line, "showlegend": False, "hoverinfo": "skip", "hovertemplate": ""}
        case _:
            shape = "hv" if series.mark == "steps" else "linear"
            return {"mode": "lines", "line": {"color": colour, "width": 1.75, "shape": shape}}

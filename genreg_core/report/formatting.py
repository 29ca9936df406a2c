"""The one formatter. Every number that a user reads, on the page, in a terminal or in a sentence, is written here."""

import math
from collections.abc import Callable
from numbers import Real

import numpy as np
import pandas as pd

from genreg_core.report.blocks import NumberKind

SMALLEST_P_VALUE = 0.0001


def number(value: float) -> str:
    """Four decimals, so that columns line up, unless that would hide a small value or pad a large or whole one."""
    size = abs(value)
    if not math.isfinite(size):
        return "" if math.isnan(size) else "Infinity" if value > 0 else "-Infinity"
    if size == 0:
        return "0"
    if size < 1e-4 or size >= 1e11:
        return f"{value:.3e}"
    if size < 0.01:
        return f"{value:#.3g}"
    if size >= 1e7 or size == int(size):
        return f"{value:,.0f}"
    return f"{value:,.2f}" if size >= 1e4 else f"{value:,.4f}"


def brief(value: float, digits: int = 3) -> str:
    """A few significant digits, for a sentence or a label."""
    if value == 0 or not math.isfinite(value):
        return number(value)
    if not 1e-4 <= abs(value) < 1e11:
        return f"{value:.{digits}g}"
    decimals = max(0, digits - 1 - math.floor(math.log10(abs(value))))
    text = f"{value:,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def p_value(value: float) -> str:
    if math.isnan(value):
        return ""
    return "<.0001" if value < SMALLEST_P_VALUE else f"{value:.4f}"


def count(value: float) -> str:
    """A whole number. Sums of weights and effective degrees of freedom keep their fraction."""
    if math.isfinite(value) and value != 0 and math.isclose(value, round(value), rel_tol=1e-9):
        return f"{round(value):,}"
    return number(value)


def percent(value: float) -> str:
    """A fraction of one, as a percentage that never rounds to nothing or to everything."""
    if not math.isfinite(value):
        return number(value)
    if 0 < value < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= value < 1 else f"{value:,.1%}"


FORMATS: dict[NumberKind, Callable[[float], str]] = {
    "number": number,
    "count": count,
    "p_value": p_value,
    "percent": percent,
}


def cell(value: object, kind: NumberKind = "number") -> str:
    """Any value that a table may hold."""
    if isinstance(value, float):
        return FORMATS[kind](value) if value == value else ""
    if isinstance(value, str):
        return value
    if isinstance(value, bool | np.bool_):
        return "Yes" if value else "No"
    if isinstance(value, Real):
        return FORMATS[kind](float(value))
    return "" if value is None or value is pd.NA or value is pd.NaT else str(value)

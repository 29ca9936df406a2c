"""Every section of a report, in order. A new table is one function, listed in its module's SECTIONS."""

from genreg_core.report import (
    diagnostics,
    estimates,
    least_squares,
    logistic,
    model_summary,
    more_tables,
    plain_summary,
    profiler,
    ratios,
    steps,
    trust,
)

_MODULES = (
    plain_summary,
    estimates,
    model_summary,
    steps,
    least_squares,
    logistic,
    ratios,
    diagnostics,
    profiler,
    more_tables,
    trust,
)
SECTIONS = tuple(section for module in _MODULES for section in module.SECTIONS)

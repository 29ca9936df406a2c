"""The work that jobs do. Each task reads one file and writes another, so it can run on any machine."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import genreg_core as gr
from genreg_core.progress import Progress, portion

Task = Callable[..., Any]
"""Called as task(source, target, progress, **arguments)."""


def warm_up() -> None:
    from genreg_core import fitting

    fitting.warm_up()


def fit_table(source: Path, target: Path, progress: Progress, keywords: dict[str, Any]) -> str:
    """Returns the fit's title."""
    from dashboard.store.tables import load_table

    progress(0, "Reading the table")
    fit = gr.fit(load_table(source), progress=portion(progress, 0, 0.98), **keywords)
    progress(0.98, "Saving the fit")
    fit.save(target)
    return fit.title


def run_study(source: Path, target: Path, progress: Progress, study: str) -> None:
    progress(0, "Reading the fit")
    fit = gr.load_fit(source)
    fit.run_study(study, portion(progress, 0, 0.98))
    progress(0.98, "Saving the results")
    fit.save(target)

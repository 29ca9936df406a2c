"""The work that jobs do. Each task reads one file and writes another, so it can run on any machine.

The statistics are imported inside the tasks, so that a new worker is guarded before the slow imports begin.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import genreg_core as gr
from genreg_core.progress import Progress, portion

Task = Callable[..., Any]
"""Called as task(source, target, progress, **arguments)."""


def warm_up(fully: bool = True) -> None:
    """Short of fully, it prepares only the default fit and report, which after installing is far quicker."""
    from genreg_core import fitting

    if fully:
        fitting.warm_up()
    else:
        str(gr.fit(gr.load_example("diabetes"), response="Y").report())


def fit_table(source: Path, target: Path, progress: Progress, keywords: dict[str, Any]) -> str:
    """Returns the fit's title."""
    from dashboard.store.tables import load_table
    from genreg_core.first_use import announcing_compilation

    progress(0, "Reading the table")
    with announcing_compilation(portion(progress, 0, 0.98)) as report:
        fit = gr.fit(load_table(source), progress=report, **keywords)
    progress(0.98, "Saving the fit")
    fit.save(target)
    return fit.title


def run_study(source: Path, target: Path, progress: Progress, study: str) -> None:
    from genreg_core.first_use import announcing_compilation

    progress(0, "Reading the fit")
    fit = gr.load_fit(source)
    with announcing_compilation(portion(progress, 0, 0.98)) as report:
        fit.run_study(study, report)
    progress(0.98, "Saving the results")
    fit.save(target)

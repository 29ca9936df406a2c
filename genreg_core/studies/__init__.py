"""Slow work on a finished fit, done on request and then kept with it."""

from collections.abc import Callable

from genreg_core.fitted import Fitted, StudyResult
from genreg_core.numerics.threads import computing
from genreg_core.progress import Progress, silent
from genreg_core.studies.likelihood_ratios import likelihood_ratio_study
from genreg_core.studies.sample_splitting import SAMPLE_SPLITTING, sample_splitting_study
from genreg_core.studies.stability import STABILITY, stability_study

STUDIES: dict[str, Callable[[Fitted, Progress], StudyResult]] = {
    "likelihood_ratios": likelihood_ratio_study,
    STABILITY: stability_study,
    SAMPLE_SPLITTING: sample_splitting_study,
}


def run_study(fitted: Fitted, name: str, progress: Progress = silent) -> StudyResult:
    if name not in fitted.studies:
        with computing():
            fitted.studies[name] = STUDIES[name](fitted, progress)
    return fitted.studies[name]

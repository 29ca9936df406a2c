"""How long computations report their advance. A callback may raise to cancel the work."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Receives the finished fraction, from 0 to 1, and what is being done."""


def silent(fraction: float, stage: str) -> None:
    """The callback for callers that do not watch."""


def portion(progress: Progress, start: float, end: float, stage: str | None = None) -> Progress:
    """A callback for one part of a job, which fills the range from start to end of the whole."""
    return lambda fraction, inner_stage: progress(start + (end - start) * fraction, stage or inner_stage)

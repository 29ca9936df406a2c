"""Says so while numba compiles a kernel, which would otherwise look like a hang."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from numba.core import event

from genreg_core.progress import Progress

COMPILING = "Compiling the solver. This happens once after installing, and can take a minute"


class _Announcer(event.Listener):
    def __init__(self, progress: Progress) -> None:
        self._progress, self._last, self._depth = progress, (0.0, "Starting"), 0

    def report(self, fraction: float, stage: str) -> None:
        self._last = (fraction, stage)
        self._progress(fraction, COMPILING if self._depth else stage)

    def on_start(self, event: event.Event) -> None:
        self._count(1)

    def on_end(self, event: event.Event) -> None:
        self._count(-1)

    def _count(self, change: int) -> None:
        self._depth += change  # Kernels compile the kernels that they call, all under numba's lock.
        with suppress(Exception):  # A callback that cancels must not raise inside the compiler.
            self.report(*self._last)


@contextmanager
def announcing_compilation(progress: Progress) -> Iterator[Progress]:
    """Yields the callback to use in place of `progress`. Loading a kernel from the cache is not announced."""
    announcer = _Announcer(progress)
    with event.install_listener("numba:compile", announcer):
        yield announcer.report

"""What both executors share: concurrent.futures, with progress and with stopping work that has begun."""

import errno
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Executor, Future
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from dashboard.jobs.tasks import Task
from dashboard.tracing import trace
from genreg_core.errors import InputError
from genreg_core.progress import Progress

SMALLER = "Try fewer effects, folds or grid points"
POLL_SECONDS = 0.1


class JobFailed(Exception):
    """A failure that is not the input's fault. The message is for the user and the details are for the log."""

    def __init__(self, message: str, details: str = "") -> None:
        super().__init__(message, details)
        self.message, self.details = message, details


class JobFuture(Future[Any]):
    def __init__(self) -> None:
        super().__init__()
        self.progress = (0.0, "Starting")
        self.stopping = threading.Event()

    def stop(self) -> None:
        """Like cancel, but work that has begun also ends soon, with a CancelledError."""
        self.stopping.set()
        self.cancel()


@dataclass(frozen=True)
class Call:
    task: Task
    source: Path
    target: Path
    arguments: dict[str, Any]

    def __call__(self, progress: Progress) -> Any:
        """Raises only errors that any process can unpickle, and that are safe to show and to log."""
        try:
            return self.task(self.source, self.target, progress, **self.arguments)
        except (InputError, CancelledError):
            raise
        except MemoryError:
            raise JobFailed(f"There is not enough memory for this. {SMALLER}.") from None
        except Exception as error:
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise OSError(error.errno, error.strerror) from None
            message = f"GenReg met an unexpected error ({type(error).__name__}). The server's log says where."
            raise JobFailed(message, trace(error)) from None


def throttled(progress: Progress) -> Progress:
    """Passes on a new stage at once, and other reports a few times a second. Solvers may report from many threads."""
    lock, last_time, last_stage = threading.Lock(), 0.0, ""

    def report(fraction: float, stage: str) -> None:
        nonlocal last_time, last_stage
        with lock:
            if stage != last_stage or time.monotonic() - last_time >= POLL_SECONDS / 2:
                progress(float(fraction), stage)
                last_time, last_stage = time.monotonic(), stage

    return report


class JobExecutor(Executor):
    """Runs calls in the order of their arrival, a fixed number at once, each watched by a thread."""

    def __init__(self, slots: int, job_seconds: float) -> None:
        self._job_seconds = job_seconds
        self._queue: SimpleQueue[tuple[JobFuture, Call] | None] = SimpleQueue()
        self._threads = [threading.Thread(target=self._serve, args=(slot,), daemon=True) for slot in range(slots)]
        self._unfinished: set[JobFuture] = set()
        self._closing = threading.Event()
        self._started = False
        self._lock = threading.RLock()

    @property
    def preparing(self) -> bool:
        """Waiting jobs wait for a worker to start, and not for other jobs."""
        return False

    def start(self) -> None:
        with self._lock:
            if not self._started and not self._closing.is_set():
                self._started = True
                for thread in self._threads:
                    thread.start()

    def submit(self, fn: Task, /, source: Path, target: Path, **arguments: Any) -> JobFuture:  # type: ignore[override]
        future = JobFuture()
        with self._lock:
            if self._closing.is_set():
                raise RuntimeError("The executor has been shut down.")
            self.start()
            self._unfinished.add(future)
            future.add_done_callback(self._unfinished.discard)  # type: ignore[arg-type]
            self._queue.put((future, Call(fn, source, target, arguments)))
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Stops all work, whatever `cancel_futures` says: nobody is left to take the results."""
        with self._lock:
            self._closing.set()
        for future in self._unfinished.copy():
            future.stop()
        for _ in self._threads:
            self._queue.put(None)
        for thread in self._threads:
            if wait and thread.is_alive():
                thread.join()

    def _serve(self, slot: int) -> None:
        raise NotImplementedError

    def _settle(self, future: JobFuture, run: Callable[[], Any]) -> None:
        if future.set_running_or_notify_cancel():
            try:
                result = run()
            except Exception as error:
                future.set_exception(error)
            else:
                future.set_result(result)

    def _check_time(self, began: float) -> None:
        if time.monotonic() - began > self._job_seconds:
            raise JobFailed(
                f"This was stopped at the server's time limit of {self._job_seconds / 60:.3g} minutes. "
                f"{SMALLER}, or start GenReg with a higher --time-limit."
            )

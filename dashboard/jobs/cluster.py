"""Runs jobs on a Dask cluster whose workers have this version of GenReg. They need share no disk with the server."""

import tempfile
import time
from concurrent.futures import CancelledError
from functools import partial
from pathlib import Path
from typing import Any

from dashboard.jobs import tasks
from dashboard.jobs.futures import POLL_SECONDS, SMALLER, Call, JobExecutor, JobFailed, JobFuture, throttled
from dashboard.store.disk import new_id
from dashboard.tracing import trace
from genreg_core.errors import InputError

try:
    import distributed
except ImportError:
    raise InputError('--scheduler needs Dask. In GenReg\'s folder, run: pip install ".[dask]"') from None

CONNECT_SECONDS = 10


class DaskExecutor(JobExecutor):
    def __init__(self, address: str, slots: int | None, job_seconds: float) -> None:
        """Without a number of slots, it runs as many jobs at once as the cluster now has workers."""
        try:
            self._client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError):
            raise InputError(f"No Dask scheduler answers at {address}. Start one, or check --scheduler.") from None
        workers = self._client.nthreads()
        for worker in workers:
            distributed.fire_and_forget(self._client.submit(tasks.warm_up, workers=[worker], pure=False))
        super().__init__(slots or max(len(workers), 1), job_seconds)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        super().shutdown(wait)
        self._client.close()

    def _serve(self, slot: int) -> None:
        while waiting := self._queue.get():
            self._settle(waiting[0], partial(self._run, *waiting))

    def _run(self, future: JobFuture, call: Call) -> Any:
        future.progress = (0.0, "Sending the data to the cluster")
        source = call.source.read_bytes()
        try:
            outcome, content = self._delegate(future, call, source)
        except JobFailed:
            raise
        except Exception as error:
            raise JobFailed(
                "The Dask cluster did not finish this. It may have no workers, or one may have run out of memory or "
                f"lack this version of GenReg. {SMALLER}, or ask whoever runs the cluster.",
                trace(error),
            ) from None
        if isinstance(outcome, Exception):
            raise outcome
        call.target.write_bytes(content)
        return outcome

    def _delegate(self, future: JobFuture, call: Call, source: bytes) -> tuple[Any, bytes]:
        name, began = f"genreg-{new_id()}", time.monotonic()
        wanted, progress = distributed.Event(name, self._client), distributed.Variable(name, self._client)
        wanted.set()
        try:
            progress.set((0.0, "Waiting for a worker of the cluster"))
            sent = self._client.scatter(source, hash=False, timeout=CONNECT_SECONDS)
            remote = self._client.submit(_run_on_copy, call.task, sent, call.arguments, name, pure=False)
            while not future.stopping.wait(POLL_SECONDS):
                if remote.done():
                    return remote.result()
                fraction, stage = progress.get(timeout=CONNECT_SECONDS)
                future.progress = (fraction, stage)
                self._check_time(began)
            return CancelledError(), b""
        finally:
            wanted.clear()
            progress.delete()


def _run_on_copy(task: tasks.Task, source: bytes, arguments: dict[str, Any], name: str) -> tuple[Any, bytes]:
    """Runs on the cluster. Errors are returned, since Dask would log a raised one with the task's arguments."""
    client = distributed.get_client()
    wanted, progress = distributed.Event(name, client), distributed.Variable(name, client)

    def report(fraction: float, stage: str) -> None:
        if not wanted.is_set():
            raise CancelledError
        progress.set((fraction, stage))

    with tempfile.TemporaryDirectory(prefix="genreg-") as folder:
        call = Call(task, Path(folder, "source"), Path(folder, "target"), arguments)
        try:
            call.source.write_bytes(source)
            return call(throttled(report)), call.target.read_bytes()
        except Exception as error:
            return error, b""

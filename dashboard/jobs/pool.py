"""A bounded pool of warm worker processes.

ProcessPoolExecutor cannot stop one running job, and one dead worker breaks it for good.
"""

import logging
import multiprocessing
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from multiprocessing import resource_tracker
from queue import Empty
from typing import Any

import psutil

from dashboard.jobs import tasks
from dashboard.jobs.futures import POLL_SECONDS, SMALLER, Call, JobExecutor, JobFailed, JobFuture
from dashboard.jobs.worker import STOP, work

GRACE_SECONDS = 0.5
"""How long a job has to stop by itself, which keeps its worker warm, before the worker is killed."""
CHECK_IDLE_SECONDS = 1.0
log = logging.getLogger("genreg")


def _shield_children_from_ctrl_c() -> None:
    """A child inherits this thread's signal mask, which covers the moment before it can ignore Ctrl-C itself."""
    if sys.platform != "win32":
        resource_tracker.ensure_running()  # Starting it would undo the mask.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])


class Worker:
    def __init__(self, warm_up: Callable[[], None]) -> None:
        context = multiprocessing.get_context("spawn")  # A fork of a process with threads can deadlock.
        self.connection, far_end = context.Pipe()
        self.process = context.Process(target=work, args=(far_end, warm_up), daemon=True)
        _shield_children_from_ctrl_c()
        self.process.start()
        far_end.close()

    def memory(self) -> int:
        with suppress(psutil.Error):
            return int(psutil.Process(self.process.pid).memory_info().rss)
        return 0

    def kill(self) -> None:
        self.process.kill()
        self.process.join()
        self.connection.close()


class WorkerPool(JobExecutor):
    def __init__(
        self, workers: int, job_seconds: float, job_bytes: int, warm_up: Callable[[bool], None] = tasks.warm_up
    ) -> None:
        super().__init__(workers, job_seconds)
        self._job_bytes, self._warm_up = job_bytes, warm_up
        self._ready: set[int] = set()
        self._warmed = [threading.Event() for _ in range(workers)]

    @property
    def preparing(self) -> bool:
        return not self._ready

    def _serve(self, slot: int) -> None:
        """The first worker hurries to be ready. The second compiles every kernel, and the rest find them cached."""
        if slot:
            self._warmed[min(slot - 1, 1)].wait()
        while not self._closing.is_set():
            worker = None
            try:
                worker = Worker(partial(self._warm_up, slot > 0))
                self._await_readiness(worker)
            except (EOFError, OSError):
                self._fail_one_waiting_job()
            else:
                self._ready.add(slot)
                self._warmed[slot].set()
                self._feed(worker)
            finally:
                self._ready.discard(slot)
                if worker:
                    worker.kill()
        self._warmed[slot].set()

    def _await_readiness(self, worker: Worker) -> None:
        while not self._closing.is_set():
            if worker.connection.poll(POLL_SECONDS):
                if fault := worker.connection.recv()[1]:
                    log.warning("A worker could not warm up:\n%s", fault)
                return

    def _fail_one_waiting_job(self) -> None:
        """Waiting for a job also paces the attempts to start a worker."""

        def fail() -> None:
            raise JobFailed("GenReg could not start a worker process. The server's terminal may say why.")

        if not self._closing.wait(CHECK_IDLE_SECONDS) and self.preparing and (waiting := self._queue.get()):
            self._settle(waiting[0], fail)

    def _feed(self, worker: Worker) -> None:
        while worker.process.is_alive() and not self._closing.is_set():
            with suppress(Empty):
                waiting = self._queue.get(timeout=CHECK_IDLE_SECONDS)
                if waiting and worker.process.is_alive():
                    self._settle(waiting[0], partial(self._run, worker, *waiting))
                elif waiting:  # The worker died while idle, which is no fault of this job.
                    self._queue.put(waiting)

    def _run(self, worker: Worker, future: JobFuture, call: Call) -> Any:
        try:
            worker.connection.send(call)
            kind, value = self._watch(worker, future)
        except (EOFError, OSError):
            worker.kill()
            raise JobFailed(
                "The worker process ended before it had finished, perhaps because the machine ran out of memory. "
                f"A new one has taken its place. {SMALLER}."
            ) from None
        except BaseException:
            worker.kill()
            raise
        if kind == "error":
            raise value
        return value

    def _watch(self, worker: Worker, future: JobFuture) -> tuple[str, Any]:
        began, stop_by = time.monotonic(), None
        while True:
            if worker.connection.poll(POLL_SECONDS):
                kind, value = worker.connection.recv()
                if kind != "progress":
                    return kind, value
                future.progress = value
            if stop_by is None and future.stopping.is_set():
                worker.connection.send(STOP)
                stop_by = time.monotonic() + GRACE_SECONDS
            if self._closing.is_set() or (stop_by is not None and time.monotonic() > stop_by):
                raise CancelledError
            self._check_time(began)
            self._check_memory(worker)

    def _check_memory(self, worker: Worker) -> None:
        if worker.memory() > self._job_bytes:
            raise JobFailed(
                f"This was stopped at the server's memory limit of {self._job_bytes / 2**30:.3g} GB. "
                f"{SMALLER}, or start GenReg with a higher --memory-limit."
            )

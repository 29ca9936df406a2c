"""Every job of this server: what it is for, how far it is, and where its result goes."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from dashboard.jobs import tasks
from dashboard.jobs.futures import JobExecutor, JobFailed, JobFuture
from dashboard.store import FitRecord, NotFound, Store
from dashboard.store.disk import new_id
from dashboard.store.errors import explaining_full_disk
from dashboard.tracing import trace
from genreg_core.errors import InputError, counted
from genreg_core.spec import parse_spec

MOST_ACTIVE = 50
MOST_ENDED = 200
STOP_SECONDS = 5
PREPARING = "Preparing the solver. The first start after installing compiles it, which can take a minute"
log = logging.getLogger("genreg")


@dataclass(frozen=True)
class Job:
    """A job at one moment."""

    id: str
    analysis_id: str
    fit_id: str
    kind: Literal["fit", "study"]
    study: str | None = None
    keywords: dict[str, Any] | None = None
    state: Literal["queued", "running", "done", "failed", "cancelled"] = "queued"
    position: int = 0
    """Its place in the queue, from 1; 0 once it has left."""
    fraction: float = 0.0
    stage: str = ""
    seconds: float = 0.0
    error: str | None = None
    field: str | None = None

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")


@dataclass
class _Entry:
    job: Job
    future: JobFuture
    submitted: float = field(default_factory=time.monotonic)
    ended: threading.Event = field(default_factory=threading.Event)

    @property
    def is_waiting(self) -> bool:
        return not (self.future.running() or self.future.done())


class Jobs:
    def __init__(self, store: Store, executor: JobExecutor) -> None:
        self._store, self.executor = store, executor
        self._entries: dict[str, _Entry] = {}
        self._lock = threading.RLock()
        store.on_delete.append(self._drop)

    def start_fit(self, analysis_id: str, keywords: dict[str, Any], name: str | None = None) -> Job:
        """Without a name, the fit is called by its title."""
        parse_spec(keywords)
        job = Job(new_id(), analysis_id, new_id(), "fit", keywords=keywords)

        def keep(saved: Path, title: str) -> None:
            record = FitRecord(id=job.fit_id, name=name or title, keywords=keywords)
            self._store.adopt_fit(analysis_id, saved, record)

        return self._start(job, tasks.fit_table, self._store.written_table(analysis_id), keep, keywords=keywords)

    def start_study(self, analysis_id: str, fit_id: str, study: str) -> Job:
        def keep(saved: Path, _: None) -> None:
            self._store.adopt_studies(analysis_id, fit_id, saved)

        source = self._store.fit_path(analysis_id, fit_id)
        if study not in {section.study for section in self._store.fit(analysis_id, fit_id).report().sections}:
            raise InputError("This fit has no such study.", "name")
        with self._lock:
            for job in self.of(analysis_id):
                if job.active and (job.fit_id, job.study) == (fit_id, study):
                    return job
            job = Job(new_id(), analysis_id, fit_id, "study", study=study)
            return self._start(job, tasks.run_study, source, keep, study=study)

    def get(self, job_id: str) -> Job:
        return self._snapshot(self._entry(job_id))

    def of(self, analysis_id: str) -> list[Job]:
        return [self._snapshot(entry) for entry in self._all() if entry.job.analysis_id == analysis_id]

    def wait(self, job_id: str, timeout: float | None = None) -> Job:
        entry = self._entry(job_id)
        entry.ended.wait(timeout)
        return self._snapshot(entry)

    def cancel(self, job_id: str) -> None:
        self._entry(job_id).future.stop()

    def dismiss(self, job_id: str) -> None:
        with self._lock:
            entry = self._entries.pop(job_id, None)
        if entry:
            entry.future.stop()

    def _start(
        self, job: Job, task: tasks.Task, source: Path, keep: Callable[[Path, Any], None], **arguments: Any
    ) -> Job:
        with self._lock, ExitStack() as cleanup:
            self._make_room()
            cleanup.enter_context(self._store.holding(source))
            target = cleanup.enter_context(self._store.scratch())
            entry = self._entries[job.id] = _Entry(job, self.executor.submit(task, source, target, **arguments))
            afterwards = cleanup.pop_all()

        def finish(_: object) -> None:
            with afterwards:
                outcome = _outcome(entry.future, lambda result: keep(target, result))
            entry.job = replace(job, seconds=time.monotonic() - entry.submitted, **outcome)
            entry.ended.set()

        entry.future.add_done_callback(finish)
        return self._snapshot(entry)

    def _make_room(self) -> None:
        ended = [job_id for job_id, entry in self._entries.items() if entry.ended.is_set()]
        if len(self._entries) - len(ended) >= MOST_ACTIVE:
            raise InputError(f"{MOST_ACTIVE} jobs are already in the queue. Wait for one to end, or cancel one.")
        for job_id in ended[:-MOST_ENDED]:
            del self._entries[job_id]

    def _all(self) -> list[_Entry]:
        with self._lock:
            return list(self._entries.values())

    def _entry(self, job_id: str) -> _Entry:
        if entry := self._entries.get(job_id):
            return entry
        raise NotFound("This job is no longer known: the server may have been restarted. Start it again.")

    def _snapshot(self, entry: _Entry) -> Job:
        if entry.ended.is_set():
            return entry.job
        job = replace(entry.job, seconds=time.monotonic() - entry.submitted)
        if not entry.is_waiting:
            fraction, stage = entry.future.progress
            stage = "Stopping" if entry.future.stopping.is_set() else stage
            return replace(job, state="running", fraction=fraction, stage=stage)
        ahead = sum(other.is_waiting and other.submitted < entry.submitted for other in self._all())
        queued = f"Waiting behind {counted(ahead, 'other job')} in the queue" if ahead else "Next in the queue"
        return replace(job, position=ahead + 1, stage=PREPARING if self.executor.preparing else queued)

    def _drop(self, analysis_id: str, fit_id: str | None) -> None:
        """Waits for the jobs to end, so that their scratch files are gone when the deletion is acknowledged."""
        doomed = [e for e in self._all() if e.job.analysis_id == analysis_id and fit_id in (None, e.job.fit_id)]
        for entry in doomed:
            self.dismiss(entry.job.id)
        for entry in doomed:
            entry.ended.wait(STOP_SECONDS)


def _outcome(future: JobFuture, keep: Callable[[Any], None]) -> dict[str, Any]:
    """Store an ended job's result, and return the fields of a Job that say how it went."""
    try:
        if future.stopping.is_set():
            raise CancelledError
        with explaining_full_disk():
            keep(future.result())
    except CancelledError:
        return {"state": "cancelled", "stage": "Cancelled"}
    except InputError as error:
        return {"state": "failed", "error": str(error), "field": error.field}
    except JobFailed as error:
        log.error("A job failed. %s\n%s", error.message, error.details)
        return {"state": "failed", "error": error.message}
    except Exception as error:
        log.error("A job's result could not be saved.\n%s", trace(error))
        return {"state": "failed", "error": "The result could not be saved. The server's log says where it failed."}
    return {"state": "done", "fraction": 1.0, "stage": "Done"}

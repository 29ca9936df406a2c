import os
import signal
from concurrent.futures import CancelledError, as_completed

import psutil
import pytest

from dashboard.jobs.futures import JobFailed
from dashboard.jobs.pool import WorkerPool
from genreg_core.errors import InputError
from tests.server import sample_tasks
from tests.server.workbench import PATIENCE_SECONDS, eventually


class Bench:
    def __init__(self, folder, workers=1, job_seconds=60, job_bytes=2**32, warm_up=sample_tasks.no_warming):
        self.pool = WorkerPool(workers, job_seconds, job_bytes, warm_up)
        self.source, self.target = folder / "source", folder / "target"
        self.source.write_text("a private cell")

    def submit(self, task, **arguments):
        return self.pool.submit(task, self.source, self.target, **arguments)

    def run(self, task):
        return self.submit(task).result(PATIENCE_SECONDS)

    def dawdling(self, **arguments):
        future = self.submit(sample_tasks.dawdle, **arguments)
        eventually(lambda: future.progress == (0.25, "Dawdling"))
        return future


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    shared = Bench(tmp_path_factory.mktemp("pool"))
    with shared.pool:
        yield shared


def test_one_warm_worker_runs_job_after_job(bench):
    futures = [bench.submit(sample_tasks.shout) for _ in range(3)]
    workers = {future.result() for future in as_completed(futures, PATIENCE_SECONDS)}
    assert len(workers) == 1
    assert os.getpid() not in workers
    assert bench.target.read_text() == "A PRIVATE CELL"


def test_an_input_error_keeps_its_field(bench):
    with pytest.raises(InputError, match="Choose another") as caught:
        bench.run(sample_tasks.refuse)
    assert caught.value.field == "response"


def test_an_unexpected_error_says_where_but_quotes_no_data(bench):
    with pytest.raises(JobFailed) as caught:
        bench.run(sample_tasks.crash)
    assert "KeyError" in caught.value.message
    assert "in crash" in caught.value.details
    assert "private cell" not in str(caught.value)


@pytest.mark.parametrize("reports", [True, False], ids=["reports progress", "never reports"])
def test_running_and_waiting_jobs_can_be_stopped(bench, reports):
    running = bench.dawdling(reports=reports)
    waiting = bench.submit(sample_tasks.die)
    waiting.stop()
    running.stop()
    for future in (running, waiting):
        with pytest.raises(CancelledError):
            future.result(PATIENCE_SECONDS)
    assert bench.run(sample_tasks.shout)


def test_a_worker_that_dies_at_work_gives_a_message_and_is_replaced(bench):
    first = bench.run(sample_tasks.shout)
    with pytest.raises(JobFailed, match="A new one has taken its place"):
        bench.run(sample_tasks.die)
    assert bench.run(sample_tasks.shout) != first


def test_a_worker_that_dies_while_idle_fails_no_job(bench):
    first = psutil.Process(bench.run(sample_tasks.shout))
    first.send_signal(signal.SIGKILL)
    eventually(lambda: not first.is_running())
    assert bench.run(sample_tasks.shout) != first.pid


@pytest.mark.parametrize(
    ("limit", "task", "remedy"),
    [
        ({"job_seconds": 0.2}, sample_tasks.dawdle, "--time-limit"),
        ({"job_bytes": 300_000_000}, sample_tasks.hoard, "--memory-limit"),
    ],
)
def test_a_job_past_a_limit_is_stopped(tmp_path, limit, task, remedy):
    bench = Bench(tmp_path, **limit)
    with bench.pool, pytest.raises(JobFailed, match=remedy):
        bench.run(task)


def test_the_pool_is_bounded_and_shutting_down_ends_its_workers(tmp_path):
    before = set(psutil.Process().children())
    bench = Bench(tmp_path, workers=2)
    with bench.pool:
        running = [bench.dawdling(), bench.dawdling(reports=False)]
        third = bench.submit(sample_tasks.shout)
        workers = [p for p in set(psutil.Process().children()) - before if "spawn_main" in " ".join(p.cmdline())]
        assert len(workers) >= 2
        assert not third.running()
    assert third.cancelled()
    assert all(isinstance(future.exception(), CancelledError) for future in running)
    assert not any(worker.is_running() for worker in workers)


def test_a_worker_that_cannot_warm_up_still_works(tmp_path, caplog):
    bench = Bench(tmp_path, warm_up=sample_tasks.failing_warm_up)
    with bench.pool:
        assert bench.run(sample_tasks.shout)
    assert "could not warm up" in caplog.text

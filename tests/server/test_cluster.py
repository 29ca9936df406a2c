import socket
from concurrent.futures import CancelledError

import pandas as pd
import pytest
from distributed import LocalCluster

import genreg_core as gr
from dashboard.jobs import cluster
from dashboard.services import open_services
from dashboard.settings import Settings
from genreg_core.errors import InputError
from tests.server import sample_tasks
from tests.server.workbench import KEYWORDS, PATIENCE_SECONDS, eventually, upload


@pytest.fixture(scope="module")
def on_dask(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")
    local = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(folder)}
    scheduler = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
    with LocalCluster(n_workers=1, threads_per_worker=1, scheduler_kwargs=scheduler, **local) as running:
        services = open_services(Settings(folder / "data", scheduler=running.scheduler_address))
        yield services
        services.close()


def test_a_fit_on_the_cluster_equals_one_here(on_dask):
    analysis = upload(on_dask.store)
    job = on_dask.jobs.wait(on_dask.jobs.start_fit(analysis.id, KEYWORDS).id, PATIENCE_SECONDS)
    assert (job.state, job.error) == ("done", None)
    expected = gr.fit(on_dask.store.table(analysis.id), **KEYWORDS)
    pd.testing.assert_frame_equal(on_dask.store.fit(analysis.id, job.fit_id).coefficients, expected.coefficients)


def test_a_refusal_comes_back_with_its_field(on_dask):
    job = on_dask.jobs.start_fit(upload(on_dask.store).id, {"response": "absent"})
    assert on_dask.jobs.wait(job.id, PATIENCE_SECONDS).field == "response"


def test_progress_arrives_and_stopping_frees_the_worker(on_dask, tmp_path):
    source, target, executor = tmp_path / "source", tmp_path / "target", on_dask.jobs.executor
    source.write_text("rows")
    slow = executor.submit(sample_tasks.dawdle, source, target)
    eventually(lambda: slow.done() or slow.progress == (0.25, "Dawdling"))
    slow.stop()
    with pytest.raises(CancelledError):
        slow.result(PATIENCE_SECONDS)
    executor.submit(sample_tasks.shout, source, target).result(sample_tasks.LONGEST_SECONDS / 2)
    assert target.read_text() == "ROWS"


def test_an_absent_scheduler_gets_a_plain_message(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            cluster.DaskExecutor(f"tcp://127.0.0.1:{deaf.getsockname()[1]}", None, 60)

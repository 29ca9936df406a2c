import numba
import pandas as pd
import pytest

import genreg_core as gr
from dashboard.jobs import board, tasks
from dashboard.jobs.board import Jobs
from dashboard.jobs.pool import WorkerPool
from dashboard.store import NotFound
from genreg_core.errors import InputError
from genreg_core.examples import EXAMPLES
from genreg_core.first_use import COMPILING, announcing_compilation
from tests.server import sample_tasks
from tests.server.workbench import KEYWORDS, PATIENCE_SECONDS, eventually, sample_csv, upload


@pytest.fixture
def jobs_warmed_by(services):
    pools = []

    def make(warm_up):
        pools.append(WorkerPool(1, 60, 2**32, warm_up))
        return Jobs(services.store, pools[-1])

    yield make
    for pool in pools:
        pool.shutdown()


@pytest.fixture
def endless_jobs(jobs_warmed_by, monkeypatch):
    monkeypatch.setattr(tasks, "fit_table", sample_tasks.dawdle)
    return jobs_warmed_by(sample_tasks.no_warming)


def test_a_fit_through_the_json_routes_equals_one_in_python(live_server):
    client = live_server.app.test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {live_server.key}"
    analysis = client.put("/api/analyses?filename=Trial.csv", data=sample_csv()).json
    job = client.post(f"/api/analyses/{analysis['id']}/fits", json=KEYWORDS).json
    eventually(lambda: client.get(f"/api/jobs/{job['id']}?wait=1").json["state"] not in ("queued", "running"))

    store = live_server.services.store
    expected = gr.fit(store.table(analysis["id"]), **KEYWORDS)
    pd.testing.assert_frame_equal(store.fit(analysis["id"], job["fit_id"]).coefficients, expected.coefficients)
    [record] = client.get(f"/api/analyses/{analysis['id']}").json["fits"]
    assert (record["name"], record["keywords"]) == (expected.title, KEYWORDS)


def test_a_study_is_saved_with_its_fit(live_server):
    store, jobs = live_server.services.store, live_server.services.jobs
    analysis = store.create_from_table("Births", gr.load_example("births"))
    fit = gr.fit(store.table(analysis.id), **{**EXAMPLES["births"].spec, "method": "ml", "validation": "none"})
    fit_id = store.add_fit(analysis.id, fit).id
    section = next(section for section in fit.report().sections if section.title == "Effect Likelihood Ratio Tests")
    with pytest.raises(InputError, match="no such study"):
        jobs.start_study(analysis.id, fit_id, "astrology")

    job = jobs.wait(jobs.start_study(analysis.id, fit_id, section.study).id, PATIENCE_SECONDS)
    assert (job.state, job.kind) == ("done", "study")
    for stored in (store.fit(analysis.id, fit_id), gr.load_fit(store.fit_path(analysis.id, fit_id))):
        assert section.study in stored.studies
        pd.testing.assert_frame_equal(stored.report()[section.title], fit.report()[section.title])


def test_a_refused_fit_names_its_field_and_stores_nothing(live_server):
    store, jobs = live_server.services.store, live_server.services.jobs
    analysis = upload(store)
    job = jobs.wait(jobs.start_fit(analysis.id, {"response": "absent"}).id, PATIENCE_SECONDS)
    assert (job.state, job.field) == ("failed", "response")
    assert "absent" in job.error
    assert store.get(analysis.id).fits == ()
    assert jobs.of(analysis.id) == [job]
    jobs.dismiss(job.id)
    assert jobs.of(analysis.id) == []


def test_an_invalid_spec_is_refused_before_it_is_queued(services):
    with pytest.raises(InputError) as caught:
        services.jobs.start_fit(upload(services.store).id, {"response": "y", "folds": 1})
    assert caught.value.field == "folds"


def test_the_queue_is_visible_and_moves_up_when_a_job_is_cancelled(services, endless_jobs):
    analysis = upload(services.store)
    first, second, _ = (endless_jobs.start_fit(analysis.id, KEYWORDS) for _ in range(3))
    eventually(lambda: endless_jobs.get(first.id).stage == "Dawdling")
    seen = [(job.state, job.position, job.fraction) for job in endless_jobs.of(analysis.id)]
    assert seen == [("running", 0, 0.25), ("queued", 1, 0), ("queued", 2, 0)]

    endless_jobs.cancel(second.id)
    assert [job.position for job in endless_jobs.of(analysis.id)] == [0, 0, 1]
    endless_jobs.cancel(first.id)
    assert endless_jobs.wait(first.id, PATIENCE_SECONDS).state == "cancelled"
    assert services.store.get(analysis.id).fits == ()


def test_a_queued_fit_keeps_its_table_when_the_file_is_read_again(services, endless_jobs):
    analysis = upload(services.store)
    launched_on, job = services.store.table_path(analysis.id), endless_jobs.start_fit(analysis.id, KEYWORDS)
    services.store.reread(analysis.id, {"missing_values": ["u"]})
    assert launched_on.exists()
    endless_jobs.cancel(job.id)
    endless_jobs.wait(job.id, PATIENCE_SECONDS)
    assert not launched_on.exists()


def test_deleting_an_analysis_ends_its_jobs(services, endless_jobs):
    analysis = upload(services.store)
    job = endless_jobs.start_fit(analysis.id, KEYWORDS)
    eventually(lambda: endless_jobs.get(job.id).stage == "Dawdling")
    services.store.delete(analysis.id)
    with pytest.raises(NotFound):
        endless_jobs.get(job.id)
    assert list(services.store.scratch_folder.iterdir()) == []


def test_a_fit_that_waits_for_compilation_says_so_and_the_queue_is_bounded(services, jobs_warmed_by, monkeypatch):
    monkeypatch.setattr(board, "MOST_ACTIVE", 1)
    jobs, analysis = jobs_warmed_by(sample_tasks.slow_warm_up), upload(services.store)
    assert "compiles" in jobs.start_fit(analysis.id, KEYWORDS).stage
    with pytest.raises(InputError, match="already in the queue"):
        jobs.start_fit(analysis.id, KEYWORDS)


def test_compiling_during_a_job_is_announced():
    stages = []
    with announcing_compilation(lambda *report: stages.append(report)) as progress:
        progress(0.5, "Solving")
        assert numba.njit(lambda x: x + 1)(1) == 2
    assert stages == [(0.5, "Solving"), (0.5, COMPILING), (0.5, "Solving")]


def test_a_full_disk_in_the_worker_gets_a_plain_message(services, jobs_warmed_by, monkeypatch):
    monkeypatch.setattr(tasks, "fit_table", sample_tasks.fill_disk)
    jobs = jobs_warmed_by(sample_tasks.no_warming)
    job = jobs.wait(jobs.start_fit(upload(services.store).id, KEYWORDS).id, PATIENCE_SECONDS)
    assert job.state == "failed"
    assert "is full" in job.error

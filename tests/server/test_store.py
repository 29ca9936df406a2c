import errno
import io
import json
import os
import shutil
import stat
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import genreg_core as gr
from dashboard.services import open_services
from dashboard.settings import Settings
from dashboard.store import DiskFull, NotFound, Unreadable, analyses
from dashboard.store.claim import FolderInUse
from dashboard.store.memory import LoadedFiles
from dashboard.store.tables import load_table, save_table
from genreg_core.errors import InputError
from tests.server.workbench import (
    PATIENCE_SECONDS,
    PRIVATE_CELL,
    files_holding,
    fitted_analysis,
    sample_csv,
    sample_table,
    upload,
)


@pytest.fixture
def store(services):
    return services.store


@pytest.fixture
def restart(services):
    running = [services]

    def again():
        running[-1].close()
        running.append(open_services(services.settings))
        return running[-1]

    yield again
    running[-1].close()


def test_everything_survives_a_restart_with_the_cache_wiped(services, store, restart):
    analysis_id, fit_id = fitted_analysis(store)
    store.rename(analysis_id, "  Second   try ")
    store.rename_fit(analysis_id, fit_id, "Keeper")
    store.save_draft(analysis_id, {"response": "y"})
    link = services.links.create(analysis_id, fit_id, 5)
    before, table, fit = store.get(analysis_id), store.table(analysis_id), store.fit(analysis_id, fit_id)
    services.cache.remember(analysis_id, (), bytes)
    shutil.rmtree(services.settings.data_dir / "cache")

    after = restart()
    assert after.store.analyses() == [before]
    assert (before.name, before.fits[0].name) == ("Second try", "Keeper")
    assert after.store.draft(analysis_id) == {"response": "y"}
    assert after.links.find(link.token) == link
    pd.testing.assert_frame_equal(after.store.table(analysis_id), table)
    assert str(after.store.fit(analysis_id, fit_id).report(5)) == str(fit.report(5))


def test_every_kind_of_column_and_the_notes_are_stored_as_they_are(store, restart):
    table = pd.DataFrame(
        {
            "number": [1.5, None, float("inf")],
            "whole": [1, 2, 2**60],
            "text <b>": ["NA", None, ""],
            "counted": pd.array([1, None, 3], "Int64"),
            "flag": [True, False, True],
            "day": pd.to_datetime(["2020-01-01", None, "1600-05-05"]),
            "span": pd.to_timedelta([1, 2, None], unit="h"),
            "dose": pd.Categorical(["low", None, "high"], ["low", "high"], ordered=True),
        }
    )
    table.attrs["notes"] = ["Row 1 is a title."]
    analysis = store.create_from_table("Kinds", table)
    stored = restart().store.table(analysis.id)
    pd.testing.assert_frame_equal(stored, table)
    assert stored.attrs == table.attrs


def test_a_window_of_rows(store):
    window = store.rows(upload(store).id, 58, 100, ["y", "a"])
    pd.testing.assert_frame_equal(window, sample_table().loc[58:, ["y", "a"]])


def test_reading_again_changes_the_table_but_no_fit(store, restart):
    analysis_id, fit_id = fitted_analysis(store)
    report = str(store.fit(analysis_id, fit_id).report())
    with pytest.raises(InputError):
        store.reread(analysis_id, {"encoding": "no such encoding"})
    assert store.get(analysis_id).options == {}

    store.reread(analysis_id, {"missing_values": ["u"]})
    after = restart().store
    assert after.table(analysis_id)["g"].isna().sum() == 20
    assert str(after.fit(analysis_id, fit_id).report()) == report
    assert len(list(after.table_path(analysis_id).parent.glob("table-*"))) == 1


def test_a_file_that_other_options_can_read_is_kept(store):
    with pytest.raises(InputError):
        store.create("Empty.csv", io.BytesIO())
    assert store.analyses() == []

    analysis = store.create("Latin.csv", io.BytesIO("größe,y\n1,2\n3,4\n".encode("cp1252")), {"encoding": "utf-8"})
    assert (analysis.problem.field, analysis.rows) == ("encoding", 0)
    assert store.reread(analysis.id, {"encoding": "cp1252"}).problem is None
    assert list(store.table(analysis.id)) == ["größe", "y"]


@pytest.mark.parametrize("filename", ["../../up.csv", "C:\\Users\\me\\up.csv", "up.c/sv/up.csv", "up", "up.\0"])
def test_a_file_name_is_only_a_label(services, store, filename):
    analysis = upload(store, filename=filename)
    assert analysis.name == "up"
    assert store.source(analysis.id).parent == services.settings.data_dir / "analyses" / analysis.id


@pytest.mark.parametrize("analysis_id", ["", ".", "..", "../cache", "0123456789ab"])
def test_only_a_real_id_names_an_analysis(store, analysis_id):
    for action in (store.get, store.delete, store.draft):
        with pytest.raises(NotFound):
            action(analysis_id)


def test_deleting_removes_the_rows_from_every_file(services, store):
    analysis_id, fit_id = fitted_analysis(store)
    link = services.links.create(analysis_id, fit_id, 5, with_rows=True)
    services.cache.remember(analysis_id, ("rows", PRIVATE_CELL), PRIVATE_CELL.encode)
    other = upload(store, b"p,q\n1,2\n3,4\n")
    assert len(files_holding(services.settings.data_dir, PRIVATE_CELL)) == 3

    store.delete(analysis_id)
    assert files_holding(services.settings.data_dir, PRIVATE_CELL) == []
    assert not any(services.settings.data_dir.rglob("fit-*"))
    assert services.links.find(link.token) is None
    assert store.analyses() == [other]
    with pytest.raises(NotFound):
        store.fit(analysis_id, fit_id)


def test_studies_that_ran_at_once_are_all_kept(store, restart, tmp_path):
    analysis_id, fit_id = fitted_analysis(store)
    for name in ("first", "second"):
        copy = gr.load_fit(store.fit_path(analysis_id, fit_id))
        copy.studies[name] = {"shares": np.ones(2)}
        copy.save(tmp_path / name)
    for name in ("first", "second"):
        store.adopt_studies(analysis_id, fit_id, tmp_path / name)
    assert set(store.fit(analysis_id, fit_id).studies) == {"first", "second"}
    assert set(restart().store.fit(analysis_id, fit_id).studies) == {"first", "second"}


def test_deleting_a_fit_ends_its_links_alone(services, store):
    analysis_id, first = fitted_analysis(store)
    second = store.add_fit(analysis_id, store.fit(analysis_id, first)).id
    _, kept = (services.links.create(analysis_id, fit_id, 5) for fit_id in (first, second))
    path = store.fit_path(analysis_id, first)
    store.delete_fit(analysis_id, first)
    assert services.links.of(analysis_id) == [kept]
    assert not path.exists()


def test_the_files_are_private_and_hold_no_pickle(services, store):
    analysis_id, fit_id = fitted_analysis(store)
    store.save_draft(analysis_id, {})
    root = services.settings.data_dir
    private = [root, *root.iterdir(), *(root / "analyses").rglob("*")]
    assert [path for path in private if stat.S_IMODE(path.stat().st_mode) & 0o077] == []
    with zipfile.ZipFile(store.fit_path(analysis_id, fit_id)) as saved:
        assert {name.rpartition(".")[2] for name in saved.namelist()} <= {"json", "npy", "arrow"}


def newer(content):
    return json.dumps({"format": json.loads(content)["format"] + 1}).encode()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [(lambda content: content[:50], "damaged"), (lambda _: b"[]", "damaged"), (newer, "newer version")],
)
def test_a_spoilt_record_is_explained_and_harms_nothing(store, restart, spoil, message):
    spoilt, sound = upload(store), upload(store)
    folder = store.table_path(spoilt.id).parent
    (folder / "analysis.json").write_bytes(spoil((folder / "analysis.json").read_bytes()))
    files = {path: path.read_bytes() for path in folder.iterdir()}

    after = restart().store
    assert after.analyses() == [sound]
    assert [(entry.id, message in entry.message) for entry in after.damaged()] == [(spoilt.id, True)]
    with pytest.raises(Unreadable, match=message):
        after.save_draft(spoilt.id, {})
    assert {path: path.read_bytes() for path in folder.iterdir()} == files
    after.delete(spoilt.id)
    assert after.damaged() == []


def truncate(path):
    path.write_bytes(path.read_bytes()[:200])


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize("spoil", [truncate, flip_a_bit, os.remove])
def test_a_spoilt_table_or_fit_is_explained_and_harms_no_other_fit(services, store, restart, spoil):
    analysis_id, spoilt = fitted_analysis(store)
    sound = store.add_fit(analysis_id, store.fit(analysis_id, spoilt)).id
    store.save_draft(analysis_id, {"response": "y" * 300})
    table = store.table_path(analysis_id)
    spoil(table)
    spoil(store.fit_path(analysis_id, spoilt))
    truncate(table.with_name("draft.json"))

    after = restart().store
    reads = [lambda: after.fit(analysis_id, spoilt)]
    if table.exists():  # A missing table is read again from its file.
        reads.append(lambda: after.table(analysis_id))
    for read in reads:
        with pytest.raises(Unreadable, match="damaged") as caught:
            read()
        assert str(services.settings.data_dir) not in str(caught.value)
    assert after.draft(analysis_id) == {}
    assert len(after.fit(analysis_id, sound).path) == 12


def test_what_a_crash_left_behind_is_swept_at_the_next_start(services, store, restart):
    folder = store.table_path(upload(store).id).parent
    kept = set(folder.iterdir())
    for path in (folder / "fit-0123456789ab.zip", folder / "x.partial", store.scratch_folder / "half an upload"):
        path.write_text("unacknowledged")
    restart()
    assert set(folder.iterdir()) == kept
    assert files_holding(services.settings.data_dir, "unacknowledged") == []


def test_a_full_disk_is_explained_and_spoils_nothing(store, restart, monkeypatch):
    analysis = upload(store)

    def no_space(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", no_space)
        for change in (lambda: upload(store), lambda: store.rename(analysis.id, "New")):
            with pytest.raises(DiskFull, match="is full"):
                change()
    assert list(store.scratch_folder.iterdir()) == []
    assert store.analyses() == restart().store.analyses() == [analysis]


@pytest.fixture
def stalled_writer(monkeypatch):
    """Every upload counts as large, and its table stays in the scratch folder until `go` is set."""
    writer = SimpleNamespace(saved=threading.Event(), go=threading.Event())

    def save_and_wait(table, path):
        save_table(table, path)
        writer.saved.set()
        writer.go.wait(PATIENCE_SECONDS)

    monkeypatch.setattr(analyses, "LARGE_UPLOAD", 0)
    monkeypatch.setattr(analyses, "save_table", save_and_wait)
    yield writer
    writer.go.set()


def test_a_large_upload_is_usable_before_its_table_is_written(store, stalled_writer):
    analysis = upload(store)
    assert not store.table_path(analysis.id).exists()
    pd.testing.assert_frame_equal(store.table(analysis.id), sample_table())
    stalled_writer.go.set()
    pd.testing.assert_frame_equal(load_table(store.written_table(analysis.id)), sample_table())


def test_deleting_waits_for_a_table_that_is_being_written(services, store, stalled_writer):
    analysis = upload(store)
    stalled_writer.saved.wait(PATIENCE_SECONDS)
    threading.Timer(0.05, stalled_writer.go.set).start()
    store.delete(analysis.id)
    assert files_holding(services.settings.data_dir, PRIVATE_CELL) == []


def test_a_table_that_was_never_written_is_read_again_from_its_file(store, restart, monkeypatch):
    def no_space(table, path):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(analyses, "LARGE_UPLOAD", 0)
        patch.setattr(analyses, "save_table", no_space)
        patch.setattr(analyses.Store, "_try_writing_table", lambda *_: None)  # As if the server had been killed.
        analysis = store.create("Trial.csv", io.BytesIO(sample_csv()), {"missing_values": ["u"]})
        with pytest.raises(DiskFull):
            store.written_table(analysis.id)
    after = restart().store
    assert after.table(analysis.id)["g"].isna().sum() == 20
    pd.testing.assert_frame_equal(load_table(after.written_table(analysis.id)), store.table(analysis.id))


def test_changes_from_many_threads_are_all_kept(services, store, restart):
    analysis_id, fit_id = fitted_analysis(store)
    with ThreadPoolExecutor(8) as threads:
        links = set(threads.map(lambda _: services.links.create(analysis_id, fit_id, 5), range(16)))
    assert set(restart().links.of(analysis_id)) == links
    assert len({link.token for link in links}) == 16


def test_one_server_at_a_time_owns_a_folder(services):
    with pytest.raises(FolderInUse, match="already running"):
        open_services(services.settings)


def test_somebody_elses_folder_is_not_emptied(tmp_path):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / "thesis.txt").touch()
    with pytest.raises(InputError, match="not a GenReg data folder"):
        open_services(Settings(tmp_path))
    assert (tmp_path / "cache" / "thesis.txt").exists()


def test_loaded_files_stay_within_their_budget(tmp_path):
    loaded, loads = LoadedFiles(budget=30, most=10), []
    for name in "abcadab":
        (tmp_path / name).touch()
        loaded.get(tmp_path / name, lambda path: loads.append(path.name), lambda _: 10)
    assert "".join(loads) == "abcdb"

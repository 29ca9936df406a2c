import pickle
import shutil
import sqlite3
from contextlib import closing

import pytest
from diskcache.core import MODE_PICKLE

from dashboard.store import Cache


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def cache(folder):
    with closing(Cache(folder)) as opened:
        yield opened


def test_a_value_is_made_once_for_each_analysis_and_key(cache):
    asked = [("one", 1, b"first"), ("one", 1, b"again"), ("one", True, b"other key"), ("two", 1, b"other analysis")]
    answers = [cache.remember(analysis, (key,), lambda value=value: value) for analysis, key, value in asked]
    assert answers == [b"first", b"first", b"other key", b"other analysis"]


def test_nothing_is_pickled(cache):
    with pytest.raises(TypeError, match="bytes only"):
        cache.remember("one", (), lambda: {"a": "dict"})


def test_a_pickle_in_the_folder_is_a_miss(cache, folder):
    cache.remember("one", (), lambda: b"first")
    with closing(sqlite3.connect(folder / "cache.db")) as index, index:
        index.execute("UPDATE Cache SET mode = ?, filename = NULL, value = ?", (MODE_PICKLE, pickle.dumps(b"planted")))
    assert cache.remember("one", (), lambda: b"made again") == b"made again"


def test_the_folder_may_be_wiped_while_in_use(cache, folder):
    cache.remember("one", (), lambda: b"first")
    shutil.rmtree(folder)
    assert cache.remember("one", (), lambda: b"made again") == b"made again"


def test_what_was_being_made_during_a_deletion_is_not_kept(cache, folder):
    def compute():
        cache.forget("one")
        return b"rows"

    assert cache.remember("one", (), compute) == b"rows"
    assert list(folder.rglob("*.val")) == []

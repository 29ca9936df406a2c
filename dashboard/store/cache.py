"""Results that are slow to make but can be made again. Losing any of them changes no number."""

import hashlib
import json
import shutil
import sqlite3
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import diskcache
from diskcache.core import MODE_BINARY

from dashboard.store.disk import private_folder
from dashboard.store.errors import DiskFull
from dashboard.store.turns import Turns

CACHE_BYTES = 2**29
_FAULTS = (OSError, DiskFull, sqlite3.Error, diskcache.Timeout)


class BytesDisk(diskcache.Disk):
    """Stores and fetches bytes alone. The stock Disk would unpickle whatever its folder held."""

    def store(self, value: Any, read: bool, key: Any = diskcache.UNKNOWN) -> Any:
        if type(value) is not bytes:
            raise TypeError("The cache holds bytes only.")
        return super().store(value, read, key)

    def fetch(self, mode: int, filename: str, value: Any, read: bool) -> Any:
        if mode != MODE_BINARY:
            raise OSError("The cache holds something other than bytes.")  # diskcache takes this as a miss.
        return super().fetch(mode, filename, value, read)

    def get(self, key: Any, raw: bool) -> Any:
        return key


class Cache:
    def __init__(self, folder: Path) -> None:
        # Starting empty means that nothing made by an older version, or orphaned by a crash, is ever kept.
        shutil.rmtree(folder, ignore_errors=True)
        self._folder = folder
        self._times_forgotten: Counter[str] = Counter()
        self._turns = Turns()
        self._lock = threading.Lock()

    @cached_property
    def _cache(self) -> diskcache.Cache:
        """Opened at its first use, where a full disk is a miss and not a failure to start."""
        # Values go to files, which deletion removes; SQLite would leave them readable in its free pages.
        folder = str(private_folder(self._folder))
        return diskcache.Cache(folder, disk=BytesDisk, disk_min_file_size=0, size_limit=CACHE_BYTES, timeout=1)

    def remember(self, analysis_id: str, key: tuple[Any, ...], compute: Callable[[], bytes]) -> bytes:
        digest = hashlib.sha256(json.dumps([analysis_id, *key]).encode()).hexdigest()
        with self._turns.at(digest):
            with suppress(*_FAULTS):
                if (found := self._cache.get(digest)) is not None:
                    return found
            times_forgotten = self._times_forgotten[analysis_id]
            value = compute()
            with self._lock, suppress(*_FAULTS):
                if times_forgotten == self._times_forgotten[analysis_id]:
                    self._cache.set(digest, value, tag=analysis_id)
            return value

    def forget(self, analysis_id: str) -> None:
        with self._lock:
            self._times_forgotten[analysis_id] += 1
            try:
                self._cache.evict(analysis_id, retry=True)
            except _FAULTS:  # Without its index the cache cannot tell whose files are whose.
                shutil.rmtree(self._folder, ignore_errors=True)

    def close(self) -> None:
        if "_cache" in vars(self):
            self._cache.close()

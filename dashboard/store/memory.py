"""Keeps the most recently used tables and fits loaded, within a budget."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from dashboard.store.turns import Turns

Loaded = TypeVar("Loaded")
FEWEST_KEPT = 2
"""A table and one of its fits stay loaded whatever their size, since the page needs both at once."""


class LoadedFiles:
    def __init__(self, budget: int, most: int) -> None:
        self._budget, self._most = budget, most
        self._kept: OrderedDict[Path, tuple[Any, int]] = OrderedDict()
        self._turns = Turns()
        self._lock = threading.Lock()

    def get(self, path: Path, load: Callable[[Path], Loaded], size: Callable[[Loaded], int]) -> Loaded:
        with self._turns.at(path):
            with self._lock:
                if path in self._kept:
                    self._kept.move_to_end(path)
                    return self._kept[path][0]
            value = load(path)
            self.keep(path, value, size(value))
            return value

    def keep(self, path: Path, value: object, size: int) -> None:
        with self._lock:
            if path.parent.exists():  # Its analysis may have been deleted while it was loading.
                self._kept[path] = (value, size)
            while len(self._kept) > FEWEST_KEPT and self._is_over_budget():
                self._kept.popitem(last=False)

    def forget(self, file_or_folder: Path) -> None:
        with self._lock:
            for path in [path for path in self._kept if path.is_relative_to(file_or_folder)]:
                del self._kept[path]

    def _is_over_budget(self) -> bool:
        return len(self._kept) > self._most or sum(size for _, size in self._kept.values()) > self._budget

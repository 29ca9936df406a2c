"""Threads for numpy and numba work, which release the GIL.

GenReg divides rows and folds among its own threads and keeps BLAS to one. numpy and scipy each ship a BLAS whose idle
threads spin, so the two slow each other down, and neither would share out the elementwise work between products.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache, cached_property
from typing import Any, TypeVar

import numpy as np
import scipy.linalg  # noqa: F401  # loads scipy's BLAS, so that the controller finds it
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

CORES = min(16, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)
_this_thread = threading.local()

# glibc gives freed blocks back to the system until it has seen a larger one freed (mallopt(3), M_MMAP_THRESHOLD), and
# faulting every temporary array in again can double a fit's time. This block is never touched, so it costs nothing.
np.empty(30 * 2**20, np.uint8)


class lazy(cached_property[Result]):
    """A cached property without the lock that Python 3.11 shares among all instances of a class."""

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        if instance is None:
            return self
        value = instance.__dict__[self.attrname] = self.func(instance)
        return value


@cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """One pool for each process: a forked child inherits a pool without its threads."""
    return ThreadPoolExecutor(CORES, "genreg", initializer=lambda: setattr(_this_thread, "in_pool", True))


def free_cores() -> int:
    return 1 if getattr(_this_thread, "in_pool", False) else CORES


def in_threads(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Yield work(item) in order. Work that already runs in the pool stays on its own thread."""
    if len(items) < 2 or free_cores() == 1:
        yield from map(work, items)
        return
    quiet_work = np.errstate(all="ignore")(work)
    futures = [_pool(os.getpid()).submit(quiet_work, item) for item in items][::-1]
    try:
        while futures:
            yield futures.pop().result()
    finally:
        wait([future for future in futures if not future.cancel()])


def summed(work: Callable[[Item], Any], items: Sequence[Item]) -> Any:
    """The sum of work(item), with one share of the items for each core."""

    def sum_share(share: slice) -> Any:
        first, *rest = items[share]
        return sum(map(work, rest), work(first))

    first, *rest = in_threads(sum_share, even_slices(len(items), free_cores()))
    return sum(rest, first)


def even_slices(length: int, count: int) -> list[slice]:
    count = max(1, min(count, length))
    return [slice(length * part // count, length * (part + 1) // count) for part in range(count)]


def block_slices(length: int, most: int) -> list[slice]:
    """Slices of at most `most` items; if there are several, a number that the cores share evenly."""
    count = -(-length // max(1, most))
    return even_slices(length, count if count == 1 else -(-count // CORES) * CORES)


class _BlasLimit:
    """Counts its users, since the limit is the whole process's and a server computes on many threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._limiter: Any = None

    @lazy
    def _controller(self) -> ThreadpoolController:
        return ThreadpoolController()

    def __enter__(self) -> None:
        with self._lock:
            if self._users == 0:
                self._limiter = self._controller.limit(limits=1, user_api="blas")
            self._users += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                self._limiter.restore_original_limits()


_blas_limit = _BlasLimit()


@contextmanager
def computing() -> Iterator[None]:
    """The setting of all numerical work. Trial steps overflow by design; solvers test results, not warnings."""
    with _blas_limit, np.errstate(all="ignore"):
        yield

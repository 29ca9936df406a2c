"""The life of one worker process. It imports little, so that it is guarded before the slow imports begin."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import psutil

from dashboard.jobs.futures import throttled
from dashboard.tracing import trace

STOP = "stop"
NICENESS = 3


def work(connection: Connection, warm_up: Callable[[], None]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the server ends its workers.
    threading.Thread(target=_exit_with_server, daemon=True).start()
    _yield_to_viewers()
    with suppress(EOFError, OSError):
        connection.send(("ready", _try_warming(warm_up)))
        while True:
            if (call := connection.recv()) != STOP:  # A stop may arrive just after its job has ended.
                connection.send(_outcome(call, connection))


def _exit_with_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(1)


def _yield_to_viewers() -> None:
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(NICENESS)


def _try_warming(warm_up: Callable[[], None]) -> str | None:
    """Warming only saves time later, so a worker that fails at it still serves. Returns the fault, for the log."""
    try:
        warm_up()
    except Exception as error:
        return trace(error)
    return None


def _outcome(call: Callable[..., Any], connection: Connection) -> tuple[str, Any]:
    def report(fraction: float, stage: str) -> None:
        if connection.poll():  # Only a stop can arrive now. It stays unread, so that every thread sees it.
            raise CancelledError
        connection.send(("progress", (fraction, stage)))

    try:
        return "result", call(throttled(report))
    except Exception as error:
        return "error", error

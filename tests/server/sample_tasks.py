"""Small tasks for the executors' tests. Workers import this module, so it stays light."""

import errno
import os
import signal
import time

from genreg_core.errors import InputError

LONGEST_SECONDS = 60


def no_warming(fully):
    pass


def failing_warm_up(fully):
    raise RuntimeError("cannot compile")


def slow_warm_up(fully):
    time.sleep(LONGEST_SECONDS)


def shout(source, target, progress):
    target.write_text(source.read_text().upper())
    return os.getpid()


def dawdle(source, target, progress, reports=True, keywords=None):
    progress(0.25, "Dawdling")
    for _ in range(LONGEST_SECONDS * 50):
        time.sleep(0.02)
        if reports:
            progress(0.25, "Dawdling")


def hoard(source, target, progress):
    held = b"x" * 400_000_000
    time.sleep(LONGEST_SECONDS)
    return len(held)


def die(source, target, progress):
    os.kill(os.getpid(), signal.SIGKILL)


def refuse(source, target, progress):
    raise InputError("Choose another response.", "response")


def crash(source, target, progress):
    raise KeyError(source.read_text())


def fill_disk(source, target, progress, keywords):
    raise OSError(errno.ENOSPC, "No space left on device")

"""What can go wrong with stored things, each with a message for the user and an HTTP status."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from genreg_core.errors import InputError

DISK_FULL = (
    "The disk that holds GenReg's data folder is full, so this was not saved. "
    "Nothing saved earlier is harmed. Free some space, or delete an analysis, and try again."
)


class NotFound(InputError):
    status = 404


class Unreadable(InputError):
    """A stored file is damaged, or comes from a newer version."""

    status = 422


class DiskFull(InputError):
    status = 507


@contextmanager
def explaining_full_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise DiskFull(DISK_FULL) from None
        raise

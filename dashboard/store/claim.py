"""One server at a time owns a data folder."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from dashboard.store.disk import private_folder, write_atomically
from dashboard.store.errors import DiskFull
from genreg_core.errors import InputError

MARKER = "genreg.lock"
ADDRESS = "address"


class FolderInUse(InputError):
    def __init__(self, data_dir: Path) -> None:
        address = data_dir / ADDRESS
        self.url = address.read_text() if address.exists() else None
        where = f" at {self.url}/" if self.url else ""
        super().__init__(
            f"GenReg is already running{where} with the data folder {data_dir}. "
            "Use that one, stop it, or choose another folder with --data-dir."
        )


class Claim:
    """The operating system holds the lock, so it ends with the process however that ends."""

    def __init__(self, data_dir: Path) -> None:
        self._address = data_dir / ADDRESS
        self._lock = FileLock(data_dir / MARKER, mode=0o600, thread_local=False)
        prepare_folder(data_dir)
        with _explaining_faults(data_dir):
            self._lock.acquire(blocking=False)
        self._address.unlink(missing_ok=True)

    def announce(self, url: str) -> None:
        """Leave the server's address where a second `genreg` finds it."""
        with suppress(DiskFull):  # The server must start, so that analyses can be deleted.
            write_atomically(self._address, url.encode())

    def release(self) -> None:
        if self._lock.is_locked:
            self._address.unlink(missing_ok=True)
            self._lock.release()


def prepare_folder(data_dir: Path) -> None:
    """GenReg empties its cache and scratch folders at each start, which must never hit somebody's own."""
    with _explaining_faults(data_dir):
        clashes = [name for name in ("cache", "scratch", "key", ADDRESS) if (data_dir / name).exists()]
        if clashes and not (data_dir / MARKER).exists() and not (data_dir / "analyses").is_dir():
            raise InputError(
                f"{data_dir} is not a GenReg data folder, and GenReg would overwrite '{clashes[0]}' in it. "
                "Give --data-dir a new or empty folder."
            )
        private_folder(private_folder(data_dir) / "analyses")


@contextmanager
def _explaining_faults(data_dir: Path) -> Iterator[None]:
    try:
        yield
    except Timeout:
        raise FolderInUse(data_dir) from None
    except OSError as error:
        raise InputError(
            f"The data folder {data_dir} cannot be used: {error.strerror}. Choose another with --data-dir."
        ) from None

"""Writes that survive a crash: a file is either there whole, or not there."""

import os
import secrets
from pathlib import Path

from dashboard.store.errors import explaining_full_disk


def new_id() -> str:
    return secrets.token_hex(6)


def private_folder(path: Path) -> Path:
    with explaining_full_disk():
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


def seal(path: Path) -> None:
    """Make a finished file private, and have it reach the disk."""
    path.chmod(0o600)
    with explaining_full_disk(), path.open("r+b") as file:
        os.fsync(file.fileno())


def move_into_place(finished: Path, destination: Path) -> None:
    """Rename a sealed file, or a folder of them, so that the new name also survives a power cut."""
    with explaining_full_disk():
        finished.replace(destination)
        if os.name == "posix":  # Windows cannot open a folder, and journals the rename itself.
            folder = os.open(destination.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)


def write_atomically(path: Path, content: bytes) -> None:
    partial = path.with_name(f"{new_id()}.partial")
    try:
        with explaining_full_disk():
            partial.touch(mode=0o600)
            partial.write_bytes(content)
        seal(partial)
        move_into_place(partial, path)
    finally:
        partial.unlink(missing_ok=True)

"""Refuse a file that is past a limit, saying which."""

from genreg_core import limits
from genreg_core.errors import InputError


def check_shape(rows: int, columns: int, *, about: bool = False) -> None:
    """`about` says that the rows are an estimate, made before reading them."""
    roughly = "about " * about
    if columns > limits.COLUMNS:
        raise InputError(
            f"The table has {columns:,} columns; the limit is {limits.COLUMNS:,}. Save only the columns that you need."
        )
    if rows > limits.ROWS:
        raise InputError(f"The table has {roughly}{rows:,} rows; the limit is {limits.ROWS:,}. Save a sample of them.")
    if rows * columns > limits.CELLS:
        raise InputError(
            f"The table has {roughly}{rows * columns:,} cells; the limit is {limits.CELLS:,}. "
            "Save fewer rows or columns."
        )


def check_file_size(size: int) -> None:
    _check_bytes(size, limits.FILE_BYTES, "The file is larger than")


def check_packed_file_size(size: int) -> None:
    _check_bytes(size, limits.FILE_BYTES, "The compressed file unpacks to more than")


def check_unpacked_size(size: int) -> None:
    _check_bytes(size, limits.UNPACKED_BYTES, "The file unpacks to more than")


def _check_bytes(size: int, limit: int, subject: str) -> None:
    if size > limit:
        raise InputError(f"{subject} the limit of {limit / 2**30:.3g} GB. Save fewer rows or columns.")

"""A text file's bytes as UTF-8."""

import codecs
import re

import numpy as np
import pyarrow as pa
from charset_normalizer import from_bytes

from genreg_core.data.options import import_option
from genreg_core.errors import InputError

ENCODINGS = ("utf_8", "utf_16", "cp1252")
"""In order of preference, since almost any bytes are valid Windows-1252."""
BLOCK_BYTES = 2**18
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")


def to_utf8(raw: memoryview, encoding: str | None) -> tuple[memoryview, str]:
    """The text as UTF-8 without a byte-order mark, and the encoding that it was in."""
    sample = _beyond_ascii(raw)
    encoding = codecs.lookup(encoding or _detect(sample)).name
    try:
        if encoding != "utf-8":
            raw = memoryview(str(raw, encoding).encode())
        elif sample:
            _validate(raw)
    except (UnicodeError, pa.ArrowInvalid):
        raise InputError(
            f"The file is not {encoding} text throughout. Set {import_option('encoding')}.", "encoding"
        ) from None
    if len(_CONTROL.findall(raw[:4096])) > 2 + len(raw[:4096]) // 10:
        raise _not_text()
    return raw[3:] if raw[:3] == codecs.BOM_UTF8 else raw, encoding


def whole_characters(start: memoryview) -> memoryview:
    """Cut after two ASCII bytes at an even offset, which ends a character in every usual encoding."""
    end = len(start) // 2 * 2
    while end > 2 and max(start[end - 2 : end]) > 127:
        end -= 2
    return start[:end]


def _beyond_ascii(raw: memoryview) -> bytes:
    """The first stretch of the file that says anything about its encoding; empty if all is ASCII."""
    for start in range(0, len(raw), BLOCK_BYTES):
        if np.frombuffer(raw[start : start + BLOCK_BYTES], np.uint8).max() > 127:
            stretch = raw[start : start + 2 * BLOCK_BYTES]
            return bytes(stretch if start + len(stretch) == len(raw) else whole_characters(stretch))
    return b""


def _detect(sample: bytes) -> str:
    # No threshold: a table is not prose, and symbols that look like a mess to the library are normal in it.
    matches = from_bytes(sample, cp_isolation=list(ENCODINGS), threshold=float("inf"), preemptive_behaviour=False)
    possible = [name for name in ENCODINGS for match in matches if name in match.could_be_from_charset]
    if not possible:
        raise _not_text()
    return possible[0]


def _validate(raw: memoryview) -> None:
    """Check UTF-8 in place; decoding would copy the file twice."""
    offsets = pa.array([0, len(raw)], pa.int64()).buffers()[1]
    pa.LargeStringArray.from_buffers(1, offsets, pa.py_buffer(raw)).validate(full=True)


def _not_text() -> InputError:
    return InputError(
        "The file is neither a known kind of table nor text in UTF-8, UTF-16 or Windows-1252. If it is text, set "
        f"{import_option('encoding')} to its own, such as shift_jis, or save it as CSV in UTF-8.",
        "encoding",
    )

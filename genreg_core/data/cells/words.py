"""One cell as text: its invisible clutter, the words that mean missing, and a rough kind for finding the layout."""

import re
import unicodedata
from enum import Enum, auto

from genreg_core.data.cells.dates import parse_date, parse_duration
from genreg_core.data.cells.numbers import is_sign, parse_number

SPREADSHEET_ERRORS = frozenset(
    """#N/A #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! #SPILL! #CALC! #NV #WERT! #BEZUG! #ZAHL! #N/D #VALEUR!
    #¡DIV/0! #¡VALOR! #NA""".split()  # noqa: SIM905
)
_MISSING_WORDS = ("na", "n/a", "n.a.", "nan", "-nan", "NaN", "NaT", "<NA>", "null", "(null)", "\\N", "missing", "k.A.")
_MISSING_MARKS = (".", "..", "...", "-", "--", "---", "\u2013", "\u2014", "?", "*")
MISSING_CODES = SPREADSHEET_ERRORS.union(
    _MISSING_MARKS, *((word, word.lower(), word.upper(), word.title()) for word in _MISSING_WORDS)
)
"""Missing among numbers and dates. Among words only the spreadsheet errors are."""
NONE_WORDS = frozenset({"None", "none", "NONE"})

_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")


class CellKind(Enum):
    BLANK = auto()
    CODE = auto()
    VALUE = auto()
    WORD = auto()


def tidy(text: str) -> str:
    """Remove the differences that nobody can see: padding, control codes and how an accent is stored."""
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).replace("\r\n", "\n").strip()


def cell_kind(cell: str) -> CellKind:
    if not cell:
        return CellKind.BLANK
    if cell in MISSING_CODES:
        return CellKind.CODE
    number = parse_number(cell)
    if number is not None and (not number.unit or is_sign(number.unit)):
        return CellKind.VALUE
    return CellKind.WORD if parse_date(cell) is None and parse_duration(cell) is None else CellKind.VALUE


def excerpt(text: str, length: int = 40) -> str:
    """A cell or a line in quotes, short enough for a message."""
    text = " ".join(tidy(text[: 4 * length]).split())
    return f"'{text}'" if len(text) <= length else f"'{text[: length - 1]}…'"

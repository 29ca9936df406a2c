"""Column names that are present, unique and on one line."""

from collections.abc import Sequence

from genreg_core.data.cells.words import tidy
from genreg_core.errors import quoted


def unique_names(names: Sequence[str]) -> tuple[list[str], list[str]]:
    """The names to use, and notes on those that were made up: 'Probe 2' for a repeat, 'Column 3' for a gap."""
    names = [" ".join(tidy(name).split()) for name in names]
    taken = set(names)
    last_number: dict[str, int] = {}
    result: list[str] = []
    repeats: list[str] = []
    unnamed: list[str] = []
    for position, written in enumerate(names, 1):
        name = stem = written or f"Column {position}"
        if stem in last_number or not written:
            while name in taken:
                last_number[stem] = last_number.get(stem, 1) + 1
                name = f"{stem} {last_number[stem]}"
            (repeats if written else unnamed).append(name)
        last_number.setdefault(stem, 1)
        taken.add(name)
        result.append(name)
    notes = []
    if repeats:
        notes.append(f"Repeated column names were numbered: {quoted(repeats)}.")
    if unnamed and any(names):
        notes.append(f"Columns without a name were called {quoted(unnamed)}.")
    return result, notes

"""A column that has been read, with what the user should hear about it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from genreg_core.arrays import Bools, Ints
from genreg_core.data.cells.words import excerpt
from genreg_core.errors import MOST_LISTED, counted, listing, name_rows, quoted

MOST_NOTES_OF_A_KIND = 10


@dataclass
class Column:
    values: Any
    """A numpy or pandas array."""
    remarks: dict[str, str] = field(default_factory=dict)
    """By topic, the rest of a sentence that begins with the column's name."""


@dataclass(frozen=True)
class Distinct:
    """A column as its distinct cells, so that each spelling is parsed only once. Blank cells are empty strings."""

    cells: pa.Array
    codes: Ints

    @classmethod
    def of(cls, column: pa.ChunkedArray) -> "Distinct":
        encoded = column.fill_null("").combine_chunks().dictionary_encode()
        return cls(encoded.dictionary, encoded.indices.to_numpy())

    def among(self, words: Sequence[str] | frozenset[str]) -> Bools:
        return as_mask(pc.is_in(self.cells, pa.array(list(words), pa.string())))

    def count(self, chosen: Bools) -> int:
        return int(chosen[self.codes].sum())

    def describe(self, chosen: Bools) -> str:
        """Quote the chosen cells and say where they are: "'high' and 'low' in rows 3 and 17"."""
        positions = np.flatnonzero(chosen)
        words = listing((excerpt(self.cells[int(at)].as_py()) for at in positions[:MOST_LISTED]), len(positions))
        return f"{words} in {name_rows(np.flatnonzero(chosen[self.codes]))}"


def as_mask(flags: pa.Array | pa.ChunkedArray) -> Bools:
    if flags.null_count:
        flags = flags.fill_null(False)
    return np.asarray(flags.to_numpy(zero_copy_only=False))


def without(cells: Any, codes: pa.Array) -> tuple[Any, Bools]:
    """The cells with the codes made null, and where the codes were."""
    coded = pc.is_in(cells, codes)
    mask = as_mask(coded)
    return pc.if_else(coded, None, cells) if mask.any() else cells, mask


def column_notes(columns: Mapping[str, Column]) -> list[str]:
    """The remarks as sentences. Past a few of a kind the rest are summed up, or a wide table would drown in them."""
    by_topic: dict[str, list[str]] = defaultdict(list)
    for name, column in columns.items():
        for topic in column.remarks:
            by_topic[topic].append(name)
    notes = []
    for topic, names in by_topic.items():
        told = names if len(names) <= MOST_NOTES_OF_A_KIND else names[:MOST_LISTED]
        notes += [f"Column '{name}' {columns[name].remarks[topic]}" for name in told]
        if rest := names[len(told) :]:
            notes.append(f"There are {topic} in {counted(len(rest), 'more column')}: {quoted(rest)}.")
    return notes

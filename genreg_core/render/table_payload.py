"""A table as the page reads it. A short one goes whole; of a long one, only the rows that the user is looking at."""

from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from genreg_core.arrays import Ints
from genreg_core.render import cells
from genreg_core.report.blocks import Table
from genreg_core.report.glossary import explain

MOST_ROWS_SENT_WHOLE = 200
WINDOW_ROWS = 48


class View(BaseModel):
    """How the user has filtered, sorted and scrolled a long table."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    start: int = Field(default=0, ge=0)
    sort: str | None = None
    descending: bool = False
    nonzero: bool = False
    find: str = ""
    reveal: str | None = None
    """The label of a row to centre the window on."""
    whole: bool = False


WHOLE = View(whole=True)


def table_payload(table: Table, view: View) -> dict[str, Any]:
    size = len(table.frame)
    complete = view.whole or size <= MOST_ROWS_SENT_WHOLE
    order = np.arange(size) if complete else _ordered(table, view)
    start = 0 if complete else _window_start(table, view, order)
    return table_outline(table) | {
        "complete": complete,
        "total": len(order),
        "start": start,
        "rows": row_payloads(table, order if complete else order[start : start + WINDOW_ROWS]),
    }


def table_outline(table: Table) -> dict[str, Any]:
    """Everything but the rows."""
    explained = table.frame.index if len(table.frame) <= 40 and not table.lists_terms else ()
    return {
        "kind": "table",
        "title": table.title,
        "help": explain(table.title),
        "columns": [
            {"name": name, "right": right, "optional": name in table.optional, "help": explain(name)}
            for name, right in zip(cells.headings(table), cells.right_aligned(table), strict=True)
        ],
        "rowHelp": [[label, text] for label in explained if (text := explain(str(label)))],
        "size": len(table.frame),
        "listsTerms": table.lists_terms,
        "dims": any(table.dimmed),
        # Otherwise the top of a long table would be a screen of zeros.
        "nonzeroFirst": len(table.dimmed) > MOST_ROWS_SENT_WHOLE,
        "captions": table.captions,
    }


def row_payloads(table: Table, positions: Ints) -> list[Any]:
    """For each row: its texts, the raw values that sorting and downloads use, and whether it is dimmed."""
    values = cells.raw_rows(table, positions)
    return list(zip(cells.formatted(table, values), values, cells.dimmed_rows(table)[positions].tolist(), strict=True))


def _ordered(table: Table, view: View) -> Ints:
    dimmed = cells.dimmed_rows(table)
    kept = ~dimmed if view.nonzero else np.ones(len(table.frame), dtype=bool)
    if view.find:
        kept &= table.frame.index.astype(str).str.contains(view.find, case=False, regex=False)
    positions = np.flatnonzero(kept)
    names = cells.headings(table)
    if view.sort not in names:
        return positions[np.argsort(dimmed[positions], kind="stable")]
    column = names.index(view.sort)
    values = table.frame.iloc[:, column - 1].array if column else table.frame.index.array
    keys = pd.Series(values).iloc[positions]
    keys = pd.to_numeric(keys, errors="coerce") if cells.right_aligned(table)[column] else _natural(keys)
    return keys.sort_values(ascending=not view.descending, kind="stable").index.to_numpy()


def _natural(texts: pd.Series) -> pd.Series:
    """Keys under which x2 comes before x10, and blanks come last."""
    padded = texts.astype(str).str.lower().str.replace(r"(\d+)", r"0000000000\1", regex=True)
    return padded.str.replace(r"0*(\d{10})", r"\1", regex=True).replace("", None)


def _window_start(table: Table, view: View, order: Ints) -> int:
    start = view.start
    if view.reveal is not None and (found := np.flatnonzero((table.frame.index == view.reveal)[order])).size:
        start = int(found[0]) - WINDOW_ROWS // 2
    return max(0, min(start, len(order) - WINDOW_ROWS))

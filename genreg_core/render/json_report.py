"""The report as JSON with raw numbers, for other programs. A blank or infinite number is null."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np
import orjson
import pandas as pd

from genreg_core.render import cells
from genreg_core.render.outline import static_blocks
from genreg_core.report.blocks import Plot, Table, Text

if TYPE_CHECKING:
    from genreg_core.report.report import Report


def report_json(report: "Report", titles: Sequence[str] | None = None) -> str:
    """The named sections, or those of the default report."""
    blocks = list(static_blocks(report, titles))
    document = {
        "title": report.title,
        "solution": report.solution.id,
        "best": report.solution.fitted.best,
        "notes": report.notes,
        "tables": {block.title: _table(block) for block in blocks if isinstance(block, Table)},
        "texts": {block.title: block.paragraphs for block in blocks if isinstance(block, Text)},
        "plots": {block.title: asdict(block) for block in blocks if isinstance(block, Plot)},
    }
    return encode(document, orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE).decode()


def encode(value: Any, options: int = 0) -> bytes:
    return orjson.dumps(value, default=_plain, option=options | orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS)


def _table(table: Table) -> dict[str, Any]:
    return {"columns": cells.headings(table), "rows": cells.raw_rows(table), "captions": table.captions}


def _plain(value: Any) -> Any:
    """What orjson leaves to its caller: strided or text arrays, pandas values and read-only mappings."""
    if isinstance(value, np.ndarray | np.generic | pd.Index | pd.Series | pd.api.extensions.ExtensionArray):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    return None if value is pd.NA or value is pd.NaT else str(value)

"""The files that a report can be saved as. Each entry here is an item of the page's Export menu."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from genreg_core.render.standalone import standalone_html

if TYPE_CHECKING:
    from genreg_core.fitting import Fit
    from genreg_core.report.report import Report


@dataclass(frozen=True)
class Export:
    label: str
    filename: str
    media_type: str
    shows_rows: bool
    """It reveals rows or private notes, so a viewer who may not see the data does not get it."""
    build: Callable[["Report"], bytes]
    applies: Callable[["Fit"], bool] = lambda fit: True
    build_opened: Callable[["Report", Sequence[str]], bytes] | None = None
    """Used in place of `build` by the page, which also passes the titles of the sections that the user has open."""


def _interactive_page(label: str, rows: bool) -> Export:
    def build(report: "Report", opened: Sequence[str] | None = None) -> bytes:
        return standalone_html(report, rows, opened).encode()

    return Export(label, "report.html", "text/html", rows, build, build_opened=build)


EXPORTS: dict[str, Export] = {
    "html": _interactive_page("Interactive report", rows=False),
    "html_rows": _interactive_page("Interactive report with plots of rows", rows=True),
}

"""The report as one HTML file that opens with no server or network, and in which the red line still drags."""

from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from typing import TYPE_CHECKING

from genreg_core.render import page
from genreg_core.render.bundle import bundle
from genreg_core.render.json_report import encode

if TYPE_CHECKING:
    from genreg_core.report.report import Report


def standalone_html(report: "Report", rows: bool = False, opened: Sequence[str] | None = None) -> str:
    """Unless `rows` is set, the file holds nothing that reveals a row of the data.

    The sections named in `opened`, or else the default ones, follow the red line.
    """
    # With every '<' escaped, no name can close the element that holds the JSON.
    content = encode(bundle(report, rows, opened)).decode().replace("<", "\\u003c")
    scripts = [page.script(widgets=False), page.plotly_path().read_text(encoding="utf-8")]
    policy = (
        f"default-src 'none'; script-src {' '.join(map(_hash_source, scripts))}; "
        "style-src 'unsafe-inline'; img-src data: blob:"
    )
    return page.page_html(
        title=f"Model of {report.solution.fitted.spec.response}",
        badge="Saved report, with data rows" if rows else "Saved report",
        head=f'<meta http-equiv="Content-Security-Policy" content="{policy}"><style>{page.style(False)}</style>',
        report_attributes='data-report-url="#report-content"',
        scripts=f'<script type="application/json" id="report-content">{content}</script>\n'
        + "\n".join(f"<script>{text}</script>" for text in scripts),
    )


def _hash_source(script: str) -> str:
    return f"'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'"

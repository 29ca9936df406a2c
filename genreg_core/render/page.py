"""The files that draw a report in a browser, and the bare page that holds one."""

from html import escape
from importlib.resources import files
from pathlib import Path
from urllib.parse import quote

_ROOT = Path(__file__).parents[2]
# A wheel keeps the assets inside the dashboard package; a checkout keeps them at its top.
ASSETS = _ROOT / "dashboard" / "assets" if (_ROOT / "dashboard" / "assets").is_dir() else _ROOT / "assets"


def plotly_path() -> Path:
    return Path(str(files("plotly") / "package_data" / "plotly.min.js"))


def script(widgets: bool) -> str:
    return _joined(_report_files("js", widgets))


def style(widgets: bool) -> str:
    return _joined([ASSETS / "theme.css", *_report_files("css", widgets)])


def page_html(title: str, badge: str, head: str, report_attributes: str, scripts: str) -> str:
    """A page with one report under a slim bar. Only the title and the badge are escaped here."""
    logo = f"data:image/svg+xml,{quote((ASSETS / 'workspace' / 'logo.svg').read_text(encoding='utf-8'))}"
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<meta name="robots" content="noindex">
<title>{escape(title)} · GenReg</title>
<link rel="icon" href="{logo}">
{head}
</head>
<body class="gr-page">
<header class="gr-page-bar">
<img src="{logo}" width="22" height="22" alt=""><b>GenReg</b>
<span>{escape(title)}</span><span class="badge">{escape(badge)}</span>
</header>
<noscript><p class="notice warning">This report needs JavaScript.</p></noscript>
<main {report_attributes}></main>
{scripts}
</body>
</html>
"""


def _report_files(extension: str, widgets: bool) -> list[Path]:
    folders = [ASSETS / "report", ASSETS / "report" / "widgets"][: 1 + widgets]
    return [path for folder in folders for path in sorted(folder.glob(f"*.{extension}"))]


def _joined(paths: list[Path]) -> str:
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)

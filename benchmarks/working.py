"""Time the workspace in real Chromium: Go to a painted report, and the form on a very wide and a very tall table.

python -m benchmarks.working [--repeats 7] [--columns 20000] [--rows 1000000]
"""

import argparse
import io
import shutil
import statistics
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import Page, sync_playwright

import genreg_core as gr
from benchmarks.running import Running, running

# Playwright's own waiting backs off to half a second between looks, so the page watches itself.
TIMED = """async ([action, finished]) => {
  const report = document.getElementById("report");
  const before = report?.dataset.reportUrl;
  const began = action ? performance.now() : 0;
  if (action) document.querySelector(action).click();
  const isStale = () => action === "#go" && report.dataset.reportUrl === before;
  while (isStale() || !document.querySelector(finished)) await new Promise(requestAnimationFrame);
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return (performance.now() - began) / 1000;
}"""
REPORT = "[data-painted-solution] .gr-plots[data-drawn]"
CELLS = '.ag-cell[col-id="c0"]:not(:empty)'


def seconds(page: Page, click: str | None, finished: str) -> float:
    """From a click, or else from the request for the page, until a selector matches and has been painted."""
    return float(page.evaluate(TIMED, [click, finished]))


def open_table(page: Page, server: Running, table: pd.DataFrame, response: str) -> float:
    content = io.BytesIO()
    table.to_parquet(content)
    analysis = server.ask("PUT", "/api/analyses?filename=table.parquet", content.getvalue())["id"]
    page.goto(f"{server.address.split('?')[0]}?analysis={analysis}", wait_until="commit")
    opening = seconds(page, None, CELLS)
    control = page.get_by_label("Response", exact=True)
    (control.fill if control.get_attribute("list") else control.select_option)(response)
    page.wait_for_function("() => window.Plotly")
    return opening


def simulated(rows: int, columns: int) -> pd.DataFrame:
    x = np.random.default_rng(0).normal(size=(rows, columns + 1))
    return pd.DataFrame(x[:, 1:]).add_prefix("x").assign(y=x[:, :6].sum(axis=1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--columns", type=int, default=20_000)
    parser.add_argument("--rows", type=int, default=1_000_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, running(Path(folder), "serve") as server, sync_playwright() as play:
        page = play.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_viewport_size({"width": 1440, "height": 900})
        page.set_default_timeout(300_000)
        page.goto(f"{server.address.split('?')[0]}?key={server.key}")
        server.fit(server.upload(b"x,y\n1,1\n2,3\n3,2\n4,5\n5,4\n"), {"response": "y"})  # Lets it finish starting.

        open_table(page, server, gr.load_example("diabetes"), "Y")
        page.get_by_role("button", name="Response Surface").click()
        page.get_by_text("Effects (65)").wait_for()
        first, *later = (seconds(page, "#go", REPORT) for _ in range(1 + options.repeats))
        print(
            f"diabetes, 65 terms, Go to a painted report: {statistics.median(later):.2f} s (the first: {first:.2f} s)"
        )

        for rows, columns in ((200, options.columns), (options.rows, 20)):
            opening = open_table(page, server, simulated(rows, columns), "y")
            inspecting = seconds(page, "#column-list-2", '#inspector [aria-label="Histogram of x2"]')
            going = seconds(page, "#go", REPORT)
            print(
                f"{rows:,} x {columns:,}: page with its grid {opening:.2f} s, a column's details {inspecting:.2f} s, "
                f"Go to a painted report {going:.2f} s"
            )


if __name__ == "__main__":
    main()

"""Times a drag in real Chromium, from a pointer event to the frame that shows the new numbers on the screen.

    python benchmarks/dragging.py [CASE ...] [--steps N] [--rows N]

The server has finished starting, and has not reported on the fit before. The page may fetch ahead, as it does in use.
"""

import argparse
import io
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from playwright.sync_api import Page, sync_playwright
from running import Running, running

import genreg_core as gr

Case = tuple[pd.DataFrame, dict[str, Any]]

# A task queued from an animation frame runs just after that frame has been painted.
WATCH = """() => {
  const report = document.querySelector("[data-report-url]");
  window.delays = [];
  let moved = 0;
  addEventListener("pointermove", (event) => (moved = event.timeStamp), true);
  const record = () => requestAnimationFrame(() => setTimeout(() => delays.push(performance.now() - moved)));
  new MutationObserver(record).observe(report, { attributeFilter: ["data-painted-solution"] });
}"""
# Playwright's own waiting backs off to half a second between looks.
AWAIT = "async (selector) => { while (!document.querySelector(selector)) await new Promise(requestAnimationFrame); }"


def diabetes(rows: int) -> Case:
    table = gr.load_example("diabetes")
    columns = ["Age", "Sex", "BMI", "BP", "Cholesterol", "LDL", "HDL", "TCH", "LTG", "Glucose"]
    squares = [[name, name] for name in columns if name != "Sex"]
    effects = [*columns, *map(list, combinations(columns, 2)), *squares]
    return table, {"response": "Y", "effects": effects, "categorical": ["Sex"]}


def simulated(rows: int, columns: int) -> Case:
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, columns))
    table = pd.DataFrame(x, columns=[f"x{i}" for i in range(columns)])
    return table.assign(y=x[:, :20] @ np.linspace(0.1, 2, 20) + random.normal(size=rows)), {"response": "y"}


CASES: dict[str, Callable[[int], Case]] = {
    "diabetes": diabetes,
    "wide": lambda rows: simulated(200, 20_000),
    "tall": lambda rows: simulated(rows, 50),
}


def shared_link(server: Running, table: pd.DataFrame, keywords: dict[str, Any]) -> str:
    content = io.BytesIO()
    table.to_parquet(content)
    analysis = server.ask("PUT", "/api/analyses?filename=table.parquet", content.getvalue())["id"]
    fit = server.fit(analysis, keywords)
    return server.ask("POST", f"/api/analyses/{analysis}/fits/{fit}/links", {"solution": 0})["url"]


def drag(page: Page, steps: int) -> list[float]:
    area = page.locator(".gr-drags").bounding_box()
    assert area is not None
    height = area["y"] + area["height"] / 2
    page.mouse.move(area["x"] + 1, height)
    page.mouse.down()
    page.evaluate(WATCH)
    delays = []
    for share in np.linspace(0.05, 0.95, steps):
        before = page.evaluate("delays.length = 0, document.querySelector('main').dataset.shownSolution")
        page.mouse.move(area["x"] + share * area["width"], height)
        time.sleep(0.06)  # Asking the browser sooner would slow what is being timed.
        if page.get_attribute("main", "data-shown-solution") != before:
            while not (seen := page.evaluate("delays")):
                time.sleep(0.02)
            delays.append(seen[0])
    page.mouse.up()
    return delays


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)}; default: all")
    parser.add_argument("--steps", type=int, default=50)
    parser.add_argument("--rows", type=int, default=1_000_000, help="of the tall case")
    options = parser.parse_args()
    opens = f"{'link: tables':>13}{'and plots':>11}"
    print(f"{'case':<10}{'rows':>10}{opens}{'steps':>7}{'median':>10}{'95%':>10}{'all columns':>14}")
    with tempfile.TemporaryDirectory() as folder, running(Path(folder), "serve") as server, sync_playwright() as play:
        browser = play.chromium.launch(executable_path=shutil.which("chromium"))
        server.wait_until_idle()
        for name in options.cases or CASES:
            table, keywords = CASES[name](options.rows)
            link = shared_link(server, table, keywords)
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            page.set_default_timeout(300_000)
            began = time.perf_counter()
            page.goto(link, wait_until="commit")
            page.evaluate(AWAIT, "[data-painted-solution]")
            tables = time.perf_counter() - began
            page.evaluate(AWAIT, ".gr-plots[data-drawn]")
            opening = time.perf_counter() - began
            delays = drag(page, options.steps)
            began = time.perf_counter()
            page.wait_for_selector("main:not(:has(.gr-pending))")
            print(
                f"{name:<10}{len(table):>10,}{tables:>11.2f} s{opening:>9.2f} s"
                f"{len(delays):>7}{statistics.median(delays):>7.0f} ms"
                f"{np.percentile(delays, 95):>7.0f} ms{time.perf_counter() - began:>12.2f} s"
            )
            page.close()


if __name__ == "__main__":
    main()

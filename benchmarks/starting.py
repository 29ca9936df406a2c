"""Time `genreg --help`, and `genreg` to a painted page.

python -m benchmarks.starting [--repeats 5]
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from benchmarks.running import running

# Playwright's own waiting backs off to half a second between looks.
AWAIT_DROP_ZONE = """async () => {
  while (!document.querySelector(".drop-zone")) await new Promise(requestAnimationFrame);
}"""


def seconds_of(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def time_first_page(browser: Browser, data_dir: Path) -> float:
    with browser.new_context() as context:  # A new context has nothing cached.
        page, began = context.new_page(), time.perf_counter()
        with running(data_dir) as server:
            page.goto(f"{server.address}?key={server.key}", wait_until="commit")
            page.evaluate(AWAIT_DROP_ZONE)
            return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    repeats = range(arguments.repeats)
    ask_for_help = partial(subprocess.run, [sys.executable, "-m", "dashboard", "--help"], capture_output=True)
    print(f"genreg --help: {statistics.median(seconds_of(ask_for_help) for _ in repeats):.2f} s")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        with playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser:
            painted = statistics.median(time_first_page(browser, Path(folder, "start")) for _ in repeats)
        print(f"genreg to a painted page: {painted:.2f} s")


if __name__ == "__main__":
    main()

"""Makes the pictures in this folder, by working the page in Chromium.

python -m docs.images.screenshots
"""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

from benchmarks.running import running

FOLDER = Path(__file__).parent
README_SIZE = (1440, 900)
TOUR_SIZE = (1200, 640)


def save(page: Page, name: str, size: tuple[int, int] = TOUR_SIZE, only: str | None = None) -> None:
    page.set_viewport_size({"width": size[0], "height": size[1]})
    page.mouse.move(size[0] - 1, 0)
    page.wait_for_timeout(1500)  # The plots follow a new size after a moment.
    (page.locator(only) if only else page).screenshot(path=FOLDER / f"{name}.png")


def press(page: Page, label: str) -> None:
    page.get_by_role("button", name=label, exact=True).click()


def await_report(page: Page, title: str) -> None:
    expect(page.get_by_role("tab", name=title)).to_have_attribute("aria-selected", "true")
    page.locator("#report[data-painted-solution]").wait_for()


def open_example(page: Page, title: str, fit: str) -> None:
    page.get_by_role("link", name="GenReg").click()
    page.get_by_role("button", name=title).last.click()
    await_report(page, fit)


def diabetes(page: Page) -> None:
    open_example(page, "Diabetes", "Normal Lasso")
    save(page, "report", README_SIZE)
    press(page, "Share")
    press(page, "Create Link")
    save(page, "share", only="#share-dialog")
    page.keyboard.press("Escape")
    press(page, "Response Surface")
    page.get_by_label("Adaptive", exact=True).check()
    press(page, "Go")
    await_report(page, "Adaptive Lasso")
    page.get_by_label("Distribution", exact=True).select_option("gamma")
    press(page, "Go")
    await_report(page, "Gamma")
    page.get_by_role("tab", name="Model Comparison").click()
    save(page, "comparison", (1440, 470), only="#pane-comparison")


def insurance(page: Page) -> None:
    open_example(page, "Insurance claims", "Poisson Lasso")
    page.get_by_role("tab", name="Data").click()
    page.get_by_role("listbox", name="Columns").get_by_role("option", name="Engine").click()
    page.get_by_label("Keep Over 2 l").click()
    save(page, "data")


def cars(page: Page) -> None:
    open_example(page, "Stopping distance", "Maximum Likelihood")
    page.get_by_role("tab", name="Scatterplot").click()
    page.get_by_label("Fit Polynomial").select_option("2")
    page.locator("#scatter-fits").get_by_text("Degree 2").wait_for()
    save(page, "scatterplot", (1200, 560), only="#pane-scatter")


def main() -> None:
    expect.set_options(timeout=300_000)
    with tempfile.TemporaryDirectory() as folder, running(Path(folder), "serve") as server, sync_playwright() as play:
        page = play.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"{server.address.split('?')[0]}?key={server.key}")
        for tour in (diabetes, insurance, cars):
            tour(page)


if __name__ == "__main__":
    main()

"""Fits to look at, and a handle on a report in the browser."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import genreg_core as gr

ORIGINAL = "Parameter Estimates for Original Predictors"


@pytest.fixture(scope="session")
def diabetes_fit():
    columns = ["Age", "Sex", "BMI", "BP", "HDL", "LTG", "Glucose", "TCH"]
    effects = [*columns, *map(list, combinations(columns, 2))]
    return gr.fit(gr.load_example("diabetes"), response="Y", effects=effects, categorical=["Sex"], grid_points=40)


@pytest.fixture(scope="session")
def wide_fit():
    random = np.random.default_rng(1)
    table = pd.DataFrame(random.normal(size=(60, 600)), columns=[f"x{i}" for i in range(600)])
    table["y"] = 5 * table["x450"] - 2 * table["x3"] + random.normal(size=60)
    return gr.fit(table, response="y", validation="kfold", grid_points=20)


@pytest.fixture(scope="session")
def share():
    """Stores a fit, and makes a link to it."""

    def make_link(services, fit, solution=None, with_rows=False):
        analysis = services.store.create_from_table("Study", fit.table)
        record = services.store.add_fit(analysis.id, fit)
        return services.links.create(analysis.id, record.id, fit.best if solution is None else solution, with_rows)

    return make_link


class Shown:
    def __init__(self, page, address):
        self.page = page
        self.root = page.locator("[data-report-url]")
        page.goto(address)
        page.wait_for_selector("[data-painted-solution]:not(:has(.gr-plots:not([data-drawn])))")

    @property
    def solution(self):
        return int(self.root.get_attribute("data-shown-solution"))

    def table(self, title=ORIGINAL):
        return self.page.locator(f'[data-block="{title}"]')

    def row(self, label, title=ORIGINAL):
        return self.table(title).locator("tbody tr").filter(has=self.page.get_by_text(label, exact=True))

    def labels(self, title=ORIGINAL):
        return self.table(title).locator(".gr-label").all_text_contents()

    def expect_solution(self, solution):
        expect(self.root).to_have_attribute("data-shown-solution", str(solution))
        expect(self.root).to_have_attribute("data-painted-solution", str(solution))

    def grab(self, plot):
        box = self.page.locator(f'[data-plot="{plot}"] .gr-handle').bounding_box()
        self.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        self.page.mouse.down()

    def pixel(self, plot, x, y=None):
        """Where Plotly itself draws a point, so that the page's own arithmetic is checked against it."""
        return self.page.locator(f'[data-plot="{plot}"] .gr-canvas').evaluate(
            """(canvas, [x, y]) => {
                const { xaxis, yaxis } = canvas._fullLayout;
                const box = canvas.getBoundingClientRect();
                const down = y === null ? 30 : yaxis.l2p(y);
                return [box.left + xaxis._offset + xaxis.l2p(x), box.top + yaxis._offset + down];
            }""",
            [float(x), y and float(y)],
        )

    def download(self, *buttons):
        with self.page.expect_download() as started:
            for button in buttons:
                button.click()
        return started.value.path()


@pytest.fixture(scope="session")
def shown_at():
    return Shown


@pytest.fixture
def show(open_page, live_server, share):
    """Opens a fit through a shared link."""

    def open_link(fit, **options):
        link = share(live_server.services, fit)
        return Shown(open_page(signed_in=False, **options), f"/shared/{link.token}")

    return open_link

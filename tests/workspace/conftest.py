"""The workspace as a user works it."""

import re

import pytest
from playwright.sync_api import expect

import genreg_core as gr

expect.set_options(timeout=30_000)
FIRST_FIT_MILLISECONDS = 180_000  # The first fit after installing compiles the solver.


class Workspace:
    def __init__(self, page, server):
        self.page, self.server, self.store = page, server, server.services.store
        self.report = page.locator("#report")

    def open(self, table, draft=None, fits=()):
        """Start from a stored table, with any fits made in this process."""
        analysis = self.store.create_from_table("Test table", table, draft)
        for keywords in fits:
            self.store.add_fit(analysis.id, gr.fit(table, **keywords), keywords)
        self.page.goto(f"{self.server.url}/?analysis={analysis.id}")
        expect(self.button("Go")).to_be_visible()

    def upload(self, name, content):
        self.page.goto(f"{self.server.url}/")
        self.choose_file(self.button("Choose a File"), name, content)

    def choose_file(self, button, name, content):
        with self.page.expect_file_chooser() as chooser:
            button.click()
        chooser.value.set_files({"name": name, "mimeType": "text/csv", "buffer": content.encode()})

    def drop(self, name, content):
        script = "([name, text]) => { const t = new DataTransfer(); t.items.add(new File([text], name)); return t }"
        self.page.dispatch_event("body", "drop", {"dataTransfer": self.page.evaluate_handle(script, [name, content])})

    @property
    def analysis(self):
        return self.store.get(re.search(r"analysis=(\w+)", self.page.url)[1])

    @property
    def last_fit(self):
        return self.store.fit(self.analysis.id, self.analysis.fits[-1].id)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def tab(self, name):
        return self.page.get_by_role("tab", name=name, exact=True)

    def control(self, label):
        return self.page.get_by_label(label, exact=True)

    def fault(self, field):
        return self.page.locator(f"[data-field={field}]").get_by_role("alert")

    def item(self, box, name):
        return self.page.get_by_role("listbox", name=box).get_by_role("option", name=name, exact=True)

    def unfold(self, title):
        self.page.locator("summary", has_text=title).click()

    def go(self, title):
        self.button("Go").click()
        return self.shows(title)

    def shows(self, title):
        """Waits for a fit's report, and gives the fit."""
        expect(self.tab(title)).to_have_attribute("aria-selected", "true", timeout=FIRST_FIT_MILLISECONDS)
        expect(self.report).to_have_attribute("data-report-url", re.compile(re.search(r"fit=(\w+)", self.page.url)[1]))
        expect(self.report).to_have_attribute("data-painted-solution", re.compile(r"\d"))
        return self.last_fit

    def move_to(self, solution):
        box = self.report.get_by_role("spinbutton", name="Solution ID")
        box.fill(str(solution))
        box.press("Enter")
        expect(self.report).to_have_attribute("data-painted-solution", str(solution))

    def menu(self, item):
        self.button("More for this fit").click()
        return self.page.locator("#fit-menu").get_by_role("button", name=item)

    def saved(self, name):
        """Waits until the form has saved an entry, and gives it."""
        for _ in range(600):
            if name in (draft := self.store.draft(self.analysis.id)):
                return draft[name]
            self.page.wait_for_timeout(50)
        raise AssertionError(f"{name} was never saved")


@pytest.fixture
def workspace(page, live_server):
    return Workspace(page, live_server)


@pytest.fixture
def workspace_of(open_page):
    return lambda server: Workspace(open_page(server=server), server)


@pytest.fixture(scope="session")
def diabetes():
    return gr.load_example("diabetes")


@pytest.fixture(scope="session")
def cars():
    return gr.load_example("cars")

"""Servers and browsers for every test that needs one."""

import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest

KEY = "key-for-tests-0123456789"
BROWSER_MILLISECONDS = 30_000
NO_BROWSER = (
    "The browser tests need Chromium. Put one on the PATH (on Debian: `sudo apt-get install chromium`), "
    "or run `{python} -m playwright install --with-deps chromium`."
)


def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.browser)


@pytest.fixture
def services(tmp_path):
    """An empty workspace. Its worker starts at the first job."""
    from dashboard.services import open_services
    from dashboard.settings import Settings

    opened = open_services(Settings(tmp_path / "data", key=KEY, workers=1))
    yield opened
    opened.close()


@pytest.fixture
def app(services):
    from dashboard.app import create_app

    return create_app(services)


@pytest.fixture
def client(app):
    signed_in = app.test_client()
    signed_in.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {KEY}"
    return signed_in


@pytest.fixture
def stranger(app):
    return app.test_client()


@pytest.fixture(scope="session")
def serving():
    """`with serving(data_dir, port=0, **settings) as server` runs a real server in a thread."""
    from dashboard.server import Server
    from dashboard.settings import Settings

    @contextmanager
    def serve(data_dir, port=0, **settings):
        server = Server(Settings(data_dir, **{"key": KEY, "workers": 1, **settings}), port)
        server.key = server.services.key.text
        thread = threading.Thread(target=server.run, daemon=True)
        thread.start()
        try:
            yield server
        finally:
            server.stop()
            thread.join()

    return serve


@pytest.fixture(scope="session")
def live_server(serving, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("live")) as server:
        yield server


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import Error, sync_playwright

    with sync_playwright() as playwright:
        on_path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
        if not on_path and not Path(playwright.chromium.executable_path).exists():
            subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=False, timeout=600)
        try:
            launched = playwright.chromium.launch(executable_path=on_path)
        except Error as error:
            pytest.fail(f"{NO_BROWSER.format(python=sys.executable)}\n\n{error}", pytrace=False)
        yield launched
        launched.close()


@pytest.fixture
def open_page(browser, request):
    """Opens pages that fail the test if they write to the console or ask anything of another host.

    A page belongs to `live_server`, unless it is given another `server`.
    """
    contexts, faults = [], []

    def open_one(signed_in=True, server=None, **options):
        server = server or request.getfixturevalue("live_server")
        options = {"viewport": {"width": 1440, "height": 900}, "base_url": server.url, **options}
        contexts.append(context := browser.new_context(**options))
        context.set_default_timeout(BROWSER_MILLISECONDS)
        if signed_in:
            context.request.get(f"{server.url}/?key={server.key}", max_redirects=0)
        page = context.new_page()
        page.expected_console = []

        def check_message(message):
            if not any(expected in message.text for expected in page.expected_console):
                faults.append(f"console {message.type}: {message.text} ({message.location['url']})")

        def check_request(sent):
            address = urlsplit(sent.url)
            if address.scheme not in ("data", "blob", "file") and address.netloc != urlsplit(server.url).netloc:
                faults.append(f"request to another host: {sent.url}")

        context.on("console", check_message)
        context.on("weberror", lambda error: faults.append(f"uncaught error: {error.error}"))
        context.on("request", check_request)
        return page

    yield open_one
    found = list(faults)  # Closing a page aborts its requests, which it may report.
    for context in contexts:
        context.close()
    assert found == []


@pytest.fixture
def page(open_page):
    return open_page()


@pytest.fixture
def visitor(open_page):
    return open_page(signed_in=False)

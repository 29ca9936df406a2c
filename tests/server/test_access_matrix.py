"""Every route and callback against every kind of credential. A new route fails here until it is listed."""

import re
from contextlib import closing
from io import BytesIO
from types import SimpleNamespace
from zipfile import ZipFile

import pytest

from dashboard.access import viewer
from dashboard.access.guard import LINK_HEADER
from dashboard.app import create_app
from dashboard.services import open_services
from dashboard.settings import Settings
from genreg_core.render.exports import EXPORTS
from tests.server.workbench import PRIVATE_CELL, UNUSED_COLUMN, fitted_analysis

CREDENTIALS = {"none", "wrong key", "link", "link with rows", "revoked link", "other analysis", "other fit", "key"}
ANYBODY = CREDENTIALS
LIVE_LINKS = {"link", "link with rows", "other analysis", "other fit"}
VIEWERS = {"link", "link with rows", "key"}
KEY = {"key"}

ANALYSIS = "/api/analyses/<analysis_id>"
REPORT = "/report/<analysis_id>/<fit_id>"
ROUTES = {
    "GET /health": ANYBODY,
    "GET /assets/<path:filename>": ANYBODY,
    "GET /report/report.js": ANYBODY,
    "GET /report/report.css": ANYBODY,
    "GET /report/plotly.js": ANYBODY,
    "GET /shared/<token>": LIVE_LINKS,  # The token is the whole address, so each link opens its own fit.
    f"GET {REPORT}": VIEWERS,
    f"GET {REPORT}/plots": VIEWERS,
    f"GET {REPORT}/step": VIEWERS,
    f"POST {REPORT}/query": VIEWERS,
    f"GET {REPORT}/export/<name>": VIEWERS,
    "GET /api/analyses": KEY,
    "PUT /api/analyses": KEY,
    f"GET {ANALYSIS}": KEY,
    f"DELETE {ANALYSIS}": KEY,
    f"POST {ANALYSIS}/fits": KEY,
    f"POST {ANALYSIS}/fits/<fit_id>/studies": KEY,
    f"POST {ANALYSIS}/fits/<fit_id>/links": KEY,
    f"PUT {ANALYSIS}/fits/<fit_id>/scores": KEY,
    f"DELETE {ANALYSIS}/links/<link_id>": KEY,
    "GET /api/jobs/<job_id>": KEY,
    "DELETE /api/jobs/<job_id>": KEY,
    # Dash's own.
    "GET /": KEY,
    "GET /<path:path>": KEY,
    "GET /_dash-layout": KEY,
    "GET /_dash-dependencies": KEY,
    "POST /_dash-update-component": KEY,
    "GET /_dash-component-suites/<string:package_name>/<path:fingerprinted_path>": KEY,
    "GET /_favicon.ico": KEY,
    "GET /_reload-hash": KEY,
}
ARGUMENTS = {
    "filename": "theme.css",
    "name": "workbook",
    "path": "anything",
    "package_name": "dash",
    "fingerprinted_path": "html/dash_html_components.min.js",
    "job_id": "0123456789ab",
    "link_id": "0123456789ab",
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with closing(open_services(Settings(tmp_path_factory.mktemp("matrix"), key="the key"))) as services:
        app = create_app(services)
        yield SimpleNamespace(services=services, app=app, other=fitted_analysis(services.store))


class Visit:
    """A new analysis, and a credential of each kind."""

    def __init__(self, services, app, other):
        store, links = services.store, services.links
        fit = store.fit(*other)
        self.analysis_id = store.create_from_table("Trial", store.table(other[0])).id
        self.fit_id, sibling = (store.add_fit(self.analysis_id, fit).id for _ in range(2))
        revoked = links.create(self.analysis_id, self.fit_id, 5, with_rows=True)
        links.revoke(self.analysis_id, revoked.id)
        self.tokens = {
            "link": links.create(self.analysis_id, self.fit_id, 5).token,
            "link with rows": links.create(self.analysis_id, self.fit_id, 5, with_rows=True).token,
            "revoked link": revoked.token,
            "other analysis": links.create(*other, 5, with_rows=True).token,
            "other fit": links.create(self.analysis_id, sibling, 5, with_rows=True).token,
        }
        self._keys = {"key": services.key.text, "wrong key": "a guess"}
        self._client = app.test_client(use_cookies=False)

    def ask(self, route, credential, token_in_query=False, **options):
        method, pattern = route.split(" ")
        token = self.tokens.get(credential)
        values = {**ARGUMENTS, "analysis_id": self.analysis_id, "fit_id": self.fit_id, "token": token or "none"}
        path = re.sub(r"<(?:\w+:)?(\w+)>", lambda found: values[found[1]], pattern)
        headers = {"Authorization": f"Bearer {self._keys[credential]}"} if credential in self._keys else {}
        if token and token_in_query:
            path += f"?link={token}"
        elif token:
            headers[LINK_HEADER] = token
        with self._client.open(path, method=method, headers=headers, **options) as response:
            response.get_data()
        return response

    def admitted(self, route, **options):
        # The key comes last, since it may delete the analysis.
        answers = {each: self.ask(route, each, **options) for each in sorted(CREDENTIALS, key="key".__eq__)}
        return {credential for credential, answer in answers.items() if not is_refusal(answer)}


def is_refusal(response):
    return response.status_code in (401, 403) or (response.status_code == 404 and "link is not valid" in response.text)


def text_of(response):
    if not response.data.startswith(b"PK"):
        return response.text
    with ZipFile(BytesIO(response.data)) as workbook:
        return "".join(workbook.read(name).decode() for name in workbook.namelist())


def test_every_route_is_listed(site):
    rules = site.app.url_map.iter_rules()
    assert {f"{method} {rule}" for rule in rules for method in rule.methods - {"HEAD", "OPTIONS"}} == set(ROUTES)


@pytest.mark.parametrize("token_in_query", [False, True], ids=["header", "query"])
@pytest.mark.parametrize("route", ROUTES)
def test_a_route_admits_exactly_its_credentials(site, route, token_in_query):
    assert Visit(**vars(site)).admitted(route, token_in_query=token_in_query) == ROUTES[route]


def test_every_callback_needs_the_key(site):
    visit = Visit(**vars(site))
    callbacks = visit.ask("GET /_dash-dependencies", "key").json
    assert len(callbacks) > 10
    for callback in callbacks:
        for credential in CREDENTIALS - KEY:
            assert is_refusal(visit.ask("POST /_dash-update-component", credential, json=callback))


def test_a_link_reads_its_report_but_no_row_and_changes_nothing(site):
    visit = Visit(**vars(site))
    before = site.services.store.get(visit.analysis_id)
    for route, admitted in ROUTES.items():
        if "link" in admitted and route.startswith("GET"):
            response = visit.ask(route, "link")
            assert response.status_code == 200
            assert PRIVATE_CELL not in text_of(response)
            assert UNUSED_COLUMN not in text_of(response)
    assert site.services.store.get(visit.analysis_id) == before


@pytest.mark.parametrize("name", EXPORTS)
def test_only_the_report_can_be_exported_without_the_tick_for_rows(site, name):
    admitted = Visit(**vars(site)).admitted(f"GET {REPORT}/export/{name}")
    assert admitted == (VIEWERS if name in ("html", "workbook") else {"link with rows", "key"})


def test_a_carelessly_declared_route_still_admits_no_link(services, app):
    app.get("/everything", endpoint="everything")(viewer(lambda: "all analyses"))
    app.delete("/erase/<analysis_id>", endpoint="erase")(viewer(lambda analysis_id: "erased"))
    visit = Visit(services, app, fitted_analysis(services.store))
    assert visit.admitted("GET /everything") == visit.admitted("DELETE /erase/<analysis_id>") == KEY

import logging
import socket
from contextlib import ExitStack, closing

import pytest

from dashboard.access import key as key_module
from dashboard.app import create_app
from dashboard.services import open_services
from dashboard.settings import Settings
from tests.server.workbench import PRIVATE_CELL, fitted_analysis, sample_csv

HTML = {"Accept": "text/html"}
PROXIED = {"public_url": "https://stats.example.org/tools/genreg/"}
TEAM = {"host": "0.0.0.0"}


@pytest.fixture
def app_with(tmp_path, monkeypatch):
    """An application with other settings. It listens on nothing."""
    monkeypatch.setattr(socket, "gethostname", lambda: "lab")
    monkeypatch.setattr(socket, "getfqdn", lambda: "lab.example.org")
    with ExitStack() as stack:

        def make(**settings):
            services = stack.enter_context(closing(open_services(Settings(tmp_path / "other", key="k", **settings))))
            return create_app(services), services

        yield make


def test_a_visitor_without_the_key_is_told_where_to_find_it(stranger):
    response = stranger.get("/?analysis=0123456789ab")
    assert response.status_code == 401
    assert "genreg key" in response.text
    assert 'name="analysis" value="0123456789ab"' in response.text


def test_the_key_is_traded_for_a_cookie_and_leaves_the_address(services, stranger):
    response = stranger.get("/", query_string={"analysis": "abc", "key": services.key.text})
    assert (response.status_code, response.location) == (303, "/?analysis=abc")
    cookie = response.headers["Set-Cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=Lax" in cookie
    assert services.key.text not in cookie
    assert stranger.get("/api/analyses").status_code == 200


@pytest.mark.parametrize("offered", ["", "wrong", "é", "9999999999.0.0"])
def test_a_wrong_key_signs_nobody_in(stranger, offered):
    response = stranger.get("/", query_string={"key": offered})
    assert response.status_code == 401
    assert "Set-Cookie" not in response.headers


def test_a_ticket_works_once_and_not_for_long(services, app, monkeypatch):
    ticket = services.key.ticket()
    assert [app.test_client().get(f"/?key={ticket}").status_code for _ in range(2)] == [303, 401]
    monkeypatch.setattr(key_module, "TICKET_SECONDS", -1)
    assert app.test_client().get(f"/?key={services.key.ticket()}").status_code == 401


def test_the_key_is_made_once(tmp_path):
    keys = []
    for folder in ("one", "one", "two"):
        with closing(open_services(Settings(tmp_path / folder))) as services:
            keys.append(services.key.text)
    assert keys[0] == keys[1] != keys[2]
    assert len(keys[0]) >= 32
    assert (tmp_path / "one" / "key").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("settings", "answered", "refused"),
    [
        (
            {},
            ["localhost:8050", "127.0.0.1:9", "[::1]:8050"],
            ["other.example", "localhost.example", "192.0.2.1", "lab"],
        ),
        (PROXIED, ["stats.example.org", "STATS.example.org:443", "127.0.0.1:8050"], ["example.org"]),
        (TEAM, ["192.0.2.1:8050", "lab:8050", "lab.example.org"], ["other.example", "lab.other.example"]),
        ({**TEAM, "allowed_hosts": ("stats",)}, ["stats:8050"], ["stats.example", "["]),
    ],
)
def test_only_known_host_names_are_answered(app_with, settings, answered, refused):
    client = app_with(**settings)[0].test_client(use_cookies=False)
    statuses = {host: client.get("/health", environ_overrides={"HTTP_HOST": host}) for host in answered + refused}
    assert {host: response.status_code for host, response in statuses.items()} == {
        **dict.fromkeys(answered, 200),
        **dict.fromkeys(refused, 400),
    }


def test_another_sites_requests_are_refused_even_with_the_key(client):
    def status(method="GET", **headers):
        return client.open("/api/analyses", method=method, headers=headers, data=sample_csv()).status_code

    for origin in ("https://other.example", "http://localhost:9000", "null"):
        assert status(Origin=origin) == status("PUT", Origin=origin) == 403
    assert status(**{"Sec-Fetch-Site": "same-site", "Sec-Fetch-Mode": "no-cors"}) == 403
    assert status(**{"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}) == 200
    assert status("PUT", Origin="http://localhost") == 201


def test_behind_a_proxy_the_public_origin_is_ours_and_the_cookie_is_confined(app_with):
    client = app_with(**PROXIED)[0].test_client()
    inner = "http://127.0.0.1:8050/tools/genreg"
    response = client.get("/?key=k", base_url=inner, headers={"Origin": "https://stats.example.org"})
    assert response.location == "/tools/genreg/"
    assert {"Secure", "Path=/tools/genreg"} <= set(response.headers["Set-Cookie"].split("; "))


@pytest.mark.parametrize(
    ("settings", "owners_host", "root", "local_only"),
    [
        ({}, "localhost:8050", "http://localhost:8050", True),
        (PROXIED, "127.0.0.1:8050", "https://stats.example.org/tools/genreg", False),
        (TEAM, "lab.example.org:9000", "http://lab.example.org:9000", False),
        (TEAM, "127.0.0.1:8050", "http://192.0.2.7:8050", False),
    ],
)
def test_a_link_carries_an_address_that_colleagues_can_reach(
    app_with, monkeypatch, settings, owners_host, root, local_only
):
    monkeypatch.setattr("dashboard.addresses._network_address", lambda: "192.0.2.7")
    app, services = app_with(**settings)
    link = services.links.create(*fitted_analysis(services.store), 5)
    with app.test_request_context(base_url=f"http://{owners_host}"):
        assert services.link_url(link) == f"{root}/shared/{link.token}"
    assert services.settings.local_only == local_only


def test_every_answer_carries_the_protective_headers(client, stranger):
    for response in (client.get("/"), client.get("/api/analyses"), stranger.get("/"), stranger.get("/health")):
        policy = dict(part.split(" ", 1) for part in response.headers["Content-Security-Policy"].split("; "))
        assert (policy["default-src"], policy["frame-ancestors"]) == ("'self'", "'none'")
        assert "unsafe" not in policy["script-src"]
        assert response.headers["Referrer-Policy"] == "no-referrer"
        assert response.headers["Cache-Control"] == "no-store"


def test_the_log_holds_no_key_token_or_data(services, client, stranger, caplog, monkeypatch):
    analysis_id, fit_id = fitted_analysis(services.store)
    link = services.links.create(analysis_id, fit_id, 5)
    with caplog.at_level(logging.DEBUG), caplog.at_level(logging.DEBUG, "genreg.requests"):
        stranger.get(f"/shared/{link.token}")
        stranger.get(f"/shared/{link.token}/mistyped")
        stranger.get(f"/?key={services.key.text}")
        client.put(f"/api/analyses?filename={PRIVATE_CELL}.csv", data=sample_csv())
        monkeypatch.setattr(services.store, "analyses", lambda: {}[PRIVATE_CELL])
        failure = client.get("/api/analyses")
    assert failure.status_code == 500
    assert "GET /shared/<token> 200" in caplog.text
    assert "KeyError" in caplog.text
    for secret in (link.token, services.key.text, PRIVATE_CELL):
        assert secret not in caplog.text + failure.text


def test_a_link_to_a_damaged_analysis_says_so(services, stranger):
    analysis_id, fit_id = fitted_analysis(services.store)
    link = services.links.create(analysis_id, fit_id, 5)
    services.store.fit_path(analysis_id, fit_id).with_name("analysis.json").write_text("{")
    services.close()
    with closing(open_services(services.settings)) as reopened:
        response = create_app(reopened).test_client().get(f"/shared/{link.token}", headers=HTML)
    assert (response.status_code, response.mimetype) == (422, "text/html")
    assert "is damaged" in response.text

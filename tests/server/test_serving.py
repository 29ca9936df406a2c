"""The real server, on loopback."""

import json
import shutil
import socket
from contextlib import closing
from http.client import HTTPConnection
from types import SimpleNamespace

import pytest

from dashboard import server as server_module
from dashboard.server import Server
from dashboard.settings import Settings
from genreg_core import limits
from genreg_core.errors import InputError

LARGE_CSV = b"a,b\n" + b"1.25,2.5\n" * 300_000


def put(server, body, signed_in=True, **headers):
    if signed_in:
        headers["Authorization"] = f"Bearer {server.key}"
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=60)) as connection:
        connection.request("PUT", "/api/analyses?filename=Large.csv", body, headers)
        response = connection.getresponse()
        return response.status, json.load(response)


def test_a_large_upload_is_streamed_in(live_server):
    status, analysis = put(live_server, LARGE_CSV)
    assert (status, analysis["name"], analysis["rows"]) == (201, "Large", 300_000)
    live_server.services.store.delete(analysis["id"])


def test_a_file_past_the_limit_is_refused_before_it_is_sent(live_server):
    status, answer = put(live_server, None, **{"Content-Length": str(limits.FILE_BYTES + 1)})
    assert status == 413
    assert "limit of 1 GB" in answer["error"]


def test_a_large_upload_without_the_key_is_refused(live_server):
    assert put(live_server, LARGE_CSV, signed_in=False)[0] == 401


def test_an_upload_that_the_disk_cannot_hold_gets_a_plain_message(live_server, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=len(LARGE_CSV)))
    status, answer = put(live_server, LARGE_CSV)
    assert status == 507
    assert "is full" in answer["error"]


def test_a_busy_port_is_explained_if_it_was_chosen_and_passed_over_if_not(tmp_path, serving, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as other_program:
        busy = other_program.getsockname()[1]
        with pytest.raises(InputError, match=f"Port {busy} is in use"):
            Server(Settings(tmp_path), busy)
        monkeypatch.setattr(server_module, "DEFAULT_PORT", busy)
        with serving(tmp_path, port=None) as server:
            assert server.port > busy

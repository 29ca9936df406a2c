"""Runs the server from a terminal: its log, its greeting, the browser, and stopping."""

import json
import logging
import signal
import sys
import tempfile
import threading
import webbrowser
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import click

from dashboard.access.key import Key
from dashboard.addresses import outside_url
from dashboard.settings import DEFAULT_PORT, Settings
from genreg_core.errors import InputError


def set_up_log(requests: bool) -> None:
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    logging.getLogger("genreg.requests").setLevel(logging.INFO if requests else logging.WARNING)
    # waitress quotes the address of a request that went wrong, and an address may hold a link's token.
    logging.getLogger("waitress").setLevel(logging.CRITICAL)


def run_server(settings: Settings, port: int | None, file: Path | None, browser: bool) -> None:
    from dashboard.server import Server

    server = Server(settings, port)
    # Uploads pass through temporary files, which belong in the private folder.
    tempfile.tempdir = str(server.services.store.scratch_folder)
    place = {}
    if file:
        with file.open("rb") as content:
            place["analysis"] = server.services.store.create(file.name, content).id
    _greet(settings, server.url, server.services.key, place, browser)
    if port is None and server.port != DEFAULT_PORT:
        click.echo(f"Port {DEFAULT_PORT} is in use by another program, so GenReg took {server.port}.")
    _describe_reach(settings, server.port)
    for interruption in (signal.SIGINT, signal.SIGTERM):
        signal.signal(interruption, lambda *_: server.stop())
    server.run()
    click.echo("GenReg has stopped. Your analyses are saved.")


def join_server(settings: Settings, url: str, file: Path | None, browser: bool) -> None:
    key = Key.of(settings)
    _greet(settings, url, key, {"analysis": _upload(file, url, key)} if file else {}, browser, "already running")


def _upload(file: Path, url: str, key: Key) -> str:
    address = urlsplit(url)
    headers = {"Authorization": f"Bearer {key.text}", "Content-Length": str(file.stat().st_size)}
    with closing(HTTPConnection(address.netloc, blocksize=2**20)) as connection, file.open("rb") as content:
        with suppress(ConnectionError):  # A refusal comes before the whole file has been sent.
            path = f"{address.path}/api/analyses?{urlencode({'filename': file.name})}"
            connection.request("PUT", path, content, headers)
        try:
            answer = json.load(connection.getresponse())
        except (OSError, ValueError):
            raise InputError(
                f"GenReg is already running at {url}/, but did not take the file. Drop it there."
            ) from None
    if "error" in answer:
        raise InputError(answer["error"])
    return answer["id"]


def _greet(
    settings: Settings, url: str, key: Key, place: dict[str, str], browser: bool, state: str = "running"
) -> None:
    root = (settings.public_url or url).rstrip("/")
    # A service's output is kept as a log, where a key does not belong.
    may_show_key = sys.stdout.isatty() or (settings.local_only and not settings.key)
    query = urlencode({**place, "key": key.text} if may_show_key else place)
    click.echo(f"GenReg is {state}. Open\n\n    {root}/{'?' * bool(query)}{query}\n")
    if not may_show_key:
        click.echo("Its key is the value of GENREG_KEY." if settings.key else "`genreg key` prints its key.")
    if browser:
        # Some browsers hold their caller until they exit.
        address = f"{root}/?{urlencode({**place, 'key': key.ticket()})}"
        threading.Thread(target=webbrowser.open, args=[address], daemon=state == "running").start()


def _describe_reach(settings: Settings, port: int) -> None:
    if not settings.local_only:
        click.echo(f"Colleagues reach it at {outside_url(settings, port)}/, and it listens on port {port}.")
        if not (settings.public_url or "").startswith("https:"):
            click.echo("Traffic is not encrypted. Outside a trusted network, put GenReg behind a proxy with TLS.")
    click.echo(f"Analyses are kept in {settings.data_dir}. Press Ctrl-C to stop.")

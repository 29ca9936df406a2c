"""Serves the application with waitress."""

import copy
import errno
import json
import os
import shutil
import socket
import threading
from contextlib import ExitStack
from typing import Any

from waitress import create_server, wasyncore
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.utilities import Error

from dashboard.addresses import local_url
from dashboard.app import create_app
from dashboard.services import Services, open_services
from dashboard.settings import DEFAULT_PORT, Settings
from dashboard.store.claim import Claim
from dashboard.store.errors import DISK_FULL
from genreg_core import limits
from genreg_core.errors import InputError

THREADS = 16
CONNECTIONS = 400
"""A browser opens six. select() on Windows takes 512 at most."""
SPARE_PORTS = 20
STRANGERS_BODY = 2**20
COPIES_OF_UPLOAD = 2
"""waitress's buffer and the stored file are on the disk at once."""


class Server:
    """Listens as soon as it is made. Without a port, it takes the first free one from the default on."""

    def __init__(self, settings: Settings, port: int | None = None) -> None:
        with ExitStack() as undo:
            claim = Claim(settings.data_dir)
            undo.callback(claim.release)
            listener = undo.enter_context(_listen(settings.host, port))
            self.port: int = listener.getsockname()[1]
            self.url = local_url(settings, self.port)
            self.services = open_services(settings, self.port, claim)
            undo.callback(self.services.close)
            self.app = create_app(self.services)
            claim.announce(self.url)
            undo.pop_all()
        self._channels: dict[int, Any] = {}
        self._stopping = threading.Event()
        self._waitress = create_server(
            self.app,
            map=self._channels,
            sockets=[listener],
            threads=THREADS,
            connection_limit=CONNECTIONS,
            url_prefix=settings.prefix,
            max_request_body_size=limits.FILE_BYTES + 1,
            recv_bytes=2**20,
            ident="GenReg",
            log_socket_errors=False,
        )
        self._waitress.channel_class = _screening_channel(self.services)

    def run(self) -> None:
        """Serve until `stop` or an interrupt, then end the workers."""
        try:
            self.services.jobs.executor.start()
            while not self._stopping.is_set():
                wasyncore.loop(timeout=0.5, map=self._channels, use_poll=True, count=1)
        finally:
            self.services.jobs.executor.shutdown()
            self._waitress.task_dispatcher.shutdown(timeout=2)
            wasyncore.close_all(self._channels)
            self.services.close()

    def stop(self) -> None:
        self._stopping.set()


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    candidates = range(DEFAULT_PORT, DEFAULT_PORT + SPARE_PORTS) if port is None else [port]
    for candidate in candidates:
        try:
            return socket.create_server((host, candidate), family=family)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "the name is unknown"
                message = f"GenReg cannot listen on {host}, port {candidate}: {reason}. Check --host and --port."
                raise InputError(message) from None
    raise InputError(
        f"Port {candidates[0]} is in use by another program. Stop that program, or choose another port with --port."
    )


class _Refusal(Error):
    def __init__(self, code: int, reason: str, message: str) -> None:
        super().__init__(message)
        self.code, self.reason = code, reason

    def to_response(self, ident: str | None = None) -> tuple[str, list[tuple[str, str]], bytes]:
        body = json.dumps({"error": self.body, "field": None}).encode()
        return f"{self.code} {self.reason}", [("Content-Type", "application/json")], body


def _screening_channel(services: Services) -> type[HTTPChannel]:
    """waitress stores a whole body before the application sees the request, so large ones are judged here first."""

    class Parser(HTTPRequestParser):
        adj: Any

        def parse_header(self, header_plus: bytes) -> None:
            super().parse_header(header_plus)
            has_key = services.key.is_in(self.headers.get("AUTHORIZATION", ""), self.headers.get("COOKIE", ""))
            if self.chunked and not has_key:
                self.adj = copy.copy(self.adj)
                self.adj.max_request_body_size = STRANGERS_BODY
            if self.content_length > STRANGERS_BODY and (refusal := _judge(self.content_length, has_key, services)):
                self.error, self.completed, self.body_rcv = refusal, True, None
                self.content_length, self.expect_continue = 0, False

    class Channel(HTTPChannel):
        parser_class = Parser

    return Channel


def _judge(size: int, has_key: bool, services: Services) -> _Refusal | None:
    if not has_key:
        return _Refusal(401, "Unauthorized", "This workspace needs its key.")
    if size > limits.FILE_BYTES:
        limit = f"{limits.FILE_BYTES / 2**30:g} GB"
        message = f"The file is larger than the limit of {limit}. Leave out columns or rows, or save it as Parquet."
        return _Refusal(413, "Content Too Large", message)
    if COPIES_OF_UPLOAD * size > shutil.disk_usage(services.settings.data_dir).free:
        return _Refusal(507, "Insufficient Storage", DISK_FULL)
    return None

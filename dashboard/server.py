"""Serves the application with waitress."""

import errno
import os
import socket
import threading
from contextlib import ExitStack
from typing import Any

from waitress import create_server, wasyncore

from dashboard.addresses import local_url
from dashboard.app import create_app, load_statistics
from dashboard.jobs import tasks
from dashboard.jobs.futures import POLL_SECONDS
from dashboard.screening import STRANGERS_BODY, screening_channel
from dashboard.services import open_services
from dashboard.settings import DEFAULT_PORT, Settings
from dashboard.store.claim import Claim
from genreg_core import limits
from genreg_core.errors import InputError

THREADS = 16
CONNECTIONS = 400
"""A browser opens six. select() on Windows takes 512 at most."""
SPARE_PORTS = 20


class Server:
    """Listens as soon as it is made. Without a port, a local server takes the first free one from the default on."""

    def __init__(self, settings: Settings, port: int | None = None) -> None:
        with ExitStack() as undo:
            claim = Claim(settings.data_dir)
            undo.callback(claim.release)
            listener = undo.enter_context(_listen(settings, port))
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
            inbuf_overflow=STRANGERS_BODY + 1,  # Only bodies that were screened for room reach the disk.
            outbuf_overflow=limits.FILE_BYTES,  # An answer is in memory already.
            recv_bytes=2**20,
            ident="GenReg",
            log_socket_errors=False,
        )
        self._waitress.channel_class = screening_channel(self.services)

    def run(self) -> None:
        """Serve until `stop` or an interrupt, then end the workers."""
        try:
            threading.Thread(target=self._warm_up, daemon=True).start()
            while not self._stopping.is_set():
                wasyncore.loop(timeout=0.5, map=self._channels, use_poll=True, count=1)
        finally:
            self.services.jobs.executor.shutdown()
            self._waitress.task_dispatcher.shutdown(timeout=2)
            wasyncore.close_all(self._channels)
            self.services.close()

    def stop(self) -> None:
        self._stopping.set()

    def _warm_up(self) -> None:
        """One after the other, which leaves a core to the browser that is loading the first page."""
        load_statistics()
        executor = self.services.jobs.executor
        executor.start()
        while not self._stopping.wait(POLL_SECONDS):
            if not executor.preparing:  # Reports run kernels in this process too, and a worker has now cached them.
                return tasks.warm_up(fully=False)


def _listen(settings: Settings, port: int | None) -> socket.socket:
    host = settings.host
    if port is None and (settings.public_url or not settings.local_only):
        port = DEFAULT_PORT  # Links and proxies depend on a team server's port.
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

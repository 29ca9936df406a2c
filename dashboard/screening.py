"""Judges large requests by their headers. waitress stores a whole body before the application sees any of it."""

import copy
import json
import shutil
from typing import Any

from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.utilities import Error

from dashboard.services import Services
from dashboard.store.errors import DISK_FULL
from genreg_core import limits

STRANGERS_BODY = 2**20
COPIES_OF_UPLOAD = 2
"""waitress's buffer and the stored file are on the disk at once."""


class _Refusal(Error):
    def __init__(self, code: int, reason: str, message: str) -> None:
        super().__init__(message)
        self.code, self.reason = code, reason

    def to_response(self, ident: str | None = None) -> tuple[str, list[tuple[str, str]], bytes]:
        body = json.dumps({"error": self.body, "field": None}).encode()
        return f"{self.code} {self.reason}", [("Content-Type", "application/json")], body


class _Drain(list[bytes]):
    """Takes a refused body and keeps nothing. A browser reads no answer until it has sent everything."""

    def append(self, data: bytes) -> None:
        pass

    def close(self) -> None:
        pass


def screening_channel(services: Services) -> type[HTTPChannel]:
    class Parser(HTTPRequestParser):
        adj: Any
        content_length: int

        def parse_header(self, header_plus: bytes) -> None:
            super().parse_header(header_plus)
            if self.content_length > limits.FILE_BYTES:
                self.error, self.completed = _too_large(), True
                self.content_length, self.expect_continue = 0, False
            elif self.content_length > STRANGERS_BODY and (refusal := self._objection()):
                self.error, self.body_rcv.buf = refusal, _Drain()
            elif self.chunked and not self._has_key():
                self.adj = copy.copy(self.adj)
                self.adj.max_request_body_size = STRANGERS_BODY

        def _has_key(self) -> bool:
            return services.key.is_in(self.headers.get("AUTHORIZATION", ""), self.headers.get("COOKIE", ""))

        def _objection(self) -> _Refusal | None:
            if not self._has_key():
                return _Refusal(401, "Unauthorized", "This workspace needs its key.")
            if COPIES_OF_UPLOAD * self.content_length > shutil.disk_usage(services.settings.data_dir).free:
                return _Refusal(507, "Insufficient Storage", DISK_FULL)
            return None

    class Channel(HTTPChannel):
        parser_class = Parser

    return Channel


def _too_large() -> _Refusal:
    limit = f"{limits.FILE_BYTES / 2**30:g} GB"
    message = f"The file is larger than the limit of {limit}. Leave out columns or rows, or save it as Parquet."
    return _Refusal(413, "Content Too Large", message)

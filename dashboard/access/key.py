"""The workspace's key, and the credentials that are derived from it."""

import hmac
import secrets
import time

from werkzeug.http import parse_cookie

from dashboard.settings import Settings
from dashboard.store.disk import write_atomically

TICKET_SECONDS = 120


class Key:
    def __init__(self, text: str) -> None:
        self.text = text
        # Cookies ignore ports, so servers with different keys on one machine need different names.
        self.cookie_name = f"genreg-{self._sign('cookie name')[:8]}"
        self.cookie_value = self._sign("cookie")
        self._used_tickets: dict[str, object] = {}

    @classmethod
    def of(cls, settings: Settings) -> "Key":
        """The given key, or the data folder's, which is made at its first use."""
        if settings.key:
            return cls(settings.key)
        path = settings.data_dir / "key"
        if not path.exists() or not path.read_bytes().strip():
            write_atomically(path, f"{secrets.token_hex(24)}\n".encode())
        return cls(path.read_text().strip())

    def is_in(self, authorization: str, cookies: str) -> bool:
        """Whether a request's Authorization or Cookie header proves that its sender has the key."""
        cookie = parse_cookie(cookies).get(self.cookie_name, "")
        return _same(authorization, f"Bearer {self.text}") or _same(cookie, self.cookie_value)

    def ticket(self) -> str:
        """Signs in once, soon. A browser is started with this, since other users can read its command line."""
        terms = f"{int(time.time()) + TICKET_SECONDS}.{secrets.token_hex(4)}"
        return f"{terms}.{self._sign(terms)}"

    def signs_in(self, offered: str) -> bool:
        return _same(offered.strip(), self.text) or self._redeem(offered)

    def _redeem(self, ticket: str) -> bool:
        terms, _, signature = ticket.rpartition(".")
        expiry = terms.partition(".")[0]
        if not (_same(signature, self._sign(terms)) and expiry.isdecimal() and time.time() < int(expiry)):
            return False
        attempt = object()
        return self._used_tickets.setdefault(ticket, attempt) is attempt

    def _sign(self, purpose: str) -> str:
        return hmac.new(self.text.encode(), purpose.encode(), "sha256").hexdigest()


def _same(offered: str, secret: str) -> bool:
    return hmac.compare_digest(offered.encode(), secret.encode())

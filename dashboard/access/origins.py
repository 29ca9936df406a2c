"""Refuses requests that another site has made a browser send."""

import socket
from urllib.parse import urlsplit

from flask import Request

from dashboard.settings import Settings, as_ip, is_loopback


class Origins:
    """Flask's TRUSTED_HOSTS cannot admit every IP address, which a team server behind a port mapping needs."""

    def __init__(self, settings: Settings) -> None:
        public = urlsplit(settings.public_url or "")
        self._on_network = not is_loopback(settings.host)
        self._public_origin = _origin(public.scheme, public.netloc) if public.netloc else None
        own_names = (
            [socket.gethostname(), f"{socket.gethostname()}.local", socket.getfqdn()] if self._on_network else []
        )
        names = [settings.host, public.hostname, *settings.allowed_hosts, *own_names]
        self._names = {name.lower() for name in names if name}

    def knows_host(self, request: Request) -> bool:
        """An unknown name may be an attacker's, pointed at this machine. An IP address cannot be pointed."""
        try:
            name = urlsplit(f"//{request.host}").hostname or ""
        except ValueError:
            return False
        return name in self._names or is_loopback(name) or (self._on_network and as_ip(name) is not None)

    def is_own_request(self, request: Request) -> bool:
        origin, site = request.headers.get("Origin"), request.headers.get("Sec-Fetch-Site")
        if origin == "null":  # Under our Referrer-Policy, a browser hides even our own forms' origin.
            return site == "same-origin"
        if origin is not None:
            own = {_origin("http", request.host), _origin("https", request.host), self._public_origin}
            return origin.lower() in own
        follows_a_link = request.method == "GET" and request.headers.get("Sec-Fetch-Mode") == "navigate"
        return site in (None, "none", "same-origin") or follows_a_link


def _origin(scheme: str, host: str) -> str:
    return f"{scheme}://{host.lower().removesuffix(':443' if scheme == 'https' else ':80')}"

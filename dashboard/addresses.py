"""The addresses by which this machine, and colleagues on other machines, reach the server."""

import socket

import psutil

from dashboard.settings import Settings, is_loopback, is_wildcard


def local_url(settings: Settings, port: int) -> str:
    """Reaches the server from its own machine, past any proxy."""
    loopback = "::1" if ":" in settings.host else "127.0.0.1"
    return _url(loopback if is_wildcard(settings.host) else settings.host, port) + settings.prefix


def outside_url(settings: Settings, port: int) -> str:
    """The best address to give to somebody else."""
    if settings.public_url:
        return settings.public_url.rstrip("/")
    return _url(_network_address() if is_wildcard(settings.host) else settings.host, port)


def _url(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _network_address() -> str:
    running = {name for name, state in psutil.net_if_stats().items() if state.isup}
    addresses = (
        entry.address
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in running and entry.family == socket.AF_INET
    )
    usable = (address for address in addresses if not is_loopback(address) and not address.startswith("169.254."))
    return next(usable, socket.gethostname())

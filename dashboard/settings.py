"""How one server is set up, and the addresses that follow from that."""

import ipaddress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from genreg_core.render.page import ASSETS as ASSETS

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8050
DEFAULT_WORKERS = 2
DEFAULT_MINUTES = 60.0


@dataclass(frozen=True)
class Settings:
    data_dir: Path
    host: str = DEFAULT_HOST
    public_url: str | None = None
    """The address at which a proxy offers this server, perhaps with a path."""
    allowed_hosts: tuple[str, ...] = ()
    key: str | None = None
    """None stands for the key in the data folder."""
    workers: int | None = None
    """None stands for DEFAULT_WORKERS, or for the size of the Dask cluster."""
    job_seconds: float = DEFAULT_MINUTES * 60
    job_bytes: int | None = None
    """None stands for half of the machine's memory."""
    scheduler: str | None = None

    @property
    def prefix(self) -> str:
        return urlsplit(self.public_url or "").path.rstrip("/")

    @property
    def local_only(self) -> bool:
        """Nobody on another machine can reach this server."""
        return is_loopback(self.host) and is_loopback(urlsplit(self.public_url or "").hostname or self.host)


def as_ip(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = as_ip(host)
    return address.is_loopback if address else host.lower() == "localhost"


def is_wildcard(host: str) -> bool:
    address = as_ip(host)
    return address is not None and address.is_unspecified

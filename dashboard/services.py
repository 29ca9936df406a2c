"""Everything that routes and callbacks work with, made once for each server."""

from dataclasses import dataclass, field
from urllib.parse import urlsplit

import psutil
from flask import has_request_context, request

from dashboard.access.key import Key
from dashboard.addresses import outside_url
from dashboard.jobs.board import Jobs
from dashboard.jobs.futures import JobExecutor
from dashboard.jobs.pool import WorkerPool
from dashboard.settings import DEFAULT_PORT, DEFAULT_WORKERS, Settings, is_loopback
from dashboard.store import Cache, Link, Links, Store
from dashboard.store.claim import Claim


@dataclass(frozen=True)
class Services:
    settings: Settings
    key: Key
    store: Store
    links: Links
    jobs: Jobs
    cache: Cache
    claim: Claim = field(repr=False)
    port: int = DEFAULT_PORT

    def link_url(self, link: Link) -> str:
        return f"{self._root_for_others()}/shared/{link.token}"

    def _root_for_others(self) -> str:
        """The address by which the owner came is known to work, unless it is their own machine's loopback."""
        if self.settings.public_url is None and has_request_context():
            came_from_afar = not is_loopback(urlsplit(request.host_url).hostname or "")
            if came_from_afar or self.settings.local_only:
                return request.host_url.rstrip("/")
        return outside_url(self.settings, self.port)

    def close(self) -> None:
        self.jobs.executor.shutdown()
        self.cache.close()
        self.claim.release()


def open_services(settings: Settings, port: int = DEFAULT_PORT, claim: Claim | None = None) -> Services:
    claim = claim or Claim(settings.data_dir)
    try:
        key = Key.of(settings)
        cache = Cache(settings.data_dir / "cache")
        store = Store(settings.data_dir, cache)
        return Services(settings, key, store, Links(store), Jobs(store, _executor(settings)), cache, claim, port)
    except BaseException:
        claim.release()
        raise


def _executor(settings: Settings) -> JobExecutor:
    if settings.scheduler:
        from dashboard.jobs.cluster import DaskExecutor

        return DaskExecutor(settings.scheduler, settings.workers, settings.job_seconds)
    job_bytes = settings.job_bytes or psutil.virtual_memory().total // 2
    return WorkerPool(settings.workers or DEFAULT_WORKERS, settings.job_seconds, job_bytes)

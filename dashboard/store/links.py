"""Share links. Each lives in its analysis's record, so it ends with the analysis or the fit."""

import secrets

from dashboard.store.analyses import Store
from dashboard.store.errors import NotFound
from dashboard.store.records import Link
from genreg_core.errors import InputError

SECRET_BYTES = 24


class Links:
    def __init__(self, store: Store) -> None:
        self._store = store

    def create(self, analysis_id: str, fit_id: str, solution: int, with_rows: bool = False) -> Link:
        if solution not in self._store.fit(analysis_id, fit_id).path.index:
            raise InputError(f"This fit has no Solution ID {solution}.", "solution")
        token = f"{analysis_id}-{secrets.token_hex(SECRET_BYTES)}"
        link = Link(token=token, analysis_id=analysis_id, fit_id=fit_id, solution=solution, with_rows=with_rows)
        self._store.change(analysis_id, lambda analysis: {"links": (*analysis.links, link)})
        return link

    def of(self, analysis_id: str, fit_id: str | None = None) -> list[Link]:
        return [link for link in self._store.get(analysis_id).links if fit_id in (None, link.fit_id)]

    def revoke(self, analysis_id: str, link_id: str) -> None:
        self._store.change(
            analysis_id, lambda analysis: {"links": tuple(link for link in analysis.links if link.id != link_id)}
        )

    def find(self, token: str) -> Link | None:
        try:
            links = self.of(token.partition("-")[0])
        except NotFound:
            return None
        return next((link for link in links if secrets.compare_digest(link.token.encode(), token.encode())), None)

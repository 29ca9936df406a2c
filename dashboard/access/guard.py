"""The one check in front of every route and callback."""

from urllib.parse import quote, urlencode

from flask import Flask, g, redirect, request
from werkzeug import Response

from dashboard.access.key import Key
from dashboard.access.origins import Origins
from dashboard.access.rules import Grant, Rule, rule_of
from dashboard.refusals import refusal
from dashboard.settings import Settings
from dashboard.store import Link, Links

LINK_HEADER = "X-GenReg-Link"
COOKIE_SECONDS = 90 * 24 * 3600
READING_METHODS = ("GET", "HEAD", "POST")


class Guard:
    def __init__(self, app: Flask, settings: Settings, key: Key, links: Links) -> None:
        self._app, self._settings, self._key, self._links = app, settings, key, links
        self._origins = Origins(settings)

    def check(self) -> Response | None:
        """Returns the refusal, or None after putting a Grant on `g`."""
        g.grant = Grant()
        if not self._origins.knows_host(request):
            remedy = "Whoever runs it can add the name with --public-url or --allow-host."
            return refusal(400, "Unknown address", f"This server does not answer to that host name. {remedy}")
        if not self._origins.is_own_request(request):
            return refusal(403, "Request refused", "This request came from another site.")
        rule = rule_of(self._app.view_functions.get(request.endpoint or ""))
        if rule == "public":
            return None
        if (token := _offered_token()) is not None:
            return self._admit_link(token, rule)
        if "key" in request.args and request.method == "GET":
            return self._sign_in(request.args["key"])
        if not self._has_key():
            return _ask_for_key("The tables and analyses here are private to those who have the key.")
        g.grant = Grant(owner=True)
        return None

    def _has_key(self) -> bool:
        return self._key.is_in(request.headers.get("Authorization", ""), request.headers.get("Cookie", ""))

    def _admit_link(self, token: str, rule: Rule) -> Response | None:
        """A link's request is the link's alone, so an owner who tries it sees what colleagues see."""
        link = self._links.find(token)
        if link is None:
            remedy = "It may have been revoked, or cut short when it was copied. Ask its sender for a new one."
            return refusal(404, "This link does not open anything", f"This link is not valid. {remedy}")
        if not _covers(link, rule):
            return refusal(403, "Not shared", "This is not part of what the link shares.")
        g.grant = Grant(link=link)
        return None

    def _sign_in(self, offered: str) -> Response:
        """Trades the key for a cookie, and takes it out of the address bar."""
        accepted = self._key.signs_in(offered)
        if not accepted and not self._has_key():
            return _ask_for_key("That key is not this workspace's.", wrong_key=True)
        query = urlencode([pair for pair in request.args.items(multi=True) if pair[0] != "key"])
        response = redirect(f"{request.script_root}/{quote(request.path.lstrip('/'))}{'?' * bool(query)}{query}", 303)
        if accepted:
            response.set_cookie(
                self._key.cookie_name,
                self._key.cookie_value,
                max_age=COOKIE_SECONDS,
                path=request.script_root or "/",
                secure=(self._settings.public_url or "").startswith("https:"),
                httponly=True,
                samesite="Lax",
            )
        return response


def _offered_token() -> str | None:
    offers = ((request.view_args or {}).get("token"), request.headers.get(LINK_HEADER), request.args.get("link"))
    return next((token for token in offers if token), None)


def _covers(link: Link, rule: Rule) -> bool:
    arguments = request.view_args or {}
    return (
        rule == "viewer"
        and request.method in READING_METHODS
        and ("token" in arguments or "analysis_id" in arguments)
        and arguments.get("analysis_id", link.analysis_id) == link.analysis_id
        and arguments.get("fit_id", link.fit_id) == link.fit_id
    )


def _ask_for_key(message: str, wrong_key: bool = False) -> Response:
    kept = {name: value for name, value in request.args.items() if name in ("analysis", "fit", "solution")}
    response = refusal(401, "Enter the workspace's key", message, sign_in=True, wrong_key=wrong_key, kept=kept)
    response.headers["WWW-Authenticate"] = "Bearer"
    return response

"""How the server says no: a page for a person who navigated here, JSON for a script."""

import logging
from typing import Any

from flask import Flask, jsonify, make_response, render_template, request
from werkzeug import Response
from werkzeug.exceptions import HTTPException

from dashboard.tracing import trace
from genreg_core.errors import InputError

log = logging.getLogger("genreg")


def refusal(status: int, title: str, message: str, field: str | None = None, **page: Any) -> Response:
    names_html = any(kind == "text/html" for kind, _ in request.accept_mimetypes)
    if names_html or (request.method == "GET" and request.path == "/"):
        return make_response(render_template("refusal.html", title=title, message=message, **page), status)
    return make_response(jsonify(error=message, field=field), status)


def explain_errors(app: Flask) -> None:
    @app.errorhandler(InputError)
    def mendable(error: InputError) -> Response:
        return refusal(getattr(error, "status", 400), "This cannot be opened", str(error), error.field)

    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> Response:
        return refusal(error.code or 400, error.name, error.description or error.name)

    @app.errorhandler(Exception)
    def unexpected(error: Exception) -> Response:
        log.error("A request failed.\n%s", trace(error))
        message = "GenReg met an unexpected error. Your saved work is safe, and the server's log says where it was."
        return refusal(500, "Something went wrong", message)

"""Puts the web application together: the guard first, then the JSON routes, the reports and the page."""

import logging
import threading
import time
from importlib import import_module

from flask import Flask, Response, g, request

from dashboard import api, page, report
from dashboard.access import public
from dashboard.access.guard import Guard
from dashboard.access.headers import protective_headers
from dashboard.refusals import explain_errors
from dashboard.services import Services
from dashboard.settings import ASSETS

LARGEST_BODY = 64 * 2**20
"""For requests other than uploads. A form with 50,000 effects is far smaller."""
SLOW_MODULES = ("genreg_core.fitting", "genreg_core.choices", "dashboard.report.reading")
_importing = threading.Lock()
request_log = logging.getLogger("genreg.requests")


def create_app(services: Services) -> Flask:
    app = Flask(__name__, static_folder=ASSETS, static_url_path="/assets")
    app.config["MAX_CONTENT_LENGTH"] = LARGEST_BODY
    public(app.view_functions["static"])
    app.before_request(_start_clock)
    app.before_request(Guard(app, services.settings, services.key, services.links).check)
    app.before_request(_await_statistics)
    explain_errors(app)
    app.register_blueprint(api.blueprint(services))
    app.register_blueprint(report.blueprint(services))
    headers = protective_headers(page.mount(app, services).csp_hashes())

    @app.after_request
    def finish(response: Response) -> Response:
        for name, value in headers.items():
            response.headers.setdefault(name, value)
        _log_request(response)
        return response

    return app


def load_statistics() -> None:
    """Import what the first page does without. Two threads that enter scipy by different doors can deadlock."""
    with _importing:
        for module in SLOW_MODULES:
            import_module(module)


def _await_statistics() -> None:
    if request.method != "GET" or "analysis_id" in (request.view_args or {}):
        load_statistics()


def _start_clock() -> None:
    g.began = time.perf_counter()


def _log_request(response: Response) -> None:
    """Logs the route's pattern and never the address, which may hold a key, a token or a file's name."""
    route = request.url_rule.rule if request.url_rule else "(no route)"
    method = request.method if request.url_rule else "-"
    milliseconds = 1000 * (time.perf_counter() - g.began)
    request_log.info("%s %s %s %d %.0f ms", request.remote_addr, method, route, response.status_code, milliseconds)

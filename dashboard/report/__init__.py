"""The routes behind a report: its content, its downloads, and the page that a shared link opens."""

from typing import TYPE_CHECKING

from flask import Blueprint

from dashboard.report import content, link_page

if TYPE_CHECKING:
    from dashboard.services import Services


def blueprint(services: "Services") -> Blueprint:
    routes = Blueprint("report", __name__)
    content.add_routes(routes, services)
    link_page.add_routes(routes, services)
    return routes


def report_url(analysis_id: str, fit_id: str) -> str:
    """Where a fit's report is read from, relative to the application's root."""
    return f"report/{analysis_id}/{fit_id}"

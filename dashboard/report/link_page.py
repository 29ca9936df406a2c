"""The page that a shared link opens. It is plain HTML, so it loads quickly and reaches no Dash callback."""

from html import escape
from typing import TYPE_CHECKING

from flask import Blueprint, Response, abort, request, send_file, url_for

from dashboard.access import current_grant, public, viewer
from genreg_core.render import page

if TYPE_CHECKING:
    from dashboard.services import Services

PLOTLY_CACHE_SECONDS = 24 * 3600


def add_routes(routes: Blueprint, services: "Services") -> None:
    @routes.get("/shared/<token>")
    @viewer
    def shared_page(token: str) -> str:
        link = current_grant().link or abort(404)
        solution = request.args.get("solution", link.solution, type=int)
        source = url_for(".overview", analysis_id=link.analysis_id, fit_id=link.fit_id)
        return page.page_html(
            title=services.store.get(link.analysis_id).name,
            badge="Shared with you, read-only",
            head=f'<link rel="stylesheet" href="{escape(url_for(".style"))}">'
            f'<link rel="preload" as="script" href="{escape(url_for(".plotly"))}">',
            report_attributes=(
                f'data-report-url="{escape(source)}" data-link="{escape(link.token)}" data-solution="{solution}"'
            ),
            scripts=f'<script src="{escape(url_for(".script"))}"></script>',
        )

    @routes.get("/report/report.js")
    @public
    def script() -> Response:
        return Response(page.script(widgets=True), mimetype="text/javascript")

    @routes.get("/report/report.css")
    @public
    def style() -> Response:
        return Response(page.style(widgets=True), mimetype="text/css")

    @routes.get("/report/plotly.js")
    @public
    def plotly() -> Response:
        return send_file(page.plotly_path(), mimetype="text/javascript", max_age=PLOTLY_CACHE_SECONDS)

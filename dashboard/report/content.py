"""The routes that the report's script reads. None of them changes anything."""

from io import BytesIO
from typing import TYPE_CHECKING

from flask import Blueprint, Response, request, send_file

from dashboard.access import current_grant, viewer

if TYPE_CHECKING:
    from dashboard.report.reading import Reading
    from dashboard.services import Services

FIT = "/report/<analysis_id>/<fit_id>"


def add_routes(routes: Blueprint, services: "Services") -> None:
    def reading(analysis_id: str, fit_id: str) -> "Reading":
        # Imported here because it brings in the statistics, which the first page must not wait for.
        from dashboard.report.reading import Reading

        return Reading(services, analysis_id, fit_id, current_grant())

    @routes.get(FIT)
    @viewer
    def overview(analysis_id: str, fit_id: str) -> Response:
        return _json(reading(analysis_id, fit_id).overview())

    @routes.get(f"{FIT}/plots")
    @viewer
    def plots(analysis_id: str, fit_id: str) -> Response:
        return _json(reading(analysis_id, fit_id).plots())

    @routes.get(f"{FIT}/step")
    @viewer
    def step(analysis_id: str, fit_id: str) -> Response:
        return _json(reading(analysis_id, fit_id).step(request.args.get("ask", "{}")))

    @routes.post(f"{FIT}/query")
    @viewer
    def query(analysis_id: str, fit_id: str) -> Response:
        return _json(reading(analysis_id, fit_id).query(request.get_data()))

    @routes.get(f"{FIT}/export/<name>")
    @viewer
    def export(analysis_id: str, fit_id: str, name: str) -> Response:
        opened = request.args.getlist("opened") or None
        chosen, content = reading(analysis_id, fit_id).export(name, request.args.get("solution"), opened)
        return send_file(BytesIO(content), chosen.media_type, as_attachment=True, download_name=chosen.filename)


def _json(content: bytes) -> Response:
    return Response(content, mimetype="application/json")

"""JSON routes: the page's streamed upload, and enough besides to script a server. docs/sharing.md lists them."""

import json
from dataclasses import asdict
from typing import IO, Any

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from dashboard.access import public
from dashboard.services import Services
from dashboard.store import Analysis
from genreg_core import limits
from genreg_core.errors import InputError

LONGEST_WAIT = 10.0


def blueprint(services: Services) -> Blueprint:
    api = Blueprint("api", __name__)
    store, links, jobs = services.store, services.links, services.jobs

    @api.get("/health")
    @public
    def health() -> ResponseReturnValue:
        return {"status": "ok", "workers": "preparing" if jobs.executor.preparing else "ready"}

    @api.get("/api/analyses")
    def list_analyses() -> ResponseReturnValue:
        return {"analyses": [_described(each) for each in store.analyses()], "damaged": store.damaged()}

    @api.put("/api/analyses")
    def upload() -> ResponseReturnValue:
        options = _json_object(request.args.get("options", "{}"))
        return _described(store.create(request.args.get("filename") or "Upload.csv", uploaded_file(), options)), 201

    @api.get("/api/analyses/<analysis_id>")
    def show_analysis(analysis_id: str) -> ResponseReturnValue:
        return _described(store.get(analysis_id))

    @api.delete("/api/analyses/<analysis_id>")
    def delete_analysis(analysis_id: str) -> ResponseReturnValue:
        store.delete(analysis_id)
        return "", 204

    @api.post("/api/analyses/<analysis_id>/fits")
    def start_fit(analysis_id: str) -> ResponseReturnValue:
        return asdict(jobs.start_fit(analysis_id, _json_object(request.get_data()))), 202

    @api.post("/api/analyses/<analysis_id>/fits/<fit_id>/studies")
    def start_study(analysis_id: str, fit_id: str) -> ResponseReturnValue:
        return asdict(jobs.start_study(analysis_id, fit_id, str(_json_object(request.get_data()).get("name")))), 202

    @api.post("/api/analyses/<analysis_id>/fits/<fit_id>/links")
    def create_link(analysis_id: str, fit_id: str) -> ResponseReturnValue:
        wish = _json_object(request.get_data() or "{}")
        solution = wish.get("solution", store.fit(analysis_id, fit_id).initial)
        if not isinstance(solution, int):
            raise InputError("The Solution ID must be a whole number.", "solution")
        link = links.create(analysis_id, fit_id, solution, with_rows=wish.get("with_rows") is True)
        return {**link.model_dump(mode="json"), "url": services.link_url(link)}, 201

    @api.delete("/api/analyses/<analysis_id>/links/<link_id>")
    def revoke_link(analysis_id: str, link_id: str) -> ResponseReturnValue:
        links.revoke(analysis_id, link_id)
        return "", 204

    @api.get("/api/jobs/<job_id>")
    def show_job(job_id: str) -> ResponseReturnValue:
        return asdict(jobs.wait(job_id, min(LONGEST_WAIT, max(0.0, request.args.get("wait", 0.0, type=float)))))

    @api.delete("/api/jobs/<job_id>")
    def cancel_job(job_id: str) -> ResponseReturnValue:
        jobs.cancel(job_id)
        return "", 204

    return api


def uploaded_file() -> IO[bytes]:
    """The request's body, which may be as large as a data file."""
    request.max_content_length = limits.FILE_BYTES
    return request.stream


def _described(analysis: Analysis) -> dict[str, Any]:
    return analysis.model_dump(mode="json")


def _json_object(text: str | bytes) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except ValueError:
        value = None
    if not isinstance(value, dict):
        raise InputError('The settings must be a JSON object, such as {"response": "Y"}.')
    return value

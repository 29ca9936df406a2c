"""Scores a file that is dropped on a fit. It is a route rather than a callback, so that the file can stream."""

import json
import shutil
from typing import Any

from flask import Blueprint, Response, request

import genreg_core as gr
from dashboard.api import uploaded_file
from dashboard.services import Services
from dashboard.store.errors import explaining_full_disk
from genreg_core.errors import counted
from genreg_core.render.csv_text import safe_csv

CARRIED_OPTIONS = {"missing_values": "missing value codes", "decimal": "decimal mark", "day_first": "date order"}
"""How the fitted table was read, where reading the new one otherwise would change its values unseen."""
MOST_NOTES = 4
LONGEST_NOTE = 300


def blueprint(services: Services) -> Blueprint:
    routes = Blueprint("scoring", __name__)
    store = services.store

    @routes.put("/api/analyses/<analysis_id>/fits/<fit_id>/scores")
    def score(analysis_id: str, fit_id: str) -> Response:
        from genreg_core.render.handover import with_scores

        fit = store.fit(analysis_id, fit_id)
        solution = request.args.get("solution", fit.initial, type=int)
        options = {name: value for name, value in store.get(analysis_id).options.items() if name in CARRIED_OPTIONS}
        with store.scratch() as path:
            with explaining_full_disk(), path.open("wb") as copy:
                shutil.copyfileobj(uploaded_file(), copy)
            table = gr.read_table(path, name=request.args.get("filename", "Upload.csv"), **options)
        scores = fit.predict(table, solution, intervals=True)
        notes = [f"It was read with this analysis's {CARRIED_OPTIONS[name]}." for name in options]
        outcome = _outcome(len(table), int((scores["Reason"] != "").sum()), solution, [*table.attrs["notes"], *notes])
        content = safe_csv(with_scores(table, scores))
        # The byte order mark tells Excel that the text is UTF-8.
        return Response(
            content.encode("utf-8-sig"), mimetype="text/csv", headers={"X-GenReg-Scoring": json.dumps(outcome)}
        )

    return routes


def _outcome(rows: int, unscored: int, solution: int, notes: list[str]) -> dict[str, Any]:
    """What the page tells the user. It travels in a header, so it is kept short."""
    shown = [note if len(note) <= LONGEST_NOTE else f"{note[:LONGEST_NOTE]}…" for note in notes[:MOST_NOTES]]
    if len(notes) > MOST_NOTES:
        shown.append(f"Open the file as an analysis to read {counted(len(notes) - MOST_NOTES, 'more note')}.")
    if unscored:
        shown.insert(0, f"{counted(unscored, 'row')} could not be scored. The Reason column says why.")
    return {"summary": f"{counted(rows - unscored, 'row')} scored at Solution ID {solution}.", "notes": shown}

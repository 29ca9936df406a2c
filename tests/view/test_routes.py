"""What each viewer is sent, and what an exported file holds."""

import json
import re
from dataclasses import replace
from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

import genreg_core as gr
from genreg_core.notes import Note
from genreg_core.render import bundle
from genreg_core.render.exports import EXPORTS
from genreg_core.render.standalone import standalone_html
from genreg_core.report import report as report_module
from genreg_core.report.blocks import Text, Widget
from genreg_core.report.section import Section

SECRET = "cell-8f3a"


def fail(error):
    raise error


@pytest.fixture
def fit(monkeypatch):
    extra = (
        Section("Rows", lambda _: [Text("Rows", (SECRET,)), Widget("W", "probe", {})], shows_rows=True, opened=True),
        Section(
            "Binned", lambda _: [Text("", (SECRET,))], shows_rows=True, without_rows=lambda _: [Text("", ("bins",))]
        ),
        Section("Refused", lambda _: fail(gr.InputError(SECRET))),
        Section("Slow", lambda _: [Text("Slow", ("studied",))], study="slow"),
        Section("Folded", lambda solution: [Text("Folded", (f"at {solution.id}",))]),
    )
    usual = tuple(section for section in report_module.SECTIONS if section.opened)
    monkeypatch.setattr(report_module, "SECTIONS", usual + extra)
    random = np.random.default_rng(3)
    table = pd.DataFrame(random.normal(size=(40, 3)), columns=["a", "b", "y"])
    made = gr.fit(table.assign(y=table["y"] + table["a"]), response="y", grid_points=9)
    made.notes = (Note("For everyone."), Note(SECRET, private=True))
    return made


@pytest.fixture
def reader(services, stranger, share, fit):
    def read_as(with_rows):
        link = share(services, fit, with_rows=with_rows)
        base, headers = f"/report/{link.analysis_id}/{link.fit_id}", {"X-GenReg-Link": link.token}

        def read(path="", body=None, **ask):
            query = {"ask": json.dumps(ask)} if path == "/step" else None
            return stranger.open(
                base + path, method="POST" if body else "GET", json=body, query_string=query, headers=headers
            )

        read.base, read.link = base, link
        return read

    return read_as


def test_a_link_without_rows_is_sent_nothing_private(reader, client):
    read = reader(with_rows=False)
    ask = {"head": True, "sections": ["Refused", "Binned"]}
    # The owner asks first, so a cache that forgot who asked would leak.
    assert SECRET in client.get(f"{read.base}/step", query_string={"ask": json.dumps(ask)}).text
    assert "Rows" in [section["title"] for section in client.get(read.base).json["lasting"]["sections"]]

    overview, step = read().json, read("/step", **ask)
    assert "Rows" not in [section["title"] for section in overview["lasting"]["sections"]]
    assert overview["served"]["studies"] is None
    assert not any(EXPORTS[export["name"]].shows_rows for export in overview["served"]["exports"])
    assert step.json["head"]["notes"] == ["For everyone."]
    assert step.json["sections"]["Binned"]["blocks"][0]["paragraphs"] == ["bins"]
    assert SECRET not in step.text + read("/export/html").text
    assert read("/step", sections=["Rows"]).status_code == 403
    assert read("/query", {"solution": 0, "section": "Rows", "kind": "probe"}).status_code == 403
    assert read("/query", {"solution": 0, "section": "Folded", "kind": "probe"}).status_code == 404
    assert read("/export/html_rows").status_code == 403
    refusal = read("/query", {"solution": 0, "section": "Refused", "kind": "probe"})
    assert refusal.status_code == 400 and SECRET not in refusal.text


def test_a_link_with_rows_is_sent_them_but_its_file_holds_none_unless_asked(reader):
    read = reader(with_rows=True)
    assert read("/step", head=True).json["head"]["notes"] == ["For everyone.", SECRET]
    assert SECRET in read("/step", sections=["Rows"]).text
    assert SECRET in read("/export/html_rows").text
    assert SECRET not in read("/export/html?opened=Rows").text


def test_no_viewer_sets_off_a_study(reader, services):
    read = reader(with_rows=True)
    assert read("/step", sections=["Slow"]).json["sections"]["Slow"] == {"study": "slow"}
    services.store.fit(read.link.analysis_id, read.link.fit_id).studies["slow"] = {}
    assert "studied" in read("/step", sections=["Slow"]).text


def test_bad_requests_get_plain_answers(reader, monkeypatch):
    read = reader(with_rows=False)
    for solution in (-1, 9, 10**30):
        assert read("/step", solution=solution).json["error"] == "Choose a Solution ID from 0 to 8."
    assert read("/step", views={"T": {"start": -5}}).status_code == 400
    assert read("/export/html?solution=best").status_code == 400
    assert read("/step", sections=["No such"]).status_code == 404
    monkeypatch.setitem(EXPORTS, "html", replace(EXPORTS["html"], applies=lambda fit: False))
    assert read("/export/html").status_code == 404


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_that_holds_anything_private_needs_rows(name, reader):
    response = reader(with_rows=True)(f"/export/{name}?solution=3")
    assert response.headers["Content-Disposition"] == f"attachment; filename={EXPORTS[name].filename}"
    assert response.mimetype == EXPORTS[name].media_type and len(response.data) > 100
    response = reader(with_rows=False)(f"/export/{name}")
    assert response.status_code == (403 if EXPORTS[name].shows_rows else 200)
    assert SECRET.encode() not in unpacked(response.data)


def unpacked(content):
    if not content.startswith(b"PK"):
        return content
    with ZipFile(BytesIO(content)) as archive:
        return b"".join(map(archive.read, archive.namelist()))


def test_a_section_that_fails_leaves_the_others_and_quotes_nothing(reader, monkeypatch, caplog):
    broken = Section("Broken", lambda _: fail(ValueError(SECRET)))
    monkeypatch.setattr(report_module, "SECTIONS", (*report_module.SECTIONS, broken))
    step = reader(with_rows=True)("/step", sections=["Broken", "Folded"], solution=2)
    assert "error" in step.json["sections"]["Broken"] and "at 2" in step.text
    assert "ValueError" in caplog.text and SECRET not in step.text + caplog.text


def content_of(page):
    return json.loads(re.search(r'id="report-content">(.*?)</script>', page)[1])


def test_opened_sections_follow_in_the_file_and_the_others_are_kept_for_one_solution(fit):
    steps = content_of(standalone_html(fit.report(4)))["steps"]
    assert sorted(map(int, steps)) == list(range(9))
    assert [solution for solution, step in steps.items() if "Folded" in step["sections"]] == ["4"]
    steps = content_of(standalone_html(fit.report(4), opened=["Folded"]))["steps"]
    assert steps["7"]["sections"]["Folded"]["blocks"][0]["paragraphs"] == ["at 7"]


def test_a_file_past_its_size_keeps_the_shown_and_the_best_solution(fit, monkeypatch):
    monkeypatch.setattr(bundle, "MOST_BYTES", 0)
    assert content_of(standalone_html(fit.report(1)))["overview"]["saved"] == sorted({1, fit.best})

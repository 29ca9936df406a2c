import shutil

from playwright.sync_api import expect

from dashboard.jobs.futures import JobExecutor
from tests.server.workbench import fitted_analysis, upload

SHOWN = "[data-painted-solution]"
PATIENT = {"timeout": 30_000}


def test_typing_the_key_opens_the_analysis_that_was_asked_for(live_server, visitor):
    analysis = upload(live_server.services.store, filename="Asked for.csv")
    visitor.expected_console.append("status of 401")
    visitor.goto(f"/?analysis={analysis.id}")
    for key in ("a wrong guess", live_server.key):
        visitor.get_by_label("Key").fill(key)
        with visitor.expect_navigation():
            visitor.get_by_role("button", name="Open the workspace").click()
    expect(visitor.get_by_role("button", name="Asked for")).to_be_visible(**PATIENT)
    assert live_server.key not in visitor.url


def test_under_a_prefix_a_link_shows_the_owners_numbers_after_a_restart(serving, open_page, tmp_path, monkeypatch):
    monkeypatch.setattr(JobExecutor, "start", lambda _: None)  # No fit is launched, so no worker is needed.
    proxied = {"public_url": "http://localhost/tools/genreg"}
    with serving(tmp_path, **proxied) as server:
        analysis_id, fit_id = fitted_analysis(server.services.store)
        link = server.services.links.create(analysis_id, fit_id, 5)
        owner, asked = open_page(server=server), []
        owner.on("request", lambda sent: asked.append(sent.url))
        owner.goto(f"{server.url}/?analysis={analysis_id}&fit={fit_id}&solution=5")
        expect(owner.locator(SHOWN)).to_have_attribute("data-painted-solution", "5", **PATIENT)
        numbers = owner.locator(f"{SHOWN} td").all_text_contents()
        owner.close()
    assert [url for url in asked if url.startswith("http") and not url.startswith(server.url)] == []
    shutil.rmtree(tmp_path / "cache")

    with serving(tmp_path, **proxied) as server:
        colleague, referrers = open_page(signed_in=False, server=server), []
        colleague.on("request", lambda sent: referrers.append(sent.headers.get("referer", "")))
        colleague.goto(f"{server.url}/shared/{link.token}")
        expect(colleague.locator(SHOWN)).to_have_attribute("data-painted-solution", "5", **PATIENT)
        assert colleague.locator(f"{SHOWN} td").all_text_contents() == numbers != []
        colleague.close()
    assert not any(referrers)

from playwright.sync_api import expect

import genreg_core as gr
from genreg_core.report.estimates import ORIGINAL
from tests.core.simulate import simulated


def test_stability_selection_runs_from_the_page_and_follows_the_red_line(page, live_server):
    table, keywords = simulated("normal", 100, 30, slopes=(1, -0.6, 0.3, 0.2, 0.1), seed=2)
    fit, store = gr.fit(table, **keywords, validation="kfold", grid_points=40), live_server.services.store
    analysis = store.create_from_table("Study", table)
    page.goto(f"/?analysis={analysis.id}&fit={store.add_fit(analysis.id, fit).id}")
    summary, section = (page.locator(f'[data-section="{title}"]') for title in ("In Brief", "Stability Selection"))
    expect(summary).to_contain_text("fitted to 100 rows", timeout=30_000)

    section.get_by_role("button", name="Stability Selection", exact=True).click()
    section.get_by_role("button", name="Run").click()
    expect(section).to_contain_text("100 random halves", timeout=90_000)
    expect(page.locator(f'[data-block="{ORIGINAL}"]')).to_contain_text("Selection Frequency")

    summary.get_by_role("button", name="Show the simpler model").click()
    simpler = fit.report().blocks("In Brief")[0].actions[0][1]
    expect(section).to_have_attribute("data-solution", str(simpler))
    expect(section).to_contain_text(fit.report(simpler).blocks("Stability Selection")[0].paragraphs[0])
    page.wait_for_function(
        """x => document.querySelector('[data-block="Stability Path"] .gr-figure').data?.at(-1).x[0] === x""",
        arg=fit.magnitudes[simpler],
    )

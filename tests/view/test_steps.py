from playwright.sync_api import expect

import genreg_core as gr
from genreg_core.report import formatting


def test_dragging_through_steps_shows_each_steps_tables(show):
    fit = gr.fit(gr.load_example("diabetes"), response="Y", categorical=["Sex"], method="stepwise", validation="bic")
    shown = show(fit)
    expect(shown.table("Step History").locator("tbody tr")).to_have_count(len(fit.path))
    shown.grab("Solution Path")
    for step in (1, 3, 2):
        shown.page.mouse.move(*shown.pixel("Solution Path", step), steps=3)
        shown.expect_solution(step)
        report = fit.report(step)
        for title, row, column in (("Analysis of Variance", "Error", 1), ("Effect Tests", "BMI", 2)):
            value = formatting.cell(report[title].loc[row].iloc[column])
            expect(shown.row(row, title).locator("td").nth(column + 1)).to_have_text(value)
    shown.page.mouse.up()

"""Reading a file, and shaping its columns and rows."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect

LASSO = "Normal Lasso with AICc Validation"
HOSTILE = ["<img src=x onerror=alert(1)>", "=1+1", "a\"b'); --", "Sepal.Length", "__proto__", "two\nlines"]


def test_pasted_cells_and_import_options(workspace):
    page = workspace.page
    page.expected_console.append("status of 400")
    workspace.upload("nothing.csv", "")
    expect(page.get_by_role("dialog", name="nothing.csv could not be opened")).to_contain_text("empty")
    workspace.button("Close").click()

    workspace.button("Paste Cells").click()
    page.get_by_role("textbox").fill("Dose\tYield\n1\t5\n2\t-999\n3\t9\n4\t12\n")
    workspace.button("Open as a Table").click()
    cell = page.locator('.ag-row[row-index="1"] [col-id="c1"]')
    expect(cell).to_have_text("-999")
    workspace.control("Response").select_option("Yield")
    assert workspace.saved("response") == "Yield"

    page.locator('.ag-row[row-index="3"]').get_by_role("checkbox").check()
    workspace.button("Exclude / Include").click()
    assert workspace.saved("exclude_rows") == [4]

    workspace.button("Import Options…").click()
    expect(workspace.control("Separator").locator("option").first).to_have_text("Automatic: Tab")
    workspace.control("Missing Value Codes").fill("-999")
    page.keyboard.press("Enter")
    expect(page.locator("#import-preview tbody td")).to_have_text(["1", "5", "2", "", "3", "9", "4", "12"])
    workspace.button("Apply").click()
    expect(workspace.item("Columns", "Yield")).to_contain_text("1 missing")
    expect(cell).to_have_text("")
    expect(workspace.control("Response")).to_have_value("Yield")
    expect(page.get_by_text("Without row 4")).to_be_visible()

    workspace.button("Import Options…").click()
    workspace.control("Header Row").fill("0")
    workspace.button("Apply").click()
    expect(page.get_by_text("5 rows", exact=True)).to_be_visible()
    assert "exclude_rows" not in workspace.store.draft(workspace.analysis.id)


def test_column_and_row_edits_reach_the_fit(workspace):
    page, generator = workspace.page, np.random.default_rng(4)
    site = ["North"] * 40 + ["north"] * 5 + ["South"] * 40 + ["West"] * 15 + ["Isle", "Cape"] * 2
    table = pd.DataFrame({"Y": generator.normal(size=104), "Site": site, "Dose": [1, 2, 3, 4] * 26, "Age": range(104)})
    workspace.open(table.assign(Age=table["Age"].mask(table.index == 50)), {"response": "Y", "method": "ml"})

    workspace.item("Columns", "Site").click()
    workspace.button("Merge Them").click()
    expect(workspace.button("Undo Renaming and Merging")).to_be_visible()
    workspace.control("Reference Level").select_option("North")
    expect(workspace.control("Reference Level")).to_have_value("North")
    workspace.control("Pool if Rows Under").fill("5")
    workspace.control("Keep West").click()  # It ends the entry too, so two edits leave at once.
    expect(page.get_by_text("Site is not West")).to_be_visible()
    assert workspace.saved("pool_rare") == {"Site": 5}

    page.locator('.ag-row[row-index="2"] [col-id="c2"]').click()
    expect(page.get_by_role("heading", name="Dose")).to_be_visible()
    workspace.control("Type").select_option("ordinal")
    workspace.button("Move 4 up").click()
    assert workspace.saved("levels") == {"Dose": ["1", "2", "4", "3"]}

    page.locator('.ag-row[row-index="1"]').get_by_role("checkbox").check()
    workspace.button("Exclude / Include").click()
    expect(page.get_by_text("88 of 104 rows go into new fits")).to_be_visible()
    expect(page.locator('.ag-row.left-out[row-index="1"]').first).to_be_visible()
    workspace.control("Missing Values").select_option("informative")

    fit = workspace.go("Normal Maximum Likelihood")
    assert {"Site[South-North]", "Site[Other-North]", "Dose[4-2]", "Dose[3-4]"} <= set(fit.term_labels)
    assert fit.report()["Model Fit Detail"].loc["Number of rows", "Training"] == 88


def test_hostile_names_stay_text_and_selected_terms_mark_their_columns(workspace):
    page, generator = workspace.page, np.random.default_rng(5)
    table = pd.DataFrame(generator.normal(size=(40, len(HOSTILE))), columns=HOSTILE)
    table["<b>Level</b>"] = ["<script>alert(1)</script>", "constructor"] * 20
    table["Y"] = 3 * table[HOSTILE[0]] + generator.normal(size=40)
    workspace.open(table, {"response": "Y", "effects": HOSTILE}, fits=[{"response": "Y"}])
    workspace.shows(LASSO)
    workspace.report.get_by_role("grid").get_by_text(HOSTILE[0], exact=True).first.click()
    expect(workspace.item("Columns", HOSTILE[0])).to_contain_class("marked")

    workspace.tab(LASSO).dblclick()
    page.get_by_role("dialog").get_by_role("textbox").fill(HOSTILE[0])
    page.keyboard.press("Enter")
    expect(workspace.tab(HOSTILE[0])).to_have_text(HOSTILE[0])

    workspace.tab("Data").click()
    expect(page.locator('.ag-header-cell[col-id="c0"]')).to_have_text(HOSTILE[0])
    first_row = page.locator('.ag-row[row-index="0"]')
    expect(first_row.locator('[col-id="c3"]')).to_have_text(f"{table['Sepal.Length'][0]:.12g}")
    workspace.control("Search columns").fill("<b>")
    workspace.item("Columns", "<b>Level</b>").click()
    expect(page.locator("#inspector")).to_contain_text("<script>alert(1)</script>")
    expect(first_row.locator('[col-id="c6"]')).to_have_text("<script>alert(1)</script>")
    assert page.locator("#page").locator("img, b, script").count() == 0


def test_numbers_mixed_with_words_can_be_kept_as_levels(workspace):
    doses = [*range(30)] * 4 + ["trace"]
    workspace.upload("doses.csv", "Dose,Y\n" + "".join(f"{dose},{row % 7}.5\n" for row, dose in enumerate(doses)))
    expect(workspace.page.get_by_text("Missing Value Codes in the import options")).to_be_visible()
    workspace.control("Response").select_option("Y")
    workspace.button("Go").click()
    expect(workspace.page.get_by_role("alert").filter(has_text="make it categorical")).to_be_visible()
    workspace.button("Keep as Levels").click()
    expect(workspace.button("Keep as Levels")).to_have_count(0)
    assert workspace.go("Normal Lasso with AICc Validation").spec.categorical == ("Dose",)

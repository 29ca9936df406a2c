"""What the form's entries, buttons and edits mean, without a browser."""

import numpy as np
import pandas as pd
import pytest

import genreg_core as gr
from dashboard.page import effects, form, launch_panel, menus, model_panel
from dashboard.page.column_edits import apply_edit
from dashboard.page.data_tab import kept_rows, rows_block

TABLE = pd.DataFrame(
    {
        "y": np.arange(12.0) ** 2,
        "a": np.arange(12.0) % 5,
        "b": np.arange(12.0) % 3,
        "g": ["u", "U", "v", "w"] * 3,
        "id": [f"case {number}" for number in range(12)],
    }
)


def test_every_keyword_has_a_labelled_control_or_an_editor():
    entries = form.Entries({}, ["y"], {})
    parts = [part for panel in (model_panel, launch_panel) for part in panel.layout(entries)._traverse()]
    labelled = {part.field for part in parts if getattr(part, "field", None) and part.label}
    assert labelled | {*form.HELD, "missing"} == set(gr.Spec.model_fields)


def test_entries_become_keywords_and_hidden_controls_have_no_say(services):
    analysis = services.store.create_from_table("Table", TABLE)
    entries = {"response": "y", "effects": [["a"], ["y", "b"]], "adaptive": True, "lambdas": "2, 0.5; 0", "folds": "x"}
    keywords = menus.keywords_to_fit(services, analysis.id, entries)
    assert keywords == {"response": "y", "effects": [["a"]], "adaptive": True, "lambdas": [2, 0.5, 0]}
    assert set(menus.keywords_to_fit(services, analysis.id, entries | {"method": "ml"})) == {
        "response",
        "effects",
        "method",
    }


def test_a_draft_loses_only_what_names_a_missing_column():
    draft = {"response": "y", "freq": "gone", "effects": ["a", ["a", "gone"]], "reference": {"gone": "1", "g": "u"}}
    assert form.within_columns(draft, TABLE) == {"response": "y", "effects": [["a"]], "reference": {"g": "u"}}


@pytest.mark.parametrize(
    ("action", "listed", "selected", "chosen", "expected"),
    [
        ("add", "", "y a g", "", "a g"),
        ("cross", "", "a b", "", "a b a*b"),
        ("cross", "a b", "g", "a b", "a b a*g b*g"),
        ("cross", "b*a", "a b", "", "b*a"),
        ("squares", "", "a g", "", "a g a*a"),
        ("two_way", "", "", "", "a b g a*b a*g b*g"),
        ("two_way", "a b", "g", "", "a b a*b"),
        ("response_surface", "", "a g", "", "a g a*g a*a"),
    ],
)
def test_buttons_build_effects(action, listed, selected, chosen, expected):
    def split(text):
        return [effect.split("*") for effect in text.split()]

    entries = form.without_blanks({"response": "y", "effects": split(listed)})
    assert effects.built(action, TABLE, entries, selected.split(), split(chosen))["effects"] == split(expected)


def test_removing_an_effect_frees_it_and_drops_its_spline():
    entries = {"response": "y"} | effects.built("splines", TABLE, {"response": "y"}, ["a", "b", "g"], [])
    entries |= effects.edited("force", entries, [["a"], ["b"]])
    assert effects.edited("remove", entries, [["a"]]) == {"effects": [["b"]], "force": [["b"]], "splines": {"b": 4}}
    assert effects.edited("force", entries, [["a"]]) == {"force": [["b"]]}


def test_a_merged_level_is_filtered_whole_and_its_parts_return():
    held = {}
    for edit in (
        {"action": "merge_alike"},
        {"action": "set", "keyword": "reference", "value": "v"},
        {"action": "rename_level", "level": "v", "value": "w"},
        {"action": "keep_level", "level": "U", "value": False},
    ):
        held = apply_edit(TABLE, held, {"column": "g", **edit})
    assert held["merge_levels"] == {"g": {"u": "U", "v": "w"}} and held["reference"] == {"g": "w"}
    assert set(TABLE["g"][kept_rows(TABLE, held)]) == {"v", "w"}
    held = apply_edit(TABLE, held, {"column": "g", "action": "unmerge"})
    assert gr.fit(TABLE, response="y", effects=["g"], **held).term_labels == ("Intercept", "g[v-w]")


def test_a_change_of_type_drops_the_settings_of_the_old_one():
    held = {"transform": {"a": "sqrt", "y": "sqrt"}, "continuous": ["a"]}
    changed = apply_edit(TABLE, held, {"action": "kind", "columns": ["a", "b"], "value": "categorical"})
    assert changed == {"transform": {"y": "sqrt"}, "categorical": ["a", "b"]}


def test_sorted_rows_keep_their_numbers_and_exclusions():
    request = {"startRow": 0, "endRow": 2, "sortModel": [{"colId": "c0", "sort": "desc"}]}
    block = rows_block(TABLE, request, 0, {"exclude_rows": [11]})
    assert [(row["row"], row["c0"], row["out"]) for row in block["rowData"]] == [(12, "121", False), (11, "100", True)]
    assert block["rowCount"] == 12

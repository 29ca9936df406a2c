import numpy as np
import pandas as pd
import pytest

from genreg_core.data.summary import GLANCE_BARS, glance, profile_levels, profile_numbers


def test_a_glance_matches_numpy_on_every_kind_of_column():
    values = np.random.default_rng(0).gamma(2, size=300)
    table = pd.DataFrame(
        {
            "measure": np.where(np.arange(300) < 7, np.nan, values),
            "level": pd.Series(["a"] * 200 + ["b"] * 99 + [None], dtype="str"),
            "day": pd.date_range("2024-01-01", periods=300),
            "flag": values > 2,
            "constant": 1.0,
            "empty": np.nan,
            "extreme": np.resize([-1.7e308, 1.7e308, np.inf], 300),
        }
    )
    found = {column.name: column for column in glance(table)}
    counts = np.histogram(values[7:], GLANCE_BARS)[0]
    assert found["measure"].bars == pytest.approx(counts / counts.max())
    assert found["level"].bars[:3] == (1, 99 / 200, 0)
    assert min(found["day"].bars) > 0.9
    assert found["extreme"].bars == (1, 0, 0, 0, 0, 0, 0, 1)
    assert [column.missing for column in found.values()] == [7, 1, 0, 0, 0, 300, 0]
    assert [name for name, column in found.items() if column.kind == "categorical"] == ["level", "flag"]
    assert not any(found["empty"].bars)


def test_a_table_without_rows_or_columns_has_a_glance():
    assert glance(pd.DataFrame()) == []
    assert [column.missing for column in glance(pd.DataFrame({"x": [1.0], "g": ["a"]}).head(0))] == [0, 0]


def test_numbers_count_words_as_missing_and_give_whole_values_a_bar_each():
    profile = profile_numbers(pd.Series(["1", "2", "2", "4", "n.d.", None], dtype="str"))
    assert (profile.missing, profile.counts) == (2, (1, 2, 0, 1))
    assert profile.statistics["Mean"] == 2.25
    assert profile_numbers(pd.Series(pd.to_datetime(["2024-03-01", "2024-03-03"]))).statistics["Median"] == "2024-03-02"


def test_spellings_merge_into_the_commonest():
    column = pd.Series(["aa", "AA", "AA", "A a.", "b", None], dtype="str")
    merges = profile_levels(column).spelling_merges()
    assert merges == {"aa": "AA", "A a.": "AA"}
    merged = profile_levels(column, ["b"], merges)
    assert (list(merged.counts.items()), merged.missing) == ([("b", 1), ("AA", 4)], 1)

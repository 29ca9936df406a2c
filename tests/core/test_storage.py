"""Saved fits and models."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest

import genreg_core as gr
from tests.core.simulate import simulated


@pytest.mark.parametrize("name", ["normal", "zi_beta_binomial", "multinomial", "ordinal", "cox"])
def test_a_saved_fit_and_model_give_the_same_numbers(name, tmp_path):
    table, keywords = simulated(name, 120, 3)
    table = table.assign(site=pd.Categorical(np.arange(120) % 3, [2, 0, 1]), unused="secret")
    table.loc[::9, "x1"] = np.nan
    keywords |= {"effects": ["x0", "x1", "site", ["x0", "site"]], "splines": {"x1": 3}, "missing": "informative"}
    fit = gr.fit(table, **keywords, method="elastic_net", validation="kfold", grid_points=5, folds=3)
    fit.save(tmp_path / "fit")
    fit.save_model(tmp_path / "model.json", 3)
    opened = gr.load_fit(tmp_path / "fit")
    pd.testing.assert_frame_equal(opened.path, fit.path)
    for title in ("Parameter Estimates for Original Predictors", "Effect Tests", "Model Summary", "Model Fit Detail"):
        pd.testing.assert_frame_equal(opened.report(3)[title], fit.report(3)[title])
    assert "unused" not in opened.table
    scored = gr.load_model(tmp_path / "model.json").predict(table, intervals=True)
    pd.testing.assert_frame_equal(scored, fit.predict(table, 3, intervals=True))


def test_damaged_and_newer_files_get_a_plain_message(tmp_path):
    table, keywords = simulated("normal")
    fit, saved, model = gr.fit(table, **keywords), tmp_path / "fit", tmp_path / "model.json"
    fit.save(saved)
    whole = saved.read_bytes()
    middle = len(whole) // 2
    for damaged in (b"", whole[:middle], whole[:middle] + bytes(200) + whole[middle + 200 :]):
        saved.write_bytes(damaged)
        with pytest.raises(gr.InputError, match="damaged"):
            gr.load_fit(saved)
    with zipfile.ZipFile(saved, "w") as archive:
        archive.writestr("manifest.json", json.dumps({"format": "genreg-fit", "version": 99}))
    with pytest.raises(gr.InputError, match="newer GenReg"):
        gr.load_fit(saved)
    fit.save_model(model)
    model.write_text(json.dumps(json.loads(model.read_text()) | {"terms": [40]}))
    with pytest.raises(gr.InputError, match="damaged"):
        gr.load_model(model)

"""What earlier versions saved must open, and give the numbers that it gave then."""

import json
import shutil
from contextlib import closing

import numpy as np
import pytest

import genreg_core as gr
from dashboard.app import create_app
from dashboard.services import open_services
from dashboard.settings import Settings
from tests.server.make_stored import STORED, numbers_of

SETS = sorted(path.name for path in STORED.iterdir() if path.is_dir())


@pytest.fixture(params=SETS)
def stored(request, tmp_path):
    folder = shutil.copytree(STORED / request.param, tmp_path / "stored")
    with closing(open_services(Settings(folder))) as services:
        yield services, json.loads((folder / "expected.json").read_text())


def test_old_links_open_with_the_same_numbers(stored):
    services, expected = stored
    client = create_app(services).test_client()
    assert services.store.damaged() == []
    for entry in expected:
        link = services.links.find(entry["token"])
        fit, table = services.store.fit(link.analysis_id, link.fit_id), services.store.table(link.analysis_id)
        for name, numbers in numbers_of(fit, link.solution, table).items():
            np.testing.assert_allclose(numbers, entry["numbers"][name], rtol=1e-9, atol=1e-12, err_msg=name)
        for path in (f"/shared/{link.token}", f"/report/{link.analysis_id}/{link.fit_id}?link={link.token}"):
            assert client.get(path).status_code == 200


def test_old_models_predict_the_same(stored):
    services, expected = stored
    [analysis] = services.store.analyses()
    table = services.store.table(services.store.reread(analysis.id, analysis.options).id)
    for entry in expected:
        scored = gr.load_model(services.settings.data_dir / entry["model"]).predict(table)
        np.testing.assert_allclose(scored["Predicted"], entry["numbers"]["predicted"], rtol=1e-9, atol=1e-12)

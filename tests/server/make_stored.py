"""Save a small workspace and its models, with the numbers that they give, for every later version to open.

python -m tests.server.make_stored NAME
"""

import json
import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

import genreg_core as gr
from dashboard.services import open_services
from dashboard.settings import Settings
from tests.server.workbench import sample_table, upload

STORED = Path(__file__).parent / "stored"
ESTIMATES = "Parameter Estimates for Original Predictors"
SOLUTION = 3
FITS = [
    {"response": "y", "effects": ["a", "b", "g", ["a", "g"]], "splines": {"b": 2}, "validation": "kfold", "folds": 3},
    {"response": "sick", "effects": ["a", "b", "g"], "method": "elastic_net", "validation": "holdback"},
    {"response": "visits", "effects": ["a", "g"], "distribution": "negative_binomial", "exposure": "years"},
]


def make_table():
    table, random = sample_table()[["a", "b", "g", "y"]], np.random.default_rng(4)
    years = random.uniform(1, 3, len(table)).round(2)
    sick = np.where(table["a"] > random.logistic(size=len(table)), "yes", "no")
    return table.assign(
        sick=sick, years=years, visits=random.negative_binomial(2, 2 / (2 + years * np.exp(table["a"])))
    )


def numbers_of(fit, solution, table):
    """Whatever holds these must give them again."""
    estimates = fit.report(solution)[ESTIMATES]
    return {
        "estimates": estimates["Estimate"].tolist(),
        "errors": estimates["Std Error"].fillna(0).tolist(),
        "criterion": fit.path["Criterion"].tolist(),
        "predicted": fit.predict(table, solution)["Predicted"].tolist(),
    }


def main(folder):
    folder.mkdir(parents=True)  # An existing set is never replaced.
    with tempfile.TemporaryDirectory() as data_dir, closing(open_services(Settings(Path(data_dir)))) as services:
        store, expected = services.store, []
        analysis = upload(store, make_table().to_csv(index=False).encode())
        table = store.table(analysis.id)
        for number, keywords in enumerate(FITS):
            fit = gr.fit(table, grid_points=6, **keywords)
            fit.save_model(folder / f"model-{number}.json", SOLUTION)
            link = services.links.create(analysis.id, store.add_fit(analysis.id, fit).id, SOLUTION)
            numbers = numbers_of(fit, SOLUTION, table)
            expected.append({"token": link.token, "model": f"model-{number}.json", "numbers": numbers})
        shutil.copytree(Path(data_dir, "analyses"), folder / "analyses")
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main(STORED / sys.argv[1])

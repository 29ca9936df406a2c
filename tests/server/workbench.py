"""Small analyses and ways of waiting, for the server's tests."""

import io
import time
from functools import cache

import numpy as np
import pandas as pd

import genreg_core as gr

UNUSED_COLUMN = "Patient surname"
PRIVATE_CELL = "Zyxwvut"
KEYWORDS = {"response": "y", "effects": ["a", "b", "g"], "grid_points": 12}
PATIENCE_SECONDS = 240
"""Long enough for the first fit after installing, which compiles the solver."""


@cache
def sample_table():
    random = np.random.default_rng(3)
    a, b, noise = random.normal(size=(3, 60)).round(4)
    names = [f"{PRIVATE_CELL} {row}" for row in range(60)]
    return pd.DataFrame({"a": a, "b": b, "g": list("uvw") * 20, "y": (2 * a + noise).round(4), UNUSED_COLUMN: names})


def sample_csv():
    return sample_table().to_csv(index=False).encode()


def upload(store, content=None, filename="Trial.csv"):
    return store.create(filename, io.BytesIO(content or sample_csv()))


def fitted_analysis(store):
    """The IDs of a new analysis and of its fit."""
    analysis = upload(store)
    return analysis.id, store.add_fit(analysis.id, gr.fit(store.table(analysis.id), **KEYWORDS)).id


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(0.01)
    return result


def files_holding(folder, text):
    return [path for path in folder.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]

"""Many viewers drag along one shared fit while a long fit runs. Prints their waits and the server's memory.

python -m benchmarks.viewers [--viewers 20] [--minutes 10]
"""

import argparse
import json
import random
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from itertools import combinations
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import psutil

import genreg_core as gr
from benchmarks.running import Running, running

STEPS_A_SECOND = 5
PERIODS = 10
LONG_FIT = {"response": "y", "distribution": "binomial", "validation": "kfold", "folds": 50}


def share_diabetes(server: Running) -> tuple[str, str]:
    """The report's path, and a link's token. The model has all two-way terms."""
    table = gr.load_example("diabetes")
    columns = [name for name in table if name != "Y"]
    effects = [*columns, *combinations(columns, 2), *([name, name] for name in columns if name != "Sex")]
    analysis = server.upload(table.to_csv(index=False).encode())
    fit = server.fit(analysis, {"response": "Y", "effects": effects, "categorical": ["Sex"]})
    return f"/report/{analysis}/{fit}", server.ask("POST", f"/api/analyses/{analysis}/fits/{fit}/links")["token"]


def upload_large_table(server: Running) -> str:
    random = np.random.default_rng(0)
    x = random.normal(size=(20_000, 200)).round(3)
    table = pd.DataFrame(x).add_prefix("x").assign(y=x[:, :20].sum(axis=1) > random.logistic(size=len(x)))
    return server.upload(table.to_csv(index=False).encode())


def drag(port: int, report: str, token: str, seconds: float, seed: int) -> list[float]:
    """Each step's wait, NaN for an error. It counts from when the step was due, so falling behind shows."""
    chance, waits = random.Random(seed), []
    with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:

        def get(path: str) -> bytes | None:
            try:
                connection.request("GET", path, headers={"X-GenReg-Link": token})
                response = connection.getresponse()
                content = response.read()
            except (OSError, HTTPException):
                connection.close()
                return None
            return content if response.status == 200 else None

        overview = json.loads(get(report) or b"")["lasting"]
        opened = [section["title"] for section in overview["sections"] if section["opened"]]
        solution, began = chance.randrange(overview["count"]), time.monotonic() + chance.random()
        for step in range(round(seconds * STEPS_A_SECOND)):
            due = began + step / STEPS_A_SECOND
            time.sleep(max(0.0, due - time.monotonic()))
            solution = (solution + chance.choice([-3, -2, -1, 1, 2, 3])) % overview["count"]
            ask = json.dumps({"solution": solution, "head": True, "sections": opened})
            waits.append(time.monotonic() - due if get(f"{report}/step?{urlencode({'ask': ask})}") else np.nan)
    return waits


def keep_fitting(server: Running, analysis: str, seconds: float) -> Iterator[float]:
    """Keeps a long fit running, and yields the server's memory in MB at the end of each period."""
    job, began = server.start_fit(analysis, LONG_FIT), time.monotonic()
    for period in range(1, PERIODS + 1):
        while time.monotonic() < began + seconds * period / PERIODS:
            state = server.ask("GET", f"/api/jobs/{job}?wait=0.25")
            if state["error"]:
                raise RuntimeError(state["error"])
            if state["state"] == "done":
                job = server.start_fit(analysis, LONG_FIT)
        yield psutil.Process(server.process.pid).memory_info().rss / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--viewers", type=int, default=20)
    parser.add_argument("--minutes", type=float, default=10)
    arguments = parser.parse_args()
    seconds = 60 * arguments.minutes
    with (
        tempfile.TemporaryDirectory() as folder,
        running(Path(folder), "serve") as server,
        ThreadPoolExecutor(arguments.viewers) as threads,
    ):
        link, large = share_diabetes(server), upload_large_table(server)
        server.wait_until_idle()
        viewers = [threads.submit(drag, server.port, *link, seconds, seed) for seed in range(arguments.viewers)]
        memory = list(keep_fitting(server, large, seconds))
        waits = 1000 * np.array([viewer.result() for viewer in viewers])

    print(f"{'period':>6}{'median':>10}{'95%':>10}{'longest':>10}{'memory':>10}")
    periods = zip(range(1, PERIODS + 1), np.array_split(waits, PERIODS, axis=1), memory, strict=True)
    for name, part, megabytes in (*periods, ("all", waits, max(memory))):
        figures = "".join(f"{wait:>7.0f} ms" for wait in np.nanpercentile(part, [50, 95, 100]))
        print(f"{name:>6}{figures}{megabytes:>7.0f} MB")
    errors = int(np.isnan(waits).sum())
    print(f"{waits.size:,} steps, {errors} errors, {np.mean(waits <= 150):.1%} within 150 ms")
    sys.exit(bool(errors))


if __name__ == "__main__":
    main()

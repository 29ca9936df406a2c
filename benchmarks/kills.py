"""Kill the server again and again during uploads, fits and saves, and check that nothing acknowledged is lost.

python -m benchmarks.kills [--kills 20]
"""

import argparse
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field
from http.client import HTTPException
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import genreg_core as gr
from benchmarks.running import Running, running, survivors
from dashboard.services import Services, open_services
from dashboard.settings import Settings

KEYWORDS: dict[str, Any] = {"response": "y", "grid_points": 30}
MOST_ROUNDS = 200
"""Of one client, between two kills."""


@dataclass
class Ledger:
    """What the server has acknowledged, and what each client is waiting for."""

    analyses: list[str] = field(default_factory=list)
    fits: list[tuple[str, str]] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    waiting: dict[int, str] = field(default_factory=dict)


def make_csv(rows: int) -> bytes:
    values = np.random.default_rng(0).normal(size=(rows, 12)).round(5)
    table = pd.DataFrame(values).add_prefix("x").assign(y=values[:, :3].sum(axis=1) + values[::-1, 0])
    return table.to_csv(index=False).encode()


def work(server: Running, content: bytes, ledger: Ledger, went_round: threading.Event) -> None:
    client = threading.get_ident()
    with suppress(OSError, HTTPException):
        for _ in range(MOST_ROUNDS):
            ledger.waiting[client] = "upload"
            ledger.analyses.append(analysis_id := server.upload(content))
            ledger.waiting[client] = "fit"
            ledger.fits.append((analysis_id, fit_id := server.fit(analysis_id, KEYWORDS)))
            ledger.waiting[client] = "save"
            for solution in range(1, 11):
                path = f"/api/analyses/{analysis_id}/fits/{fit_id}/links"
                ledger.links.append(server.ask("POST", path, {"solution": solution})["token"])
            went_round.set()


def work_and_kill(data_dir: Path, content: bytes, ledger: Ledger, delay: float) -> tuple[list[str], int]:
    """Returns what the kill interrupted, and the number of processes that outlived it."""
    went_round = threading.Event()
    with ThreadPoolExecutor() as threads, running(data_dir, "serve", "--workers", "1") as server:
        clients = [threads.submit(work, server, content, ledger, went_round) for _ in range(3)]
        for client in clients:
            client.add_done_callback(lambda _: went_round.set())
        went_round.wait()
        time.sleep(delay)
        children, interrupted = server.descendants(), list(ledger.waiting.values())
        server.process.kill()
    for client in clients:
        client.result()
    ledger.waiting.clear()
    return interrupted, len(survivors(children))


def faults(services: Services, ledger: Ledger, content: bytes) -> Iterator[str]:
    """Everything in the folder must be whole, whether it was acknowledged or not."""
    table, store = gr.read_table(content, name="table.csv"), services.store
    coefficients = gr.fit(table, **KEYWORDS).coefficients
    analyses = {analysis.id: analysis for analysis in store.analyses()}
    fits = {(analysis.id, fit.id) for analysis in analyses.values() for fit in analysis.fits}
    yield from (f"damaged analysis {damaged.id}" for damaged in store.damaged())
    yield from (f"lost analysis {each}" for each in ledger.analyses if each not in analyses)
    yield from (f"lost fit {each}" for each in ledger.fits if each not in fits)
    yield from ("lost link" for token in ledger.links if not services.links.find(token))
    yield from (f"altered table {each}" for each in analyses if not store.table(each).equals(table))
    yield from (f"altered fit {each}" for each in fits if not np.allclose(store.fit(*each).coefficients, coefficients))


def run(data_dir: Path, kills: int, rows: int, longest_delay: float = 1.0) -> tuple[Ledger, Counter[str], list[str]]:
    content, ledger, chance = make_csv(rows), Ledger(), random.Random(0)
    interrupted: Counter[str] = Counter()
    found = []
    for _ in range(kills):
        steps, left = work_and_kill(data_dir, content, ledger, chance.uniform(0, longest_delay))
        interrupted.update(steps)
        found += [f"{left} processes outlived the server"] * bool(left)
    with closing(open_services(Settings(data_dir))) as services:
        return ledger, interrupted, [*found, *faults(services, ledger, content)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--rows", type=int, default=20_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        ledger, interrupted, found = run(Path(folder), arguments.kills, arguments.rows)
    print(f"{arguments.kills} kills interrupted: {', '.join(f'{n} {step}s' for step, n in interrupted.items())}")
    print(f"Acknowledged: {len(ledger.analyses)} analyses, {len(ledger.fits)} fits, {len(ledger.links)} links")
    print(*found or ["All of them reopened whole, and no process was left."], sep="\n")
    sys.exit(bool(found))


if __name__ == "__main__":
    main()

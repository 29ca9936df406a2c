"""Times gr.fit beside glmnet, adelie, scikit-learn and glum, on the same lambdas and folds.

python benchmarks/race --peers-python PEERS/bin/python [--only TEXT] [--shape FAMILY ROWS TERMS]

For Linux. Rscript, with glmnet, doMC and jsonlite, must be on the PATH. adelie and glum need their own environment.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
import workloads
from workloads import Workload

HERE = Path(__file__).parent
START_UP_SECONDS = 4


@dataclass(frozen=True)
class Result:
    seconds: float
    megabytes: float
    violation: float
    solved: int

    def __str__(self) -> str:
        short = f", only {self.solved} lambdas" if self.solved < workloads.N_LAMBDAS else ""
        return f"{self.seconds:.3f} s, {self.megabytes:,.0f} MB, {self.violation:.0e}{short}"


def peers_of(workload: Workload) -> list[str]:
    """The likeliest winner first, so that the others can be stopped sooner."""
    if workload.family == "normal":
        tall = workload.rows > workload.terms and workload.alpha > 0
        return ["scikit-learn", "glmnet", "adelie"] if tall else ["glmnet", "adelie", "scikit-learn"]
    has_path = workload.family in ("binomial", "multinomial")
    return ["glmnet", "adelie", *["scikit-learn"] * has_path, *["glum"] * (workload.design == "factors")]


def run(
    name: str, command: list[Any], folder: Path, workload: Workload, data: dict[str, Any], limit: float
) -> Result | None:
    """None if no thread setting finished within the limit."""
    process = subprocess.Popen([*command, folder], stdout=subprocess.PIPE, text=True, start_new_session=True)
    timer = threading.Timer(limit, os.killpg, (process.pid, signal.SIGKILL))
    timer.start()
    lines = [line.split() for line in process.stdout or ()]
    timer.cancel()
    process.wait()
    if not lines:
        return None
    coefficients = np.fromfile(folder / f"{name}.bin").reshape(-1, int(lines[0][1]), 1 + workload.terms)
    violation = workloads.worst_violation(workload, data, coefficients)
    return Result(min(float(line[0]) for line in lines), int(lines[0][2]) / 1024, violation, len(coefficients))


def product_floor(data: dict[str, Any]) -> float:
    """One BLAS product X'X, for tall dense terms."""
    x = data.get("x")
    if x is None or x.shape[0] < x.shape[1]:
        return 0.0
    times = []
    for _ in range(3):
        start = time.perf_counter()
        x.T @ x
        times.append(time.perf_counter() - start)
    return min(times)


def race(workload: Workload, arguments: argparse.Namespace, ratios: list[float]) -> None:
    data = workloads.generate(workload, arguments.seed)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        workloads.write(data, folder)
        skipped = set(arguments.skip)
        for n_folds in (n for n in workload.folds if arguments.folds in (None, n)):
            (folder / "job.json").write_text(json.dumps({"workload": asdict(workload), "n_folds": n_folds}))
            ours = run("genreg", [sys.executable, HERE / "contestant.py", "genreg"], folder, workload, data, 900)
            assert ours is not None
            fastest, lines = np.inf, [f"genreg: {ours}"]
            for peer in (peer for peer in peers_of(workload) if peer not in skipped):
                python = sys.executable if peer == "scikit-learn" else arguments.peers_python
                command = ["Rscript", HERE / "glmnet.R"] if peer == "glmnet" else [python, HERE / "contestant.py", peer]
                # A peer that has taken this long can no longer be the fastest.
                limit = min(arguments.limit, START_UP_SECONDS + 2 + 1.5 * fastest)
                result = run(peer, command, folder, workload, data, limit)
                fastest = min(fastest, result.seconds if result else limit - START_UP_SECONDS)
                skipped |= set() if result else {peer}  # folds would only leave it further behind
                lines.append(f"{peer}: {result or f'not finished in {limit:.0f} s'}")
            ratio, floor = fastest / ours.seconds, product_floor(data)
            ratios += [ratio] * (n_folds == 5)
            at_floor = ", at the floor" * (ours.seconds <= max(0.02, 1.5 * floor))
            print(f"{workload.name}, {f'{n_folds} folds' if n_folds else 'path'}: {ratio:.1f}x{at_floor}")
            print(*(f"    {line}" for line in lines), sep="\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--peers-python", required=True, help="a Python with adelie and glum")
    parser.add_argument("--only", nargs="*", default=[""], help="workloads whose names contain one of these")
    parser.add_argument("--shape", nargs=3, action="append", help="race this shape instead of the listed ones")
    parser.add_argument("--folds", type=int, help="0 for paths alone, 5 for folds alone")
    parser.add_argument("--skip", nargs="*", default=[], help="peers to leave out")
    parser.add_argument("--limit", type=float, default=300, help="seconds before a peer is stopped")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    chosen = [Workload(family, int(rows), int(terms)) for family, rows, terms in arguments.shape or ()]
    print("Each line: seconds, the process's peak memory, and the worst optimality violation.")
    ratios: list[float] = []
    for workload in chosen or [w for w in workloads.LISTED if any(text in w.name for text in arguments.only)]:
        race(workload, arguments, ratios)
    if ratios:
        print(f"Geometric mean of the 5-fold ratios: {geometric_mean(ratios):.1f}x")


main()

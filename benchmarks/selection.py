"""Time forward selection and best subset through `fit`, beside R's leaps on the same data.

python benchmarks/selection.py [--repeats 3] [CASE ...]

R is timed inside its own process, without starting up or reading the data. Both must find the same errors.
"""

import argparse
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import genreg_core as gr

LEAPS = """
arguments <- commandArgs(TRUE)
rows <- as.integer(arguments[2]); terms <- as.integer(arguments[3])
cells <- matrix(readBin(arguments[1], "double", rows * (terms + 1)), rows, byrow = TRUE)
x <- cells[, 1:terms]; colnames(x) <- paste0("x", 1:terms); y <- cells[, terms + 1]
library(leaps)
seconds <- Inf
for (run in seq_len(as.integer(arguments[5]))) {
  start <- Sys.time()
  found <- regsubsets(x, y, nvmax = terms, method = arguments[4], really.big = TRUE)
  seconds <- min(seconds, as.numeric(Sys.time() - start, units = "secs"))
}
cat(format(c(seconds, found$ress[, 1]), digits = 15))
"""


@dataclass(frozen=True)
class Case:
    method: str
    rows: int
    terms: int
    true_terms: int = 10
    correlation: float = 0.5
    in_leaps: str | None = None
    distribution: str = "normal"


CASES = {
    "forward": Case("forward", 10_000, 500, in_leaps="forward"),
    "backward": Case("backward", 10_000, 500, in_leaps="backward"),
    "subset": Case("best_subset", 1000, 30, in_leaps="exhaustive"),
    "subset-noise": Case("best_subset", 1000, 30, true_terms=0, in_leaps="exhaustive"),
    "subset-dense": Case("best_subset", 1000, 30, true_terms=30, correlation=0.9, in_leaps="exhaustive"),
    "wide-forward": Case("forward", 200, 20_000),
    "binomial-forward": Case("forward", 10_000, 50, distribution="binomial"),
}


def simulate(case: Case) -> pd.DataFrame:
    random = np.random.default_rng(0)
    x = np.sqrt(1 - case.correlation) * random.normal(size=(case.rows, case.terms))
    x += np.sqrt(case.correlation) * random.normal(size=(case.rows, 1))
    slopes = np.zeros(case.terms)
    slopes[random.permutation(case.terms)[: case.true_terms]] = random.normal(0, 0.5, case.true_terms)
    y = x @ slopes + random.logistic(size=case.rows)
    table = pd.DataFrame(np.column_stack([x, y > 0 if case.distribution == "binomial" else y]))
    return table.set_axis([*(f"x{term}" for term in range(case.terms)), "y"], axis=1)


def time_genreg(case: Case, table: pd.DataFrame, repeats: int) -> tuple[float, np.ndarray]:
    """The least time, and the summed squared errors from the smallest model up."""
    seconds = np.inf
    for _ in range(repeats + 1):  # one more, which loads the kernels
        start = time.perf_counter()
        fit = gr.fit(table, "y", method=case.method, distribution=case.distribution)
        seconds = min(seconds, time.perf_counter() - start)
    return seconds, np.sort(case.rows * np.exp(2 * fit.solutions.theta.ravel()))[::-1]


def time_leaps(case: Case, table: pd.DataFrame, repeats: int) -> tuple[float, np.ndarray]:
    with TemporaryDirectory() as folder:
        cells, script = Path(folder, "cells"), Path(folder, "leaps.R")
        table.to_numpy().tofile(cells)
        script.write_text(LEAPS)
        command = ["Rscript", script, cells, case.rows, case.terms, case.in_leaps, repeats]
        printed = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stdout
    seconds, *errors = map(float, printed.split())
    return seconds, np.array(errors)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"of: {', '.join(CASES)}")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    print(f"{'case':<18}{'size':>16}{'GenReg s':>10}{'leaps s':>10}{'speed-up':>10}{'SSE differs by':>16}")
    for name in arguments.cases or CASES:
        case = CASES[name]
        table = simulate(case)
        ours, errors = time_genreg(case, table, arguments.repeats)
        line = f"{name:<18}{f'{case.rows:,} x {case.terms:,}':>16}{ours:>10.4f}"
        if case.in_leaps and shutil.which("Rscript"):
            theirs, their_errors = time_leaps(case, table, arguments.repeats)
            line += f"{theirs:>10.4f}{theirs / ours:>10.1f}{np.abs(errors / their_errors - 1).max():>16.0e}"
        print(line, flush=True)


if __name__ == "__main__":
    main()

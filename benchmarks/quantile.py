"""Time one quantile regression and its lasso path through `fit`, beside R's quantreg on the same data.

python benchmarks/quantile.py [--rows 10000] [--terms 50] [--quantile 0.5] [--grid-points 150] [--repeats 3]

R is timed inside its own process, without starting up or reading the data. quantreg has no warm-started lasso, so its
path is one `rq.fit.lasso` for each of GenReg's lambdas, run once. The last column is the most by which GenReg's
objective exceeds quantreg's, as a share of it: negative where GenReg's is always the lower.
"""

import argparse
import shutil
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import genreg_core as gr

QUANTREG = """
arguments <- commandArgs(TRUE)
rows <- as.integer(arguments[2]); terms <- as.integer(arguments[3]); tau <- as.numeric(arguments[4])
method <- arguments[5]; lambdas <- as.numeric(arguments[-(1:6)])
cells <- matrix(readBin(arguments[1], "double", rows * (terms + 1)), rows, byrow = TRUE)
x <- cbind(1, cells[, 1:terms]); y <- cells[, terms + 1]
suppressMessages(library(quantreg))
solve_one <- function(lambda) {
  if (lambda == 0) return(rq.fit(x, y, tau, method = if (method == "lasso") "fn" else method)$coefficients)
  rq.fit.lasso(x, y, tau, lambda = 2 * rows * lambda)$coefficients  # its penalty is half of its lambda
}
seconds <- Inf
for (run in seq_len(as.integer(arguments[6]))) {
  start <- Sys.time()
  found <- suppressWarnings(sapply(lambdas, solve_one))
  seconds <- min(seconds, as.numeric(Sys.time() - start, units = "secs"))
}
cat(format(c(seconds, found), digits = 17))
"""
RIVALS = {"ml": ("br", "fn", "pfn"), "lasso": ("lasso",)}


def simulate(n_rows: int, n_terms: int) -> pd.DataFrame:
    """Correlated terms of variance 1, so that both programs penalize the same slopes, and heavy-tailed noise."""
    random = np.random.default_rng(0)
    x = random.normal(size=(n_rows, n_terms)) + 0.6 * random.normal(size=(n_rows, 1))
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    y = x[:, :10] @ random.normal(size=min(10, n_terms)) + random.standard_t(3, n_rows)
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def objectives(table: pd.DataFrame, quantile: float, lambdas: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    cells = table.to_numpy()
    residuals = cells[:, -1] - coefficients[:, :1] - coefficients[:, 1:] @ cells[:, :-1].T
    return (residuals * (quantile - (residuals < 0))).mean(axis=1) + lambdas * np.abs(coefficients[:, 1:]).sum(axis=1)


def time_genreg(table: pd.DataFrame, method: str, options: argparse.Namespace) -> tuple[float, np.ndarray, np.ndarray]:
    """The least time, the lambdas and the coefficients."""
    seconds, keywords = np.inf, {"quantile": options.quantile, "grid_points": options.grid_points}
    for _ in range(options.repeats + 1):  # one more, which loads the kernels
        start = time.perf_counter()
        fit = gr.fit(table, "y", distribution="quantile", method=method, validation="none", **keywords)
        seconds = min(seconds, time.perf_counter() - start)
    return seconds, fit.path["Lambda"].fillna(0).to_numpy(), fit.coefficients.to_numpy()


def time_quantreg(
    table: pd.DataFrame, method: str, lambdas: np.ndarray, options: argparse.Namespace
) -> tuple[float, np.ndarray]:
    with TemporaryDirectory() as folder:
        cells, script = Path(folder, "cells"), Path(folder, "quantreg.R")
        table.to_numpy().tofile(cells)
        script.write_text(QUANTREG)
        repeats = options.repeats if len(lambdas) == 1 else 1
        command = ["Rscript", script, cells, options.rows, options.terms, options.quantile, method, repeats, *lambdas]
        printed = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, text=True, check=True).stdout
    seconds, *coefficients = map(float, printed.split())
    return seconds, np.reshape(coefficients, (len(lambdas), -1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"rows": 10_000, "terms": 50, "quantile": 0.5, "grid-points": 150, "repeats": 3}.items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    options = parser.parse_args()
    table = simulate(options.rows, options.terms)
    print(f"{'case':<8}{'GenReg s':>10}{'method':>8}{'quantreg s':>12}{'speed-up':>10}{'objective':>12}")
    for method, rivals in RIVALS.items():
        ours, lambdas, coefficients = time_genreg(table, method, options)
        reached, line = objectives(table, options.quantile, lambdas, coefficients), f"{method:<8}{ours:>10.4f}"
        if not shutil.which("Rscript"):
            print(line, flush=True)
            continue
        for rival in rivals:
            theirs, their_coefficients = time_quantreg(table, rival, lambdas, options)
            excess = (reached / objectives(table, options.quantile, lambdas, their_coefficients) - 1).max()
            print(f"{line}{rival:>8}{theirs:>12.4f}{theirs / ours:>10.1f}{excess:>12.0e}", flush=True)


if __name__ == "__main__":
    main()

"""How often the adjusted tests and stability selection err, by simulation; and stability selection beside glmnet.

python benchmarks/trust.py errors [--replicates 300] [--seed 2] [--tests-only] [SETTING ...]
python benchmarks/trust.py speed [--repeats 3]

Neighbouring terms have a correlation of 0.5, and five evenly spaced slopes of alternating sign are not zero. Each
table is fitted with the defaults, a lasso chosen by AICc, and "selected" means in that solution.
"""

import argparse
import shutil
import subprocess
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy import linalg, special

import genreg_core as gr
from genreg_core.arrays import Bools, Floats
from genreg_core.report.estimates import ORIGINAL
from genreg_core.report.trust import ADJUSTED_TITLE, STABLE, TOLERATED_FALSE
from genreg_core.studies.stability import STABILITY, stability_of

CORRELATION = 0.5
REAL_SLOPES = 5
LEVEL = 0.05
GLMNET = """
arguments <- commandArgs(TRUE)
suppressMessages(library(glmnet))
numbers <- function(name) { path <- file.path(arguments[1], name); readBin(path, "double", file.size(path) / 8) }
y <- numbers("y"); x <- matrix(numbers("x"), length(y), byrow = TRUE); lambdas <- numbers("lambdas")
loop <- function() {
  counts <- 0
  for (pair in 1:50) {
    first <- sample(length(y)) <= length(y) / 2
    for (rows in list(first, !first))
      counts <- counts + (as.matrix(glmnet(x[rows, ], y[rows], arguments[2], lambda = lambdas)$beta) != 0)
  }
}
times <- replicate(as.integer(arguments[3]), system.time(loop()))
cat(min(times["elapsed", ]), min(times["user.self", ] + times["sys.self", ]))
"""


@dataclass(frozen=True)
class Setting:
    distribution: str
    rows: int
    terms: int
    slope: float


# A standard error is that of an inner term in the least-squares fit of all 50 terms, or else of only the real five.
SIX_ERRORS = 6 * np.sqrt((1 + CORRELATION**2) / (1 - CORRELATION**2) / (200 - 50 - 2))
SIX_ERRORS_IF_KNOWN = 6 / np.sqrt(200 - REAL_SLOPES - 2)
SETTINGS = {
    "normal": Setting("normal", 200, 50, SIX_ERRORS),
    "normal-weak": Setting("normal", 200, 50, SIX_ERRORS_IF_KNOWN),
    "normal-wide": Setting("normal", 100, 500, 1.0),
    "binomial": Setting("binomial", 200, 50, 1.5),
    "binomial-wide": Setting("binomial", 100, 500, 2.0),
    "poisson": Setting("poisson", 200, 50, 0.35),
    "poisson-wide": Setting("poisson", 100, 500, 0.5),
}


def simulate(setting: Setting, generator: np.random.Generator) -> tuple[pd.DataFrame, Floats]:
    """A table, and its true slopes."""
    root = linalg.cholesky(linalg.toeplitz(CORRELATION ** np.arange(setting.terms)))
    x, slopes = generator.normal(size=(setting.rows, setting.terms)) @ root, np.zeros(setting.terms)
    gap = setting.terms // REAL_SLOPES
    slopes[gap // 2 :: gap] = setting.slope * (-1) ** np.arange(REAL_SLOPES)
    eta = x @ slopes
    draws = {
        "normal": lambda: generator.normal(eta),
        "binomial": lambda: generator.binomial(1, special.expit(eta)),
        "poisson": lambda: generator.poisson(np.exp(0.5 + eta)),
    }
    table = pd.DataFrame(np.column_stack([x, draws[setting.distribution]()]))
    return table.set_axis([*(f"x{i}" for i in range(setting.terms)), "y"], axis=1), slopes


def _refitted_p_values(table: pd.DataFrame, setting: Setting, selected: pd.Index) -> pd.Series:
    """The other common misreading: the tests of an unpenalized fit of the selected terms."""
    if selected.empty:
        return pd.Series(dtype=float)
    refit = gr.fit(table, "y", effects=list(selected), distribution=setting.distribution, method="ml")
    return refit.report()[ORIGINAL].filter(like="Prob >").iloc[:, 0]


def replicate(setting: Setting, generator: np.random.Generator, tests_only: bool) -> dict[str, float]:
    """One table's counts."""
    table, slopes = simulate(setting, generator)
    fit = gr.fit(table, "y", distribution=setting.distribution, grid_points=50, seed=int(generator.integers(2**31)))
    tests, real = fit.report()[ADJUSTED_TITLE].reindex(fit.slope_labels), slopes != 0
    selected_nulls = (tests["Estimate"].fillna(0) != 0) & ~real
    naive, adjusted = tests["Naive p-value"] < LEVEL, tests["Adjusted p-value"] < LEVEL
    missed = (tests["Adjusted Lower 95%"] > slopes) | (tests["Adjusted Upper 95%"] < slopes)
    refitted = _refitted_p_values(table, setting, tests.index[tests["Estimate"].fillna(0) != 0]) < LEVEL
    counts = {
        "selected nulls": selected_nulls.sum(),
        "naive": (naive & selected_nulls).sum(),
        "refitted": (refitted.reindex(tests.index, fill_value=False) & selected_nulls).sum(),
        "adjusted": (adjusted & selected_nulls).sum(),
        "any false": (adjusted & ~real).any(),
        "found": (adjusted & real).sum(),
        "missed": (missed & real).sum(),
    }
    counts |= {} if tests_only else _stable_counts(fit, real)
    return {name: float(count) for name, count in counts.items()}


def _stable_counts(fit: gr.Fit, real: Bools) -> dict[str, float]:
    fit.run_study(STABILITY)
    found, counts = stability_of(fit), {}
    bounds = found.bound(found.mean_sizes, STABLE)
    strict = int(np.argmax(np.where(bounds <= TOLERATED_FALSE, bounds, 0)))
    for name, solution in (("best", fit.best), ("strict", strict)):
        stable = real[found.slopes[found.frequencies(solution) >= STABLE]]
        counts |= {f"{name} false": (~stable).sum(), f"{name} true": stable.sum(), f"{name} bound": bounds[solution]}
    return counts


def errors(name: str, replicates: int, seed: int, tests_only: bool) -> None:
    totals: Counter[str] = Counter()
    for number in range(replicates):
        totals.update(replicate(SETTINGS[name], np.random.default_rng([seed, number]), tests_only))
    nulls, real = max(totals["selected nulls"], 1), REAL_SLOPES * replicates
    print(
        f"{name}, {replicates} replicates: of {nulls:,.0f} selected null terms, naive p < {LEVEL} in "
        f"{totals['naive'] / nulls:.1%}, refitted in {totals['refitted'] / nulls:.1%} and adjusted in "
        f"{totals['adjusted'] / nulls:.2%}; any false finding in "
        f"{totals['any false'] / replicates:.1%} of tables; real slopes found {totals['found'] / real:.1%}, "
        f"and within their limits {1 - totals['missed'] / real:.1%}"
    )
    for solution in () if tests_only else ("best", "strict"):
        false, true, bound = (totals[f"{solution} {part}"] / replicates for part in ("false", "true", "bound"))
        print(f"  stable at the {solution} solution: {true:.2f} real, {false:.3f} false, bound {bound:.2f}", flush=True)


def speed(repeats: int) -> None:
    """Both fit 100 halves at the same lambdas. R is timed inside its own process, without starting up."""
    for distribution, family in (("normal", "gaussian"), ("binomial", "binomial")):
        table, _ = simulate(Setting(distribution, 1000, 200, 0.5), np.random.default_rng(0))
        # A binomial half of this size is separated at the very end of the default grid, where glmnet gives up.
        fraction = 0.01 if distribution == "binomial" else None
        fit, times = gr.fit(table, "y", distribution=distribution, min_penalty_fraction=fraction), []
        for _ in range(repeats):
            fit.studies.clear()
            began = np.array([time.perf_counter(), time.process_time()])
            fit.run_study(STABILITY)
            times.append([time.perf_counter(), time.process_time()] - began)
        ours = np.min(times, axis=0)
        print(f"{distribution}, 1,000 x 200: GenReg {ours[0]:.2f} s ({ours[1]:.2f} s of processor time)")
        if not shutil.which("Rscript"):
            continue
        with TemporaryDirectory() as folder:
            for name, values in (("x", table.drop(columns="y")), ("y", table["y"]), ("lambdas", fit.path["Lambda"])):
                values.to_numpy(float).tofile(Path(folder, name))
            command = ["Rscript", "-e", GLMNET, folder, family, str(repeats)]
            theirs = np.array(subprocess.run(command, capture_output=True, check=True).stdout.split(), float)
        print(f"  glmnet {theirs[0]:.2f} s ({theirs[1]:.2f} s): GenReg takes {ours[0] / theirs[0]:.2f} of its time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=("errors", "speed"))
    parser.add_argument("settings", nargs="*", metavar="SETTING", help=", ".join(SETTINGS))
    parser.add_argument("--replicates", type=int, default=300)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--tests-only", action="store_true", help="leave out stability selection")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_intermixed_args()
    if options.what == "speed":
        speed(options.repeats)
    else:
        for name in options.settings or SETTINGS:
            errors(name, options.replicates, options.seed, options.tests_only)


if __name__ == "__main__":
    main()

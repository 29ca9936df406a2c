"""Each family's default lasso with AICc on 10,000 rows x 50 terms, beside glmnet's binomial path on that shape.

Run `python -m benchmarks.families` from the project's folder, with Rscript and glmnet on the PATH.
"""

import subprocess
import tempfile
import timeit
from functools import partial
from pathlib import Path

import genreg_core as gr
from genreg_core.fitting import warm_up
from tests.core.simulate import TRUTH, censored, simulated

SHAPE = {"n_rows": 10_000, "n_terms": 50, "slopes": (0.5, -0.4, 0.3, -0.3, 0.2, 0.2, -0.1, 0.1)}
GLMNET = """
suppressMessages(library(glmnet))
table <- read.csv(commandArgs(TRUE)[1])
x <- as.matrix(table[names(table) != "y"])
cat(min(replicate(5, system.time(glmnet(x, table$y, family = "binomial"))[["elapsed"]])))
"""


def glmnet_seconds() -> float:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "table.csv"
        simulated("binomial", **SHAPE)[0].to_csv(file, index=False)
        return float(subprocess.run(["Rscript", "-e", GLMNET, file], capture_output=True, check=True).stdout)


def main() -> None:
    warm_up()
    yardstick = glmnet_seconds()
    print(f"glmnet's default binomial path: {yardstick:.3f} s")
    cases = {name: simulated(name, **SHAPE) for name in TRUTH if name != "quantile"}
    cases |= {f"{name}, censored": censored(*cases[name]) for name in ("normal", "weibull", "gamma")}
    for name, (table, keywords) in cases.items():
        seconds = min(timeit.repeat(partial(gr.fit, table, **keywords), number=1, repeat=3))
        print(f"{name:24}{seconds:7.3f} s{seconds / yardstick:6.1f} times glmnet's")


if __name__ == "__main__":
    main()

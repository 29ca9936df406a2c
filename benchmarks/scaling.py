"""How a default fit and its report grow with the rows: time at two sizes, and peak memory beside the design's size.

Each run has a process of its own. Memory is the peak above that process at rest, and includes the table.
"""

import resource
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import psutil

N_TERMS = 50
SIZES = (100_000, 1_000_000)
CASES = {
    "normal": {},
    "normal, KFold": {"validation": "kfold"},
    "normal, products and missing values": {"effects": [*(f"x{i}" for i in range(N_TERMS - 1)), ["x0", "x1"]]},
    "binomial": {},
    "binomial, KFold": {"validation": "kfold"},
    "binomial, maximum likelihood": {"method": "ml"},
    "cox": {"distribution": "cox"},
}


def run(case: str, n_rows: int) -> None:
    import genreg_core as gr
    from genreg_core.fitting import warm_up

    warm_up()
    at_rest = psutil.Process().memory_info().rss
    generator = np.random.default_rng(0)
    columns = {f"x{i}": generator.normal(size=n_rows) for i in range(N_TERMS)}
    signal = sum(columns[f"x{i}"] / (2 + i) for i in range(10)) + generator.logistic(size=n_rows)
    columns["y"] = {"binomial": 1.0 * (signal > 0), "cox": np.exp(signal)}.get(case.split(",")[0], signal)
    if "missing" in case:
        columns["x3"][::100] = np.nan
    table = pd.DataFrame(columns, copy=False)  # a block for each column, as a file's reader gives
    start = time.perf_counter()
    str(gr.fit(table, "y", **CASES[case]).report())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(time.perf_counter() - start, (peak - at_rest) / (8 * n_rows * N_TERMS))


def main() -> None:
    for case in CASES:
        runs = [subprocess.check_output([sys.executable, __file__, case, str(n_rows)]).split() for n_rows in SIZES]
        (small, _), (large, memory) = ([float(word) for word in words] for words in runs)
        print(f"{case:36}{small:6.2f} s, then {large:5.2f} s ({large / small:4.1f}x); memory {memory:.1f}x the design")


if __name__ == "__main__":
    run(sys.argv[1], int(sys.argv[2])) if sys.argv[1:] else main()

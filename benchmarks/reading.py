"""Time read_table, and an upload to the dashboard, beside pandas.read_csv on large synthetic files.

The transfer is a PUT of the same bytes to a bare server that only stores them safely.

python benchmarks/reading.py [--megabytes 200] [--repeats 3] [CASE ...]
"""

import argparse
import shutil
import threading
import time
from collections.abc import Callable
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import waitress

from benchmarks.running import Running, running
from dashboard.store.disk import seal
from genreg_core.data.reading import preview, read_table

BLOCK_ROWS = 50_000
WIDE_COLUMNS = 20_000


def numbers(random: np.random.Generator, rows: int = BLOCK_ROWS, columns: int = 20) -> pd.DataFrame:
    return pd.DataFrame(random.normal(50, 20, (rows, columns)).round(4)).add_prefix("x")


def mixed(random: np.random.Generator) -> pd.DataFrame:
    table = numbers(random, columns=12).mask(random.random((BLOCK_ROWS, 12)) < 0.01)
    return table.assign(
        id=[f"S{number:09}" for number in random.integers(10**9, size=BLOCK_ROWS)],
        site=random.choice(["North", "South", "Zürich", "East"], BLOCK_ROWS),
        count=random.poisson(4, BLOCK_ROWS),
        day=np.datetime64("2020-01-01") + random.integers(2000, size=BLOCK_ROWS),
    )


# For each case: how to make a block of rows, how it is written, and what pandas must be told to read it.
CASES: dict[str, tuple[Callable[[np.random.Generator], pd.DataFrame], dict[str, Any], dict[str, Any]]] = {
    "numbers": (numbers, {}, {}),
    "mixed": (mixed, {"na_rep": "NA"}, {"parse_dates": ["day"]}),
    "decimal-commas": (numbers, {"sep": ";", "decimal": ","}, {"sep": ";", "decimal": ","}),
    "wide": (partial(numbers, rows=50, columns=WIDE_COLUMNS), {}, {}),
}


def write(path: Path, block: pd.DataFrame, megabytes: int, style: dict[str, Any]) -> None:
    header, rows = block.to_csv(index=False, **style).encode().split(b"\n", 1)
    path.write_bytes(header + b"\n" + rows * max(1, round(megabytes * 1e6 / len(rows))))


def fastest(action: Callable[[], object], repeats: int) -> float:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def start_bare_server(copy: Path) -> int:
    def store(environ: dict[str, Any], respond: Callable[..., object]) -> list[bytes]:
        with copy.open("wb") as file:
            shutil.copyfileobj(environ["wsgi.input"], file, 2**20)
        seal(copy)
        respond("200 OK", [("Content-Length", "0")])
        return []

    server = waitress.create_server(store, host="127.0.0.1", port=0, recv_bytes=2**20)
    threading.Thread(target=server.run, daemon=True).start()
    return int(server.effective_port)


def put(port: int, content: bytes) -> None:
    connection = HTTPConnection("127.0.0.1", port)
    connection.request("PUT", "/", content)
    connection.getresponse().read()
    connection.close()


def time_upload(server: Running, content: bytes) -> float:
    start = time.perf_counter()
    analysis = server.upload(content)
    seconds = time.perf_counter() - start
    server.ask("DELETE", f"/api/analyses/{analysis}")  # It waits for the background write, which would slow the next.
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--megabytes", type=int, default=200)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    print("| File | MB | Rows x columns | GenReg (s) | pandas (s) | Ratio | Preview (s) ", end="")
    print("| Upload (s) | Transfer (s) | Ratio less transfer |\n" + "|---" * 10 + "|")
    with TemporaryDirectory() as folder, running(Path(folder, "data"), "serve", "--workers", "1") as server:
        server.fit(server.upload(b"x,y\n1,1\n2,3\n3,2\n4,5\n5,4\n"), {"response": "y"})  # Lets it finish starting.
        path, bare_port = Path(folder, "table.csv"), start_bare_server(Path(folder, "copy"))
        for name in arguments.cases or CASES:
            make, style, hints = CASES[name]
            write(path, make(np.random.default_rng(1)), arguments.megabytes, style)
            ours = fastest(partial(read_table, path), arguments.repeats)
            theirs = fastest(partial(pd.read_csv, path, **hints), arguments.repeats)
            first_rows = fastest(partial(preview, path), arguments.repeats)
            content = path.read_bytes()
            upload = min(time_upload(server, content) for _ in range(arguments.repeats))
            transfer = fastest(partial(put, bare_port, content), arguments.repeats)
            table = read_table(path)
            pd.testing.assert_frame_equal(table.head(50), pd.read_csv(path, nrows=50, **hints), check_dtype=False)
            print(
                f"| {name} | {path.stat().st_size / 1e6:.0f} | {len(table):,} x {table.shape[1]:,} | {ours:.2f} "
                f"| {theirs:.2f} | {ours / theirs:.2f} | {first_rows:.2f} "
                f"| {upload:.2f} | {transfer:.2f} | {(upload - transfer) / theirs:.2f} |"
            )


if __name__ == "__main__":
    main()

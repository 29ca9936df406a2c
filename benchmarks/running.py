"""A real `genreg` process on loopback, and a client for its JSON routes."""

import json
import os
import re
import secrets
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import psutil

PATIENCE_SECONDS = 300


@dataclass(frozen=True)
class Running:
    process: subprocess.Popen[str]
    port: int
    key: str
    address: str
    """As the command printed it."""

    def ask(self, method: str, path: str, body: bytes | dict[str, Any] | None = None) -> Any:
        content = json.dumps(body).encode() if isinstance(body, dict) else body
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_SECONDS)) as connection:
            connection.request(method, path, content, {"Authorization": f"Bearer {self.key}"})
            response = connection.getresponse()
            answer = response.read()
        if response.status >= 400:
            raise RuntimeError(f"{method} {path}: {response.status} {answer[:300]!r}")
        return json.loads(answer) if answer and response.headers.get_content_subtype() == "json" else answer

    def upload(self, content: bytes) -> str:
        return self.ask("PUT", "/api/analyses?filename=table.csv", content)["id"]

    def start_fit(self, analysis_id: str, keywords: dict[str, Any]) -> str:
        return self.ask("POST", f"/api/analyses/{analysis_id}/fits", keywords)["id"]

    def fit(self, analysis_id: str, keywords: dict[str, Any]) -> str:
        job_id = self.start_fit(analysis_id, keywords)
        for _ in range(PATIENCE_SECONDS):
            job = self.ask("GET", f"/api/jobs/{job_id}?wait=1")
            if job["state"] not in ("queued", "running"):
                break
        if job["state"] != "done":
            raise RuntimeError(f"The fit is {job['state']}: {job['error']}")
        return job["fit_id"]

    def wait_until_idle(self) -> None:
        """Until it and its workers have finished loading and compiling."""
        used = -1.0
        for _ in range(PATIENCE_SECONDS):
            family = [psutil.Process(self.process.pid), *self.descendants()]
            before, used = used, sum(sum(process.cpu_times()[:2]) for process in family)
            if used - before < 0.05:
                return
            time.sleep(1)

    def descendants(self) -> list[psutil.Process]:
        return psutil.Process(self.process.pid).children(recursive=True)


@contextmanager
def running(data_dir: Path, *arguments: str, command: tuple[str, ...] = (), **popen: Any) -> Iterator[Running]:
    key = secrets.token_hex(16)
    line = [*(command or (sys.executable, "-m", "dashboard")), *arguments]
    line += ["--port", "0", "--data-dir", str(data_dir), "--no-browser"]
    environment = {**os.environ, "GENREG_KEY": key}
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True, env=environment, **popen) as process:
        try:
            found = next(filter(None, (re.search(r"http://127.0.0.1:(\d+)\S*", text) for text in process.stdout or ())))
            yield Running(process, int(found[1]), key, found[0])
        finally:
            process.terminate()


def survivors(processes: list[psutil.Process], seconds: float = 30) -> list[psutil.Process]:
    """Those that do not end in time. An orphan that has ended may stay a zombie where nothing reaps it."""
    for _ in range(round(20 * seconds)):
        if not (processes := [process for process in processes if _is_alive(process)]):
            break
        time.sleep(0.05)
    return processes


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False

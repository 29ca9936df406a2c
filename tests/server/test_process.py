"""The `genreg` command as its own process: starting, Ctrl-C and SIGKILL."""

import os
import signal
import subprocess
from urllib.parse import parse_qs, urlsplit

from click.testing import CliRunner

from benchmarks import kills
from benchmarks.running import running, survivors
from dashboard.cli import main
from tests.server.workbench import KEYWORDS, sample_csv


def analysis_in(address):
    return parse_qs(urlsplit(address).query)["analysis"][0]


def test_a_file_is_loaded_a_second_command_joins_and_ctrl_c_leaves_nothing(tmp_path):
    file, data_dir = tmp_path / "Trial.csv", tmp_path / "data"
    file.write_bytes(sample_csv())
    with running(data_dir, str(file), "--log-requests", stderr=subprocess.STDOUT, start_new_session=True) as server:
        first = analysis_in(server.address)
        second = CliRunner().invoke(
            main, [str(file), "--data-dir", str(data_dir), "--no-browser"], env={"GENREG_KEY": server.key}
        )
        assert "already running" in second.stdout
        listed = {analysis["id"]: analysis["rows"] for analysis in server.ask("GET", "/api/analyses")["analyses"]}
        assert listed == {first: 60, analysis_in(second.stdout.split("\n")[2].strip()): 60}

        server.start_fit(first, KEYWORDS)
        children = server.descendants()
        os.killpg(server.process.pid, signal.SIGINT)  # As a terminal does, to the group that this test made.
        output = server.process.stdout.read()
        assert server.process.wait() == 0
    assert children
    assert survivors(children) == []
    assert "GenReg has stopped" in output
    assert "PUT /api/analyses 201" in output
    assert "Traceback" not in output
    assert server.key not in output + server.address


def test_a_kill_loses_nothing_acknowledged_and_leaves_no_process(tmp_path):
    ledger, _, faults = kills.run(tmp_path, kills=1, rows=500, longest_delay=0.2)
    assert faults == []
    assert ledger.analyses
    assert ledger.fits
    assert ledger.links

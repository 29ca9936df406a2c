"""Install GenReg as users do, from a wheel and from git, and use it outside the checkout. Run by `make check-install`.

It needs a package index and a couple of minutes, so it is not among the pytest tests.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.running import running

CHECKOUT = Path(__file__).resolve().parents[1]
SAVE_EXAMPLES = """
import genreg_core as gr
from genreg_core.examples import EXAMPLES
assert "site-packages" in gr.__file__
for name in EXAMPLES:
    gr.load_example(name).to_csv(f"{name}.csv", index=False)
"""


def run(*command, folder):
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


def use(scripts, folder):
    run(scripts / "python", "-c", SAVE_EXAMPLES, folder=folder)
    report = run(scripts / "genreg", "fit", "diabetes.csv", "--response", "Y", folder=folder)
    assert "Parameter Estimates" in report
    for form in ("html", "xlsx"):
        run(scripts / "genreg", "fit", "diabetes.csv", "--response", "Y", "-o", f"report.{form}", folder=folder)

    with running(folder / "data", "serve", command=(str(scripts / "genreg"),), cwd=folder) as server:
        assert b"theme.css" in server.ask("GET", "/")
        for asset in run("git", "ls-files", "assets", folder=CHECKOUT).splitlines():
            assert server.ask("GET", f"/{asset}"), asset
        analysis = server.upload((folder / "diabetes.csv").read_bytes())
        link = server.ask("POST", f"/api/analyses/{analysis}/fits/{server.fit(analysis, {'response': 'Y'})}/links")
        assert b"report.css" in server.ask("GET", f"/shared/{link['token']}")
        assert b"--accent" in server.ask("GET", "/report/report.css")


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        scripts = folder / "venv" / "bin"
        install = (scripts / "python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check")
        run(sys.executable, "-m", "venv", "venv", folder=folder)
        run(sys.executable, "-m", "build", "--outdir", "dist", CHECKOUT, folder=folder)

        run(*install, *folder.glob("dist/*.whl"), folder=folder)
        use(scripts, folder)
        print("The wheel gives a working genreg.")

        run(*install, "--force-reinstall", "--no-deps", f"git+{CHECKOUT.as_uri()}", folder=folder)
        use(scripts, folder)
        print("Installing from git gives a working genreg.")


if __name__ == "__main__":
    main()

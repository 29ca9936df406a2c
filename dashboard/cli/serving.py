"""The commands that start the dashboard."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import click
import platformdirs

from dashboard.settings import DEFAULT_HOST, DEFAULT_MINUTES, DEFAULT_PORT, DEFAULT_WORKERS, Settings

KEY_VARIABLE = "GENREG_KEY"
POSITIVE = click.FloatRange(min=0, min_open=True)
DATA_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def _check_public_url(ctx: click.Context, param: click.Parameter, url: str | None) -> str | None:
    if url and not re.fullmatch(r"https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:\d+)?(/[\w.~-]+)*/?", url, re.ASCII):
        raise click.BadParameter("Give the whole address, such as https://stats.example.org/genreg.")
    return url


def _host_names(ctx: click.Context, param: click.Parameter, names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(urlsplit(name if "//" in name else f"//{name}").hostname or name for name in names)


data_dir_option = click.option(
    "--data-dir",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=lambda: platformdirs.user_data_path("genreg", appauthor=False),
    envvar="GENREG_DATA_DIR",
    help="Where analyses are kept. Default: GENREG_DATA_DIR, or your user's data folder.",
)
SERVER_OPTIONS = (
    click.option("--host", default=DEFAULT_HOST, show_default=True, help="0.0.0.0 lets other machines connect."),
    click.option("--port", type=click.IntRange(0, 65535), help=f"Default: {DEFAULT_PORT}, or the next free one."),
    data_dir_option,
    click.option("--no-browser", is_flag=True, help="Do not open a browser."),
    click.option(
        "--public-url", metavar="URL", callback=_check_public_url, help="The address at which a proxy offers GenReg."
    ),
    click.option(
        "--allow-host",
        "allowed_hosts",
        metavar="NAME",
        multiple=True,
        callback=_host_names,
        help="Another host name to answer to. Repeatable.",
    ),
    click.option(
        "--workers", type=click.IntRange(1, 256), metavar="N", help=f"Fits run at once. Default: {DEFAULT_WORKERS}."
    ),
    click.option(
        "--time-limit", type=POSITIVE, metavar="MINUTES", default=DEFAULT_MINUTES, help="For each fit. Default: 60."
    ),
    click.option("--memory-limit", type=POSITIVE, metavar="GB", help="For each fit. Default: half of the memory."),
    click.option("--scheduler", metavar="ADDRESS", help="Run fits on this Dask cluster, on a trusted network."),
    click.option(
        "--log-requests/--no-log-requests", default=None, help="Log each request. Default: on for a team server."
    ),
)


def server_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(SERVER_OPTIONS):
        command = option(command)
    return command


@click.command("open", hidden=True)
@click.argument("file", required=False, type=DATA_FILE)
@server_options
def open_file(file: Path | None, **options: Any) -> None:
    """Start the dashboard, with FILE loaded, and open the browser. If it is already running, use that one."""
    _launch(file, join_running=True, **options)


@click.command()
@server_options
def serve(**options: Any) -> None:
    """Start the dashboard, for yourself or for a team.

    The workspace's key is taken from GENREG_KEY, or else made once and kept in the data folder.
    """
    _launch(None, join_running=False, **options)


@click.command()
@data_dir_option
def key(data_dir: Path) -> None:
    """Print the workspace's key."""
    from dashboard.access.key import Key
    from dashboard.store.claim import prepare_folder

    prepare_folder(data_dir)
    click.echo(Key.of(Settings(data_dir, key=_given_key())).text)


def _given_key() -> str | None:
    return os.environ.get(KEY_VARIABLE, "").strip() or None


def _launch(
    file: Path | None,
    join_running: bool,
    port: int | None,
    no_browser: bool,
    log_requests: bool | None,
    time_limit: float,
    memory_limit: float | None,
    **options: Any,
) -> None:
    from dashboard.cli import launch
    from dashboard.store.claim import FolderInUse

    job_bytes = round(memory_limit * 2**30) if memory_limit else None
    settings = Settings(key=_given_key(), job_seconds=60 * time_limit, job_bytes=job_bytes, **options)
    launch.set_up_log(requests=not settings.local_only if log_requests is None else log_requests)
    try:
        launch.run_server(settings, port, file, browser=not no_browser)
    except FolderInUse as running:
        if not (join_running and running.url and settings.local_only and port is None):
            raise
        launch.join_server(settings, running.url, file, browser=not no_browser)

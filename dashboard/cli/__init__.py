"""The `genreg` command. Whatever is slow to import is imported inside the commands, so that help comes at once."""

from typing import Any

import click

from dashboard.cli.models import fit, predict
from dashboard.cli.serving import key, open_file, serve
from genreg_core.errors import InputError


class Mendable(click.ClickException):
    exit_code = 2


class Genreg(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args or args[0] not in (*self.commands, "--version", *ctx.help_option_names):
            args = [str(open_file.name), *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise Mendable(str(error)) from None

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return ["[FILE] | COMMAND [OPTIONS]"]


@click.group(
    "genreg",
    cls=Genreg,
    commands=[open_file, serve, fit, predict, key],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
@click.version_option(package_name="genreg", message="GenReg %(version)s")
def main() -> None:
    """Generalized regression in the browser and on the command line.

    With no command, start the dashboard, with FILE loaded, and open the browser. It takes the options of `serve`.
    """

"""The `tomatoforge` command."""

import sys
from typing import Annotated

import typer

from tomatoforge import __version__
from tomatoforge.cli import datasets, generate, models, plants, start, trees, unreal
from tomatoforge.core.errors import TomatoforgeError

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
for commands in (start, plants, generate, unreal, datasets, models, trees):
    app.add_typer(commands.app)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Grow tomato plants, render labelled greenhouses, and train models that segment real photos."""


def main() -> None:
    try:
        app(prog_name="tomatoforge")
    except (TomatoforgeError, OSError) as error:
        sys.exit(f"error: {error}")

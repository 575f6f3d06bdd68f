"""The `tomatoforge` command."""

import io
import sys
from typing import Annotated

import typer

from tomatoforge import __version__
from tomatoforge.cli import datasets, generate, models, plants, start, trees, unreal
from tomatoforge.core.errors import TomatoforgeError

_CTRL_C = 130  # the status with which typer ends, in silence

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
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows, a redirect's code page lacks signs such as α
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="tomatoforge")
    except TomatoforgeError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
    except MemoryError:
        sys.exit("error: out of memory; ask for a smaller size")
    except SystemExit as ending:
        if ending.code == _CTRL_C:
            print("stopped; what was finished is kept", file=sys.stderr)
        raise

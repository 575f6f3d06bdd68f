"""Commands for getting started."""

import typer

app = typer.Typer()

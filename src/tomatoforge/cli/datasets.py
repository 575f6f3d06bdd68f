"""Commands that check, convert and publish datasets."""

import typer

app = typer.Typer()

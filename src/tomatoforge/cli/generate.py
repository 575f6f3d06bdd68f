"""The command that renders datasets."""

import typer

app = typer.Typer()

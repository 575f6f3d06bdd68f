"""The command that separates trees in a row."""

import typer

app = typer.Typer()

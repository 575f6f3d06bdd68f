"""Commands that grow plants."""

import typer

app = typer.Typer()

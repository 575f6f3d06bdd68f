"""Commands that train, score and run models."""

import typer

app = typer.Typer()

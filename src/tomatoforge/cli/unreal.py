"""Commands of the Unreal Engine back end."""

import typer

app = typer.Typer()

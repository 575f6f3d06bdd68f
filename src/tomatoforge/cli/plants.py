"""Commands that grow plants."""

from typing import Annotated, Literal

import typer

from tomatoforge.cli.options import Config, Out, Seed, Set

app = typer.Typer()


@app.command()
def grow(
    out: Out,
    config: Config = None,
    count: Annotated[int, typer.Option(min=1, help="Plants to grow; each takes the next seed.")] = 1,
    days: Annotated[float, typer.Option(help="Age, from emergence.")] = 120,
    seed: Seed = 0,
    format: Annotated[Literal["obj", "glb", "lpy"], typer.Option(help="File format.")] = "obj",
    detail: Annotated[Literal["close", "near", "far"], typer.Option(help="Level of detail.")] = "close",
    lpy: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Grow your own L-Py model, or 'example'.")
    ] = None,
    overrides: Set = None,
) -> None:
    """Grow plants and write them as meshes, with tables of their true traits."""
    from tomatoforge import lsystem

    paths = lsystem.grow(
        config,
        out=out,
        count=count,
        days=days,
        seed=seed,
        format=format,
        detail=detail,
        lpy=lpy,
        overrides=overrides or (),
    )
    typer.echo(
        f"Wrote {paths[0] if count == 1 else f'{count} plants to {out}'}; traits are in {out / 'plants.csv'}"
    )

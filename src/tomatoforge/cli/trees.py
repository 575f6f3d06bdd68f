"""The command that separates trees in a row."""

from pathlib import Path
from typing import Annotated

import typer

from tomatoforge.cli.options import Out, Set

app = typer.Typer()


@app.command()
def trees(
    photos: Annotated[
        Path, typer.Argument(help="A photo, a folder of them with its subfolders, or a video.")
    ],
    out: Out,
    strategy: Annotated[
        str | None, typer.Option(help="foliage (the default), diamond, unprompted, boxes or points.")
    ] = None,
    sam: Annotated[str | None, typer.Option(help="A SAM, SAM 2 or SAM-HQ: its Hub id or folder.")] = None,
    model: Annotated[str | None, typer.Option(help="The model that finds trunks and foliage.")] = None,
    trunks: Annotated[
        Path | None, typer.Option(help="Your own detector's trunks: mask, COCO or YOLO files.")
    ] = None,
    height: Annotated[float | None, typer.Option(help="The trees' height in pixels.")] = None,
    depth: Annotated[Path | None, typer.Option(help="A folder of depth images, named as the photos.")] = None,
    points: Annotated[Path | None, typer.Option(help="A CSV file of points to prompt with.")] = None,
    clahe: Annotated[bool, typer.Option("--clahe", help="Raise local contrast to find trunks.")] = False,
    every: Annotated[int, typer.Option(min=1, help="Take every Nth frame or photo.")] = 1,
    config: Annotated[str | None, typer.Option("--config", help="A preset's name or a YAML file.")] = None,
    overrides: Set = None,
) -> None:
    """Separate the single trees of an orchard's nearest row. Run it again to resume."""
    import json

    from tomatoforge.segmentation import trees as separating

    given = {
        "strategy": strategy or (points and "points"),
        "sam": sam,
        "model": model,
        "trunks.files": trunks,
        "height": height,
        "vegetation.depth": depth and depth.absolute(),
        "points": points,
        "clahe": clahe or None,
    }
    options = [
        f"{key}={json.dumps(value, default=str, ensure_ascii=False)}"
        for key, value in given.items()
        if value is not None
    ]
    done = separating.trees(photos, out, every=every, config=config, overrides=[*(overrides or ()), *options])
    for photo in done.failed:
        typer.echo(f"left out: {photo.error}", err=True)
    good = len(done.photos) - len(done.failed)
    typer.echo(f"Found {done.tree_count} trees in {good} of {len(done.photos)} photos. Open {done.page}")
    if not good:
        raise typer.Exit(1)

"""Commands that check, convert and publish datasets."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from tomatoforge.cli.options import Out
from tomatoforge.core.errors import TomatoforgeError

app = typer.Typer()

DatasetName = Annotated[str, typer.Argument(help="A folder or a Hub id; add :SPLIT for one split.")]
_FAULTS_PRINTED = 20


@app.command()
def inspect(
    dataset: DatasetName,
    out: Annotated[
        Path | None, typer.Option(help="The page, or a folder for it. [default: NAME-inspection.html]")
    ] = None,
) -> None:
    """Check a dataset and write a page that shows it."""
    from tomatoforge.datasets import inspect_dataset

    result = inspect_dataset(dataset, out)
    splits = ", ".join(f"{count} frames in {split}" for split, count in result.frames.items())
    typer.echo(f"{result.name}: {splits or 'no frames'}; {result.fruit} fruit, {result.plants} plants")
    for fault in result.faults[:_FAULTS_PRINTED]:
        typer.echo(f"fault: {fault}")
    if result.faults:
        raise TomatoforgeError(f"faults found: {len(result.faults)}; see {result.page}")
    typer.echo(f"No faults; see {result.page}")


@app.command()
def export(
    dataset: DatasetName,
    format: Annotated[Literal["png", "coco", "yolo", "hdf5", "parquet"], typer.Option(help="What to write.")],
    out: Out,
    lossless: Annotated[bool, typer.Option("--lossless", help="Encode pictures as PNG, not JPEG.")] = False,
    ripeness: Annotated[bool, typer.Option(help="COCO and YOLO: a class for each stage of ripeness.")] = True,
    boxes: Annotated[bool, typer.Option("--boxes", help="YOLO: boxes instead of polygons.")] = False,
    objects: Annotated[Literal["fruit", "plant"], typer.Option(help="YOLO: what a row describes.")] = "fruit",
    min_size: Annotated[int, typer.Option(min=0, help="YOLO: leave out objects under this many pixels.")] = 0,
) -> None:
    """Convert a dataset to another format."""
    from tomatoforge import datasets

    datasets.export(
        dataset,
        format,
        out,
        lossless=lossless,
        ripeness=ripeness,
        boxes=boxes,
        objects=objects,
        min_size=min_size,
    )
    typer.echo(f"Wrote {out}")


@app.command()
def publish(
    folder: Annotated[Path, typer.Argument(help="A Parquet dataset or a model.")],
    repo_id: Annotated[str, typer.Argument(help="OWNER/NAME on the Hub.")],
    public: Annotated[bool, typer.Option("--public", help="Let anyone see it; needs a licence.")] = False,
    license: Annotated[
        str | None, typer.Option("--license", "--licence", help="A Hub identifier, such as cc-by-4.0.")
    ] = None,
    author: Annotated[list[str] | None, typer.Option(help="A name for the card; repeatable.")] = None,
    citation: Annotated[str | None, typer.Option(help="How to cite it, such as a BibTeX entry.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the card and files; send nothing.")
    ] = False,
) -> None:
    """Upload a dataset or a model to the Hugging Face Hub."""
    from tomatoforge import datasets

    result = datasets.publish(
        folder,
        repo_id,
        public=public,
        license=license,
        authors=author or (),
        citation=citation,
        dry_run=dry_run,
    )
    size = f"{len(result.files)} files, {sum(result.files.values()) / 1e6:.1f} MB"
    summary = f"a {'public' if public else 'private'} {result.kind} ({size})"
    if dry_run:
        typer.echo("\n".join([result.card, *result.files, f"Would publish {summary} as {repo_id}"]))
    else:
        typer.echo(f"Published {summary} at {result.url}")

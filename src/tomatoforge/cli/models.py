"""Commands that train, score and run models."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Literal

import typer

from tomatoforge.cli.options import Config, Out, Set

app = typer.Typer()

On = Annotated[list[str], typer.Option("--on", help="A dataset, as FOLDER or FOLDER:split; repeatable.")]
Frames = Annotated[int | None, typer.Option(min=1, help="Score only this many frames of each dataset.")]
ConfigOption = Annotated[str | None, typer.Option("--config", help="A preset's name or a YAML file.")]
Tuned = Annotated[str, typer.Argument(help="A tuned model's folder or Hub id.")]


@app.command()
def train(
    datasets: Annotated[list[str], typer.Argument(help="Labelled datasets. Their train splits are used.")],
    out: Out,
    model: Annotated[
        str | None,
        typer.Option(
            help="compact (the default), sam3, deeplabv3plus, fpn, segformer, eomt, or a model's folder."
        ),
    ] = None,
    method: Annotated[Literal["lora", "full"] | None, typer.Option(help="What to tune.")] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Optimiser steps.")] = None,
    develop: Annotated[
        str | None, typer.Option(help="Labelled photos on which to choose the checkpoint.")
    ] = None,
    unlabelled: Annotated[
        str | None, typer.Option(help="A folder of your own photos to self-train on.")
    ] = None,
    config: ConfigOption = None,
    overrides: Set = None,
) -> None:
    """Train a model. Run it again to resume."""
    from tomatoforge import training

    done = training.train(
        datasets,
        out,
        model,
        method,
        steps=steps,
        develop=develop,
        unlabelled=unlabelled,
        config=config,
        overrides=overrides or (),
    )
    if done.scores:
        scores = ", ".join(f"{name} {value:.3f}" for name, value in done.scores.items())
        typer.echo(f"IoU on {done.checked_on} at step {done.chosen_step}: {scores}")
    typer.echo(f"The model is in {out}")


@app.command()
def blend(
    model: Tuned,
    out: Out,
    alpha: Annotated[float, typer.Option(help="The tuned weights' share, from 0 to 1.")] = 0.75,
) -> None:
    """Blend a tuned model with its starting point (WiSE-FT)."""
    from tomatoforge import training

    typer.echo(f"The model is in {training.blend(model, out, alpha)}")


@app.command()
def sweep(
    model: Tuned,
    on: On,
    out: Out,
    alpha: Annotated[
        list[float] | None, typer.Option(help="Repeatable; by default 0 to 1 in quarters.")
    ] = None,
    frames: Frames = None,
) -> None:
    """Score blends of a tuned model, and plot IoU against α."""
    from tomatoforge.training import blending

    for dataset, curve in blending.sweep(
        model, on, out, alpha or blending.SWEPT_ALPHAS, frames=frames
    ).items():
        points = (f"α = {a:g}: {row['mFG']:.3f}" for a, row in curve.items() if "mFG" in row)
        typer.echo(f"{dataset}  {', '.join(points)}")
    typer.echo(f"The curve is in {out / 'sweep.png'}")


@app.command()
def evaluate(
    models: Annotated[
        list[str],
        typer.Argument(
            help="Models' folders or Hub ids, sam3 for zero-shot, or for single trees trees[:CONFIG][@SAM], "
            "masks:PATH or trunks:PATH."
        ),
    ],
    out: Out,
    on: Annotated[
        list[str] | None,
        typer.Option(
            "--on", help="A dataset (its test split, else validation), or FOLDER:split; repeatable."
        ),
    ] = None,
    unlabelled: Annotated[
        list[Path] | None, typer.Option(help="A folder of photos, for the label-free measures; repeatable.")
    ] = None,
    frames: Frames = None,
    label_free: Annotated[
        bool, typer.Option("--label-free", help="Take the label-free measures on labelled datasets too.")
    ] = False,
    config: ConfigOption = None,
    overrides: Set = None,
) -> None:
    """Score models on datasets, and write tables and a page."""
    from tomatoforge import evaluation

    datasets = [*(on or ()), *map(evaluation.Photos, unlabelled or ())]
    done = evaluation.evaluate(
        models, datasets, out, frames=frames, label_free=label_free, config=config, overrides=overrides or ()
    )
    typer.echo("\n\n".join([done.markdown(intervals=False), *done.notes, f"Open {done.page}"]))


@app.command()
def segment(
    photos: Annotated[
        Path, typer.Argument(help="A photo, a folder of them with its subfolders, or a video.")
    ],
    out: Out,
    model: Annotated[
        str, typer.Option(help="A ready model, a model's folder or Hub id, or sam3.")
    ] = "tomato",
    prompt: Annotated[list[str] | None, typer.Option(help="Find only this; repeatable.")] = None,
    every: Annotated[int, typer.Option(min=1, help="Take every Nth frame or photo.")] = 1,
    config: ConfigOption = None,
    overrides: Set = None,
) -> None:
    """Find leaves, stems, flowers and single fruit in photos. Run it again to resume."""
    from tomatoforge import segmentation

    done = segmentation.segment(
        photos, out, model, prompts=prompt or (), every=every, config=config, overrides=overrides or ()
    )
    for photo in done.failed:
        typer.echo(f"left out: {photo.error}", err=True)
    if stages := Counter(fruit["ripeness"] for photo in done.photos for fruit in photo.counted):
        listed = ", ".join(f"{count} {stage.replace('_', ' ')}" for stage, count in stages.most_common())
        typer.echo(f"Fruit: {listed}. Each picture's count is in {out / 'counts.csv'}")
    typer.echo(f"Segmented {len(done.photos) - len(done.failed)} of {len(done.photos)}. Open {done.page}")
    if len(done.failed) == len(done.photos):
        raise typer.Exit(1)


@app.command()
def convert(
    checkpoint: Annotated[Path, typer.Argument(help="A SAM 3 checkpoint in Meta's format (.pt).")],
    out: Out,
    base: Annotated[str, typer.Option(help="The SAM 3 whose configuration and tokenizer it uses.")] = "sam3",
) -> None:
    """Turn a SAM 3 checkpoint in Meta's format into a model folder."""
    from tomatoforge import segmentation

    typer.echo(f"The model is in {segmentation.convert(checkpoint, out, base)}")


@app.command()
def study(
    out: Out,
    config: Config = None,
    data: Annotated[list[str] | None, typer.Option(help="A dataset to train on; repeatable.")] = None,
    on: Annotated[
        list[str] | None, typer.Option("--on", help="Real photos to score on, labelled or not; repeatable.")
    ] = None,
    develop: Annotated[
        str | None, typer.Option(help="Labelled photos on which to choose checkpoints.")
    ] = None,
    overrides: Set = None,
) -> None:
    """Train, blend, evaluate and tabulate a set of models. Run it again to resume."""
    from tomatoforge.workflows.study import run_study

    done = run_study(config, out, data=data or (), on=on or (), develop=develop, overrides=overrides or ())
    typer.echo("\n\n".join([done.markdown(intervals=False), *done.notes, f"Open {done.page}"]))

"""The command that renders datasets."""

from datetime import timedelta
from typing import Annotated, Any, Literal

import typer

from tomatoforge.cli.options import Config, Out, Seed, Set

app = typer.Typer()


@app.command()
def generate(
    out: Out,
    config: Config = None,
    frames: Annotated[int | None, typer.Option(help="How many in all; raise it to extend a dataset.")] = None,
    seed: Seed = 0,
    size: Annotated[str | None, typer.Option(metavar="WxH", help="Of a frame, in pixels.")] = None,
    quality: Annotated[
        Literal["draft", "standard", "high"] | None, typer.Option(help="Of the light.")
    ] = None,
    shard: Annotated[str | None, typer.Option(metavar="I/N", help="Render part I of N, from 0.")] = None,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Render on Ray: HOST:PORT, auto or local.")
    ] = None,
    ray_cpus: Annotated[int | None, typer.Option(help="CPUs for each Ray worker.")] = None,
    lossless: Annotated[bool, typer.Option("--lossless", help="Store pictures as PNG, not JPEG.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only estimate the time and disk.")] = False,
    overrides: Set = None,
) -> None:
    """Render a labelled dataset. Run it again to resume."""
    from tomatoforge.generator import jobs

    options: dict[str, Any] = {
        "out": out,
        "frames": frames,
        "seed": seed,
        "size": size,
        "quality": quality,
        "shard": shard,
        "lossless": lossless,
        "overrides": overrides or (),
    }
    if dry_run:
        cost = jobs.estimate(config, **options)
        typer.echo(
            f"{cost.frames} frames in {cost.scenes} scenes are left to render. Estimated time: "
            f"{timedelta(seconds=round(cost.seconds))} on this machine. Estimated disk: "
            f"{cost.bytes / 1e6:,.1f} MB, with {cost.free_bytes / 1e6:,.0f} MB free."
            + (" That does not fit." if cost.bytes > cost.free_bytes else "")
        )
        return
    done = jobs.generate(config, ray=ray, ray_cpus=ray_cpus, **options)
    held = f"{done.frames}" + (f" of {done.wanted}" if done.frames < done.wanted else "")
    typer.echo(
        f"Rendered {done.rendered} frames in {timedelta(seconds=round(done.seconds))}; {out} holds {held}."
        + (f" Look at {out / 'contact_sheet.jpg'}" if done.frames else "")
    )

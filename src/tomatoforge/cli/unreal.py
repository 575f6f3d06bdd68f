"""Commands of the Unreal Engine back end."""

from datetime import timedelta
from pathlib import Path
from typing import Annotated, Literal

import typer

from tomatoforge.cli.options import Config, Out, Seed, Set

app = typer.Typer()
commands = typer.Typer(no_args_is_help=True, help="Render with Unreal Engine 5 and Cosys-AirSim.")
app.add_typer(commands, name="unreal")

BundleFolder = Annotated[Path, typer.Argument(help="The folder that 'unreal export' wrote.")]
Project = Annotated[Path, typer.Option(help="The .uproject, which has the Cosys-AirSim plugin.")]
Editor = Annotated[Path | None, typer.Option(help="The engine's folder or its editor, if it is not found.")]
Scenes = Annotated[str | None, typer.Option(metavar="0-9,12", help="Only these scenes, from 0.")]
Timeout = Annotated[int, typer.Option(min=1, help="Seconds to wait for one reply.")]
StartTimeout = Annotated[int, typer.Option(min=1, help="Seconds to wait for a level to start.")]


@commands.command()
def export(
    out: Out,
    config: Config = None,
    frames: Annotated[int | None, typer.Option(help="How many in all; raise it to extend a bundle.")] = None,
    seed: Seed = 0,
    size: Annotated[str | None, typer.Option(metavar="WxH", help="Of a frame, in pixels.")] = None,
    quality: Annotated[Literal["draft", "standard", "high"] | None, typer.Option(help="Of Lumen.")] = None,
    scenes: Scenes = None,
    max_fruit: Annotated[int, typer.Option(help="Most fruit in a scene that get their own instance.")] = 1000,
    overrides: Set = None,
) -> None:
    """Write a run's scenes as a bundle for the editor. Run it again to resume."""
    from tomatoforge.generator import unreal

    done = unreal.export(
        config,
        out=out,
        frames=frames,
        seed=seed,
        size=size,
        quality=quality,
        scenes=scenes,
        max_fruit=max_fruit,
        overrides=overrides or (),
    )
    typer.echo(f"Exported {done.written} scenes; {out} holds {done.scenes}. Next, run 'unreal build' on it.")


@commands.command()
def build(
    bundle: BundleFolder,
    project: Project,
    editor: Editor = None,
    scenes: Scenes = None,
    force: Annotated[bool, typer.Option("--force", help="Also build levels that are up to date.")] = False,
    timeout: Annotated[int, typer.Option(min=1, help="Seconds to wait for one level.")] = 7200,
) -> None:
    """Build a bundle's levels in a headless editor. Run it again to resume."""
    from tomatoforge.generator import unreal

    done = unreal.build(bundle, project=project, editor=editor, scenes=scenes, force=force, timeout=timeout)
    typer.echo(f"Built {done.built} levels; {len(done.levels)} are ready, the first as {done.levels[0]}")


@commands.command()
def capture(
    bundle: BundleFolder,
    out: Out,
    project: Annotated[Path | None, typer.Option(help="The .uproject to start a simulator from.")] = None,
    editor: Editor = None,
    host: Annotated[str | None, typer.Option(help="Of a running simulator. [default: 127.0.0.1]")] = None,
    port: Annotated[int | None, typer.Option(help="Of a running simulator. [default: 41451]")] = None,
    scenes: Scenes = None,
    settle: Annotated[int, typer.Option(help="Frames to throw away after each move.")] = 12,
    lossless: Annotated[bool, typer.Option("--lossless", help="Store pictures as PNG, not JPEG.")] = False,
    timeout: Timeout = 120,
    start_timeout: StartTimeout = 1800,
) -> None:
    """Capture a bundle's levels into a labelled dataset. Run it again to resume."""
    from tomatoforge.generator import unreal

    done = unreal.capture(
        bundle,
        out=out,
        project=project,
        editor=editor,
        host=host,
        port=port,
        scenes=scenes,
        settle=settle,
        lossless=lossless,
        timeout=timeout,
        start_timeout=start_timeout,
    )
    held = f"{done.frames}" + (f" of {done.wanted}" if done.frames < done.wanted else "")
    typer.echo(
        f"Captured {done.rendered} frames in {timedelta(seconds=round(done.seconds))}; {out} holds {held}."
    )


@commands.command()
def check(
    project: Project,
    out: Out = Path("unreal-check"),
    editor: Editor = None,
    timeout: Timeout = 120,
    start_timeout: StartTimeout = 1800,
) -> None:
    """Prove an install: build and capture known shapes, and compare them with the truth."""
    from tomatoforge.generator import unreal

    findings = unreal.check(
        project=project, out=out, editor=editor, timeout=timeout, start_timeout=start_timeout
    )
    for finding in findings:
        typer.echo(f"{'ok' if finding.passed else 'FAILED':<8}{finding.subject:<15}{finding.detail}")
    typer.echo(f"Look at {out / 'check.png'}")
    raise typer.Exit(int(not all(finding.passed for finding in findings)))

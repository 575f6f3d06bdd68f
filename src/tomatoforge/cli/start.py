"""Commands for getting started."""

import sys
from typing import Annotated

import typer

from tomatoforge.cli.options import Out, Seed, Set

app = typer.Typer()


@app.command()
def demo(
    out: Out,
    real: Annotated[
        str | None, typer.Option(metavar="DATASET", help="Score these labelled photos too.")
    ] = None,
    config: Annotated[
        str | None, typer.Option(help="A YAML file, as from `tomatoforge config demo`.")
    ] = None,
    seed: Seed = 0,
    overrides: Set = None,
) -> None:
    """Grow, render, fine-tune and score at a small size, and show it all on one page."""
    from tomatoforge.workflows.demo import demo as run_demo

    done = run_demo(out, real, config=config, seed=seed, overrides=overrides or ())
    typer.echo(f"{done.evaluation.markdown()}\nOpen {done.page}")


@app.command()
def doctor() -> None:
    """Say what is usable here, and how to mend what is not."""
    from tomatoforge.workflows.doctor import doctor as examine

    findings = examine()
    for finding in findings:
        typer.echo(f"{'ok' if finding.usable else 'NO':<4}{finding.subject:<26}{finding.detail}")
    if any(finding.required and not finding.usable for finding in findings):
        raise typer.Exit(1)


@app.command()
def config(
    preset: Annotated[str | None, typer.Argument(help="Leave it out to list the presets.")] = None,
    overrides: Set = None,
) -> None:
    """Print a preset as a commented YAML file to edit."""
    from tomatoforge.workflows import preset_files

    if preset is None:
        for command, presets in preset_files.PRESETS.items():
            typer.echo(f"{command}: {', '.join(presets.names())}")
    else:
        # As bytes, so that a redirect gives UTF-8 whatever the console's code page.
        sys.stdout.buffer.write(preset_files.config(preset, overrides or ()).encode())

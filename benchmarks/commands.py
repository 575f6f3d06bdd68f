"""Seconds for each command on a small job and a large one, from the shell and from Python.

    python benchmarks/commands.py [--only JOB ...]

A command's time includes starting Python and importing; a function is timed after a first, small call.
Inputs are rendered with seeds of their own and repeated, and photos are enlarged to 12 megapixels.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import cache, partial
from itertools import cycle, islice
from pathlib import Path

import cv2

from tomatoforge.datasets import export, inspect_dataset, open_dataset, publish, write_dataset
from tomatoforge.evaluation import evaluate
from tomatoforge.generator import estimate, generate, unreal
from tomatoforge.lsystem import grow
from tomatoforge.segmentation import segment
from tomatoforge.segmentation.trees import trees
from tomatoforge.training import blend, sweep, train
from tomatoforge.workflows.doctor import doctor
from tomatoforge.workflows.preset_files import config


class Inputs:
    """Made when first asked for."""

    def __init__(self, root):
        self.root = root
        self.rendered, self.dataset, self.photos = map(cache, (self._rendered, self._dataset, self._photos))

    def _rendered(self, preset):
        changes = {"frames_per_scene": 4, "validation_share": 0}
        return list(
            open_dataset(
                generate(preset, out=self.root / preset, frames=8, seed=71, overrides=changes).folder
            )
        )

    def _dataset(self, count):
        frames = islice(cycle(self.rendered("greenhouse")), count)
        numbered = (replace(frame, id=f"{number:08d}") for number, frame in enumerate(frames))
        return f"{write_dataset(self.root / f'{count}-frames', {'train': numbered})}"

    def _photos(self, count, preset="greenhouse"):
        (folder := self.root / f"{count}-{preset}-photos").mkdir()
        for number, frame in enumerate(islice(cycle(self.rendered(preset)), count)):
            cv2.imwrite(folder / f"{number}.jpg", cv2.resize(frame.image[..., ::-1], None, fx=6.3, fy=6.3))
        return folder


def jobs(inputs):
    """By name: the unit, the two sizes, and from a size and a folder the command's words and the call."""
    data, photos = inputs.dataset, inputs.photos

    def exporting(format):
        return lambda n, out: (
            ["export", data(n), "--format", format, "--out", out],
            partial(export, data(n), format, out),
        )

    return {
        "--help": ("", [1], lambda n, out: (["--help"], None)),
        "config": ("", [1], lambda n, out: (["config", "greenhouse"], partial(config, "greenhouse"))),
        "doctor": ("", [1], lambda n, out: (["doctor"], doctor)),
        "grow": (
            "plants",
            [1, 50],
            lambda n, out: (
                ["grow", "truss", "--count", n, "--out", out],
                partial(grow, "truss", out=out, count=n),
            ),
        ),
        "generate": (
            "frames",
            [4, 40],
            lambda n, out: (
                ["generate", "--frames", n, "--seed", 72, "--out", out],
                partial(generate, out=out, frames=n, seed=72),
            ),
        ),
        "generate --dry-run": (
            "frames",
            [320, 680_000],
            lambda n, out: (
                ["generate", "--frames", n, "--dry-run", "--out", out],
                partial(estimate, out=out, frames=n),
            ),
        ),
        "unreal export": (
            "frames",
            [4, 96],
            lambda n, out: (
                ["unreal", "export", "--frames", n, "--seed", 72, "--out", out],
                partial(unreal.export, out=out, frames=n, seed=72),
            ),
        ),
        "inspect": (
            "frames",
            [32, 3200],
            lambda n, out: (["inspect", data(n), "--out", out], partial(inspect_dataset, data(n), out)),
        ),
        **{
            f"export {format}": ("frames", [32, 640], exporting(format))
            for format in ("png", "coco", "yolo", "hdf5", "parquet")
        },
        "publish --dry-run": (
            "frames",
            [32, 3200],
            lambda n, out: (
                ["publish", data(n), "owner/name", "--dry-run"],
                partial(publish, data(n), "owner/name", dry_run=True),
            ),
        ),
        "train": (
            "steps",
            [8, 80],
            lambda n, out: (
                ["train", data(32), "--steps", n, "--out", out],
                partial(train, data(32), out, steps=n),
            ),
        ),
        "blend": ("", [1], lambda n, out: (["blend", "tomato", "--out", out], partial(blend, "tomato", out))),
        "sweep": (
            "frames",
            [1, 10],
            lambda n, out: (
                ["sweep", "tomato", "--on", data(n), "--out", out],
                partial(sweep, "tomato", data(n), out),
            ),
        ),
        "evaluate": (
            "frames",
            [6, 60],
            lambda n, out: (
                ["evaluate", "tomato", "--on", f"{data(n)}:train", "--out", out],
                partial(evaluate, "tomato", f"{data(n)}:train", out),
            ),
        ),
        "segment": (
            "photos",
            [4, 40],
            lambda n, out: (["segment", photos(n), "--out", out], partial(segment, photos(n), out)),
        ),
        "trees": (
            "photos",
            [1, 8],
            lambda n, out: (
                ["trees", photos(n, "orchard"), "--out", out],
                partial(trees, photos(n, "orchard"), out),
            ),
        ),
    }


def seconds(work, out):
    start = time.perf_counter()
    work()
    elapsed = time.perf_counter() - start
    shutil.rmtree(out, ignore_errors=True)
    return f"{elapsed:.2f}" if elapsed < 1 else f"{elapsed:.1f}"


def run(words):
    subprocess.run([sys.executable, "-m", "tomatoforge", *map(str, words)], capture_output=True, check=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", nargs="+", metavar="JOB")
    only = parser.parse_args().only
    print("| Command | Small, large | Command, s | Function, s |\n|---|---|--:|--:|")
    with tempfile.TemporaryDirectory() as temporary:
        out = Path(temporary, "out")
        for name, (unit, sizes, job) in jobs(Inputs(Path(temporary))).items():
            if only and name not in only:
                continue
            commands, calls = zip(*(job(size, out) for size in sizes), strict=True)
            in_python = [seconds(call, out) for call in (calls[0], *calls) if call][1:]
            in_shell = [seconds(partial(run, words), out) for words in commands]
            amounts = f"{' and '.join(f'{size:,}' for size in sizes)} {unit}" if unit else ""
            print(f"| `{name}` | {amounts} | {', '.join(in_shell)} | {', '.join(in_python)} |", flush=True)


if __name__ == "__main__":
    main()

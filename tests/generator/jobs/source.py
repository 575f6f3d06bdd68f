"""A quick source of frames, and a job over it that also runs as a program: FOLDER die|I/N."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.datasets.frames import drawn_frame
from tomatoforge.generator.jobs import Job, resolve_settings, run_job


def draw(settings, seed, scene, count):
    first = scene * settings.frames_per_scene
    return (drawn_frame(number, seed, scene) for number in range(first, first + count))


@dataclass(frozen=True)
class Dying:
    """Ends its process abruptly in the middle of scene 2, once, and leaves a file for each scene begun."""

    folder: Path

    def __call__(self, settings, seed, scene, count):
        doomed = scene == 2 and not list(self.folder.glob("2-*"))
        (self.folder / f"{scene}-{os.getpid()}").touch()
        yield from draw(settings, seed, scene, count)
        if doomed:
            os._exit(9)


def job(frames=22, source=draw, seed=0, **overrides):
    return Job(resolve_settings(None, {"frames_per_scene": 6, **overrides}, frames), seed, source)


if __name__ == "__main__":
    folder, mode = Path(sys.argv[1]), sys.argv[2]
    if mode == "die":
        run_job(job(source=Dying(folder.parent)), folder)
    else:
        run_job(job(), folder, shard=mode)

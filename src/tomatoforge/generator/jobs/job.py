"""A job and its scenes. Nothing here depends on who renders a scene, or when."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets.frame import Frame
from tomatoforge.datasets.store.shards import MAX_SHARDS, Shard, write_shard
from tomatoforge.generator.settings import GeneratorSettings

# (settings, seed, scene, count) to the first `count` frames of that scene.
FrameSource = Callable[[GeneratorSettings, int, int, int], Iterable[Frame]]
Share = str | tuple[int, int]  # "I/N"


@dataclass(frozen=True)
class SceneTask:
    shard: Shard  # its number is the scene's
    frames: int


@dataclass(frozen=True)
class Job:
    settings: GeneratorSettings
    seed: int
    source: FrameSource
    backend: str = "embedded"
    lossless: bool = False

    def scenes(self, share: Share | None = None) -> list[SceneTask]:
        """Every scene, or for a share I/N, every Nth from the Ith."""
        frames, per_scene = self.settings.frames, self.settings.frames_per_scene
        if (count := math.ceil(frames / per_scene)) > MAX_SHARDS:
            raise TomatoforgeError(f"{frames} frames need {count} scenes, and the limit is {MAX_SHARDS}")
        first, step = _parse_share(share)
        return [
            SceneTask(
                Shard(scene_split(scene, self.settings.validation_share), scene),
                min(per_scene, frames - scene * per_scene),
            )
            for scene in range(first, count, step)
        ]

    def write_scene(
        self, task: SceneTask, path: Path, advance: Callable[[int], None] = lambda _: None
    ) -> None:
        """Render a scene into the file `path`, which appears only when whole."""

        def frames() -> Iterator[Frame]:
            count = 0
            for frame in self.source(self.settings, self.seed, task.shard.number, task.frames):
                yield frame
                count += 1
                advance(1)
            if count != task.frames:
                raise TomatoforgeError(
                    f"scene {task.shard.number} gave {count} frames instead of {task.frames}"
                )

        write_shard(path, frames(), task.frames, self.lossless)


def scene_split(scene: int, validation_share: float) -> str:
    """Validation scenes are evenly spaced, so a run of any length holds the share to the nearest scene.

    Scene 0 is for training and, unless the share is 0, scene 1 for validation.
    """

    def held_out(scenes: int) -> int:
        if scenes < 2 or validation_share == 0:
            return 0
        return min(max(1, round(scenes * validation_share)), scenes - 1)

    return "validation" if held_out(scene + 1) > held_out(scene) else "train"


def _parse_share(share: Share | None) -> tuple[int, int]:
    text = "0/1" if share is None else share if isinstance(share, str) else "/".join(map(str, share))
    parts = re.fullmatch(r"(\d+)/(\d+)", text.strip())
    if not parts or int(parts[1]) >= int(parts[2]):
        raise TomatoforgeError(f"--shard needs I/N with I from 0 to N - 1, such as 0/4, not '{text}'")
    return int(parts[1]), int(parts[2])

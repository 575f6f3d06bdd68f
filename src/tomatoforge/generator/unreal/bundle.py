"""The folder that `export` writes, and that `build` and `capture` read."""

import hashlib
import json
import re
import shutil
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from tomatoforge import __version__, unreal_scripts
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.files import claim_folder, write_json
from tomatoforge.core.settings import refuse_changes
from tomatoforge.datasets.frame import Camera
from tomatoforge.datasets.manifest import read_description
from tomatoforge.generator.cameras.effects import Effects
from tomatoforge.generator.cameras.lens import Lens
from tomatoforge.generator.cameras.shots import Shot
from tomatoforge.generator.unreal.manifest import LevelManifest, Record

DESCRIPTION = "bundle.json"
FORMAT_VERSION = 1
CONTENT_ROOT = "/Game/Tomatoforge"
_MANIFESTS = "scenes/[0-9]*[0-9]/manifest.json"

Scenes = str | Collection[int] | None  # such as "0-9,12"; None is all


class Description(Record):
    kind: str = "bundle"
    format: int = FORMAT_VERSION
    version: str = __version__
    seed: int = 0
    frames: int = 0
    max_fruit: int
    settings: dict[str, Any] | None = None  # without `frames`; None in the bundle of `check`

    @property
    def identity(self) -> dict[str, Any]:
        """All that decides what a scene holds."""
        return self.model_dump(exclude={"frames", "settings"}) | (self.settings or {})


class _ShotEntry(Record):
    """Our axes and metres, as in a dataset."""

    size: tuple[int, int]
    K: list[list[float]]
    camera_to_world: list[list[float]]
    distortion: tuple[float, ...]
    view: str
    effects: Effects
    focus: float | None
    seed: int


class _Cameras(Record):
    shots: list[_ShotEntry]


@dataclass(frozen=True)
class Bundle:
    folder: Path
    description: Description

    @classmethod
    def open(cls, folder: str | Path) -> Self:
        folder = Path(folder).absolute()
        version = read_description(folder, DESCRIPTION).get("format")
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise TomatoforgeError(f"{folder} has the newer bundle format {version}; upgrade tomatoforge")
        return cls(folder, Description.read(folder / DESCRIPTION))

    @classmethod
    def claim(cls, folder: str | Path, description: Description) -> Self:
        """Begin a bundle, or continue one that has the same identity."""
        bundle = cls(Path(folder).absolute(), description)
        claim_folder(bundle.folder, DESCRIPTION)
        if bundle.exported():
            found = cls.open(folder).description
            refuse_changes(Path(folder), found.identity, description.identity)
            frames = max(found.frames, description.frames)
            bundle = cls(bundle.folder, description.model_copy(update={"frames": frames}))
        bundle.description.write(bundle.folder / DESCRIPTION)
        bundle.script.parent.mkdir(exist_ok=True)
        for script in Path(unreal_scripts.__file__).parent.glob("*.py"):
            shutil.copyfile(script, bundle.script.with_name(script.name))
        return bundle

    @property
    def content(self) -> str:
        """The project's folder for this bundle alone."""
        return f"{CONTENT_ROOT}/Run{digest(self.description.identity)[:10]}"

    @property
    def script(self) -> Path:
        return self.folder / "tomatoforge_editor" / "run.py"

    @property
    def airsim_settings(self) -> Path:
        return self.folder / "settings.json"

    def scene_folder(self, scene: int) -> Path:
        return self.folder / "scenes" / f"{scene:05d}"

    def manifest_path(self, scene: int) -> Path:
        """It is written last, so it shows that a scene is whole."""
        return self.scene_folder(scene) / "manifest.json"

    def manifest(self, scene: int) -> LevelManifest:
        return LevelManifest.read(self.manifest_path(scene))

    def exported(self) -> list[int]:
        return sorted(int(path.parent.name) for path in self.folder.glob(_MANIFESTS))

    def choose(self, scenes: Scenes) -> list[int]:
        if not (exported := self.exported()):
            raise TomatoforgeError(f"{self.folder} holds no scene yet; run 'unreal export' again")
        return choose_scenes(scenes, exported)

    def write_shots(self, scene: int, shots: Sequence[Shot]) -> None:
        entries = []
        for shot in shots:
            camera = shot.lens.camera
            entries.append(
                _ShotEntry(
                    size=(camera.width, camera.height),
                    K=camera.K.tolist(),
                    camera_to_world=camera.camera_to_world.tolist(),
                    distortion=camera.distortion,
                    view=camera.view,
                    effects=shot.effects,
                    focus=shot.focus,
                    seed=shot.seed,
                )
            )
        _Cameras(shots=entries).write(self.scene_folder(scene) / "cameras.json")

    def shots(self, scene: int) -> list[Shot]:
        shots = []
        for entry in _Cameras.read(self.scene_folder(scene) / "cameras.json").shots:
            matrices = np.array(entry.K), np.array(entry.camera_to_world)
            camera = Camera(*entry.size, *matrices, entry.distortion, entry.view)
            shots.append(Shot(Lens.of(camera), entry.effects, entry.focus, entry.seed))
        return shots

    def read_airsim_settings(self) -> dict[str, Any]:
        return read_description(self.folder, self.airsim_settings.name)

    def offer_airsim_settings(self, values: dict[str, Any]) -> None:
        """Users may tune the file, so it is kept once the bundle holds a scene."""
        if not (self.airsim_settings.exists() and any(self.folder.glob(_MANIFESTS))):
            write_json(self.airsim_settings, values)


def digest(values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def choose_scenes(scenes: Scenes, available: Sequence[int]) -> list[int]:
    if scenes is None:
        return list(available)
    spans = list(map(_span, scenes.split(","))) if isinstance(scenes, str) else [[n] for n in scenes]
    known = set(available)
    for span in spans:
        if (missing := next((number for number in span if number not in known), None)) is not None:
            raise TomatoforgeError(
                f"there is no scene {missing}: the {len(known)} scenes run from {available[0]} to "
                f"{available[-1]}"
            )
    return sorted({number for span in spans for number in span})


def _span(text: str) -> Sequence[int]:
    ends = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", text.strip())
    if not ends or not (span := range(int(ends[1]), int(ends[2] or ends[1]) + 1)):
        raise TomatoforgeError(f"--scenes needs numbers and rising ranges, such as 0-9,12, not '{text}'")
    return span

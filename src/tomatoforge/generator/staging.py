"""A run's scenes and shots, which are the same for both back ends."""

from collections.abc import Iterator
from dataclasses import dataclass

from tomatoforge.core.seeds import derive_seed
from tomatoforge.generator.cameras.shots import Photographer, Shot
from tomatoforge.generator.embedded.geometry import Geometry
from tomatoforge.generator.scene import Scene
from tomatoforge.generator.scenes.build import build_scene
from tomatoforge.generator.settings import GeneratorSettings


@dataclass(frozen=True, eq=False)
class Stage:
    scene: Scene
    geometry: Geometry  # the ray tracer that checked the cameras' places
    shots: Iterator[Shot]  # `frames_per_scene` of them, each chosen when it is asked for
    seed: int


def stage_scene(settings: GeneratorSettings, seed: int, number: int) -> Stage:
    seed = derive_seed(seed, number)
    scene = build_scene(settings, seed)
    geometry = Geometry(scene)
    photographer = Photographer(
        scene, settings.camera, settings.size, settings.frames_per_scene, geometry.probe, seed
    )
    return Stage(scene, geometry, photographer.shots(), seed)

"""`unreal export`: a run's scenes as a bundle that the editor scripts can build."""

import math
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.progress import progress
from tomatoforge.core.settings import Overrides
from tomatoforge.generator.cameras.shots import Probe, Shot
from tomatoforge.generator.jobs.generating import Config, Size, resolve_settings
from tomatoforge.generator.scene import Scene
from tomatoforge.generator.unreal.actors import Cast
from tomatoforge.generator.unreal.airsim_settings import airsim_settings
from tomatoforge.generator.unreal.assets import Assets
from tomatoforge.generator.unreal.bundle import Bundle, Description, Scenes, choose_scenes, digest
from tomatoforge.generator.unreal.canvas import Canvas
from tomatoforge.generator.unreal.lights import add_sky, key_lights
from tomatoforge.generator.unreal.manifest import LEVEL_TAG, LevelManifest
from tomatoforge.generator.unreal.palette import BACKGROUND_INDEX, LAST_INDEX
from tomatoforge.generator.unreal.survey import fruit_up_close

MOST_PLANTS = 2000  # with five labels to each, they fit in the palette


@dataclass(frozen=True)
class Exported:
    folder: Path
    written: int  # scenes that this call wrote
    scenes: int  # scenes in the bundle


def export(
    config: Config = None,
    *,
    out: str | Path,
    frames: int | None = None,
    seed: int = 0,
    size: Size | None = None,
    quality: str | None = None,
    scenes: Scenes = None,
    max_fruit: int = 1000,
    overrides: Overrides = (),
) -> Exported:
    """Write the scenes that `generate` would render. The same call resumes, and more `frames` extend it.

    `scenes`, such as "0-9,12", picks some of them. At most `max_fruit` fruit of a scene are separated.
    """
    settings = resolve_settings(config, overrides, frames, size, quality)
    if max_fruit < 0:
        raise TomatoforgeError(f"--max-fruit must be 0 or more, not {max_fruit}")
    if (plants := settings.site.rows.count * settings.site.rows.plants_per_row) > MOST_PLANTS:
        raise TomatoforgeError(f"{plants} plants are more than a level's limit of {MOST_PLANTS}")
    wanted = choose_scenes(scenes, range(math.ceil(settings.frames / settings.frames_per_scene)))
    plain = settings.model_dump(mode="json", exclude={"frames"})
    bundle = Bundle.claim(
        out, Description(seed=seed, frames=settings.frames, max_fruit=max_fruit, settings=plain)
    )
    pending = sorted(set(wanted) - set(bundle.exported()))
    with progress("Exporting", len(wanted), len(wanted) - len(pending)) as advance:
        for number in pending:
            from tomatoforge.generator.staging import stage_scene  # importing it claims a device

            stage = stage_scene(settings, seed, number)
            # Shots past the last frame count too, so that extending a run changes no level.
            write_scene(
                bundle, number, stage.scene, list(stage.shots), stage.geometry.probe, settings.quality
            )
            advance(1)
    return Exported(bundle.folder, len(pending), len(bundle.exported()))


def write_scene(
    bundle: Bundle, number: int, scene: Scene, shots: Sequence[Shot], probe: Probe, quality: str
) -> None:
    bundle.offer_airsim_settings(airsim_settings(Canvas.of(shots[0].lens.pinhole).size, quality))
    folder = bundle.scene_folder(number)
    if folder.exists():  # what a stopped export left
        shutil.rmtree(folder)
    assets = Assets(folder)
    plant_labels = sum(len(scene.specimens[plant.specimen].classes) - 1 for plant in scene.plants)
    most = min(bundle.description.max_fruit, LAST_INDEX - BACKGROUND_INDEX - plant_labels)
    if most < 0:
        raise TomatoforgeError(f"the plants need {plant_labels} labels, and the limit is {LAST_INDEX - 1}")
    cast = Cast(scene, fruit_up_close(scene, probe, [shot.lens.pinhole for shot in shots])[:most], assets)
    sky = add_sky(scene.lighting, assets)
    manifest = LevelManifest(
        level=f"{bundle.content}/Scene{number:05d}",
        assets=f"{bundle.content}/Assets{number:05d}",
        shared=f"{bundle.content}/Materials",
        organs=int(scene.first_ids[-1]) - 1,
        materials=assets.materials,
        meshes=assets.meshes,
        actors=tuple(cast.actors),
        sky=sky,
        lights=tuple(key_lights(scene)),
        labels=cast.labels,
    )
    bundle.write_shots(number, shots)
    tag = f"{LEVEL_TAG}{digest(manifest.level)}-{digest(manifest.model_dump(mode='json'))}"
    manifest.model_copy(update={"tag": tag}).write(bundle.manifest_path(number))

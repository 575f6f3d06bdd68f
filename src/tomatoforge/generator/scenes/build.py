"""From settings and a seed to a scene."""

import numpy as np

from tomatoforge.generator.scene import Scene
from tomatoforge.generator.scenes.greenhouse.build import build_greenhouse
from tomatoforge.generator.scenes.orchard.build import build_orchard
from tomatoforge.generator.settings import GeneratorSettings


def build_scene(settings: GeneratorSettings, seed: int) -> Scene:
    viewpoints = np.reshape([pose.matrix[:3, 3] for pose in settings.camera.poses], (-1, 3))
    if settings.site.kind == "orchard":
        return build_orchard(settings.site, settings.crop, settings.light, viewpoints, seed)
    return build_greenhouse(settings.site, settings.crop, settings.light, viewpoints, seed)

"""A picture of one plant on its own, in soft daylight."""

import numpy as np

from tomatoforge.core.pictures import Picture, to_srgb
from tomatoforge.datasets.frame import Camera
from tomatoforge.generator.cameras.pinhole import intrinsics, look_at
from tomatoforge.generator.light import Lighting, Sun, Triple
from tomatoforge.generator.scene import Aisle, Assembly, Member, Placement, Pose, Scene
from tomatoforge.lsystem.plant import Detail, Plant

_FIELD_OF_VIEW = 40.0
_STUDIO = Lighting(np.full((2, 2, 3), 0.9, np.float32), Sun((0.36, -0.48, 0.8), (3.4, 3.2, 2.9), spread=0.15))


def portrait(
    plant: Plant,
    size: tuple[int, int] = (360, 480),
    *,
    target: Triple | None = None,
    distance: float | None = None,
    azimuth: float = -90.0,
    elevation: float = 5.0,
    detail: Detail = "close",
    quality: str = "draft",
) -> Picture:
    """Look at `target` from `distance` metres; by default the whole plant fits. `size` is (width, height).

    The camera stands `azimuth` degrees from +X and `elevation` degrees above the target.
    """
    from tomatoforge.generator.embedded.renderer import EFFORTS, Renderer

    low, high = plant.organs.centre.min(axis=0) - 0.1, plant.organs.centre.max(axis=0) + 0.1
    aisle = Aisle((low[0], high[0]), (low[1], high[1]), (0.0, high[2]))
    scene = Scene((plant,), (Assembly((Member(0, Pose()),), detail=detail),), (Placement(0),), _STUDIO, aisle)
    vertices = scene.mesh(0, detail).vertices
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    matrix = intrinsics(*size, _FIELD_OF_VIEW)
    breadth, height = max(high[:2] - low[:2]), high[2] - low[2]
    fitting = 1.05 * matrix[0, 0] * max(breadth / size[0], height / size[1]) + breadth / 4
    centre = (low + high) / 2 if target is None else np.array(target)
    around, up = np.radians([azimuth, elevation])
    away = np.array([np.cos(around) * np.cos(up), np.sin(around) * np.cos(up), np.sin(up)])
    camera = Camera(*size, matrix, look_at(centre + (distance or fitting) * away, centre))
    radiance = Renderer(scene, EFFORTS[quality], seed=0).colour(camera, seed=0)
    return np.round(to_srgb(radiance) * 255).astype(np.uint8)

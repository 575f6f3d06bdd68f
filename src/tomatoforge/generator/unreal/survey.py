"""What a camera should see, by the ray tracer. It chooses the fruit to separate, and checks Unreal."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tomatoforge.datasets.frame import Camera
from tomatoforge.generator.cameras.pinhole import pixel_to_direction
from tomatoforge.generator.cameras.shots import Probe
from tomatoforge.generator.labels import AMODAL_MIN_DIAMETER
from tomatoforge.generator.scene import Scene

_RAYS_FOR_FRUIT = 80_000  # to a shot


@dataclass(frozen=True, eq=False)
class Survey:
    """Of every `step`th pixel of every `step`th row."""

    ids: NDArray[np.uint32]
    depth: NDArray[np.float32]  # metres along the optical axis; 0 for no hit
    step: int


def survey(probe: Probe, camera: Camera, most_rays: int) -> Survey:
    step = int(np.ceil(np.sqrt(camera.width * camera.height / most_rays)))
    x, y = np.meshgrid(np.arange(0, camera.width, step), np.arange(0, camera.height, step))
    directions = np.column_stack([x.ravel(), y.ravel(), np.ones(x.size)]) @ pixel_to_direction(camera).T
    lengths = np.linalg.norm(directions, axis=1)
    origins = np.broadcast_to(camera.camera_to_world[:3, 3], directions.shape)
    ids, distances = probe(origins, directions / lengths[:, None])
    return Survey(ids.reshape(x.shape), (distances / lengths).astype(np.float32).reshape(x.shape), step)


def fruit_up_close(scene: Scene, probe: Probe, cameras: Sequence[Camera]) -> NDArray[np.int64]:
    """Ids of the fruit that some camera sees at a useful size, those that show the most pixels first."""
    diameters = np.concatenate([[0], *(scene.specimens[p.specimen].organs.diameter for p in scene.plants)])
    area = np.zeros(len(diameters))
    for camera in cameras:
        seen = survey(probe, camera, _RAYS_FOR_FRUIT)
        large = diameters[seen.ids] * camera.K[0, 0] > AMODAL_MIN_DIAMETER * seen.depth
        area = np.maximum(area, np.bincount(seen.ids[large], minlength=len(area)))
    return np.argsort(-area, kind="stable")[: np.count_nonzero(area)]

"""From what a back end sees through a pinhole to the finished frame."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tomatoforge.core.seeds import stream
from tomatoforge.datasets.frame import Frame
from tomatoforge.generator.cameras.effects import defocus, develop
from tomatoforge.generator.cameras.shots import Shot
from tomatoforge.generator.labels import Labeller, depth_millimetres
from tomatoforge.generator.scene import Scene


@dataclass(frozen=True, eq=False)
class Capture:
    """What a back end gives for a shot's pinhole camera, all from one state of the scene."""

    radiance: NDArray[np.float32]  # (H, W, 3) linear, of any scale
    depth: NDArray[np.float32]  # (H, W) metres along the optical axis; 0 for no hit
    ids: NDArray[np.uint32]  # (H, W) the scene's organ ids
    not_separated: NDArray[np.bool_] | None = None  # (H, W) where a fruit's id stands for several


class Darkroom:
    """Finishes the frames of one scene."""

    def __init__(self, scene: Scene, number: int, frames_per_scene: int) -> None:
        self._scene, self._number, self._first_frame = scene, number, number * frames_per_scene
        self._labeller = Labeller(scene)

    def frame(self, index: int, shot: Shot, capture: Capture) -> Frame:
        lens = shot.lens
        depth = lens.warp_labels(capture.depth)
        blur_scale = shot.effects.aperture_mm / 1000 * float(lens.camera.K[0, 0])
        radiance = defocus(
            lens.warp_colour(capture.radiance), depth, shot.focus or _autofocus(depth), blur_scale
        )
        merged = None if capture.not_separated is None else lens.warp_labels(capture.not_separated)
        return Frame(
            id=f"{self._first_frame + index:08d}",
            image=develop(radiance, shot.effects, self._scene.lighting.colour, stream(shot.seed, "noise")),
            depth=depth_millimetres(depth),
            camera=lens.camera,
            scene=self._number,
            time=self._scene.time,
            **vars(self._labeller.label(lens.warp_labels(capture.ids), lens, merged)),
        )


def _autofocus(depth: NDArray[np.float32]) -> float:
    """The distance of the nearer things in the middle of the frame."""
    height, width = depth.shape
    middle = depth[height // 4 : 3 * height // 4 + 1 : 4, width // 4 : 3 * width // 4 + 1 : 4]
    return float(np.percentile(middle[middle > 0], 35)) if middle.any() else np.inf

"""Choosing each frame's camera: never inside a plant, and never with one leaf filling the view."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.seeds import derive_seed, stream
from tomatoforge.datasets.frame import Camera
from tomatoforge.generator.cameras.effects import Effects
from tomatoforge.generator.cameras.lens import Lens
from tomatoforge.generator.cameras.pinhole import intrinsics, look_at, pixel_to_direction
from tomatoforge.generator.cameras.settings import CameraSettings
from tomatoforge.generator.cameras.views import Aim, Views
from tomatoforge.generator.scene import Scene

# From (N, 3) origins and (N, 3) unit directions to (N,) organ ids and (N,) distances, 0 for no hit.
Probe = Callable[[NDArray[np.float64], NDArray[np.float64]], tuple[NDArray[np.uint32], NDArray[np.float32]]]

CLEARANCE = 0.05  # metres around the camera
LARGEST_ORGAN_SHARE = 0.4  # of the view
_TRIES, _BATCH = 120, 8
_GRID = np.dstack(np.meshgrid(*[(np.arange(16) + 0.5) / 16] * 2)).reshape(-1, 2)
_AROUND = np.array([step for step in np.ndindex(3, 3, 3) if step != (1, 1, 1)]) - 1.0
_UNUSABLE, _DULL, _GOOD = range(3)


@dataclass(frozen=True, eq=False)
class Shot:
    lens: Lens
    effects: Effects
    focus: float | None  # metres along the optical axis; None focuses on the middle of the frame
    seed: int  # of its sampling and sensor noise


class Photographer:
    """Shot k of a scene depends on the seed and k alone."""

    def __init__(
        self,
        scene: Scene,
        settings: CameraSettings,
        size: tuple[int, int],
        frames: int,
        probe: Probe,
        seed: int,
    ) -> None:
        self._settings, self._size, self._frames, self._probe, self._seed = (
            settings,
            size,
            frames,
            probe,
            seed,
        )
        self._views = Views(scene, settings)

    def shots(self) -> Iterator[Shot]:
        settings, views = self._settings, self._settings.views
        if not settings.poses and views.draw(stream(self._seed, "sequence")) == "trolley":
            yield from self._trolley_run()
            return
        for number in range(self._frames):
            random = stream(self._seed, "shot", number)
            if settings.poses:
                pose = settings.poses[number % len(settings.poses)].matrix
                camera, focus = self._camera(pose, random.uniform(*settings.field_of_view), "own"), None
            else:
                camera, focus = self._search(views.draw(random, without="trolley"), random)
            yield self._shot(number, camera, Effects.draw(settings.effects, random), focus)

    def _shot(self, number: int, camera: Camera, effects: Effects, focus: float | None) -> Shot:
        return Shot(Lens.of(camera), effects, focus, derive_seed(self._seed, "frame", number))

    def _search(self, view: str, random: np.random.Generator) -> tuple[Camera, float | None]:
        best: tuple[int, Camera, Aim] | None = None
        propose = self._views.proposer(view, random)
        for _ in range(_TRIES // _BATCH):
            aims = [propose() for _ in range(_BATCH)]
            rolls = np.radians(random.uniform(*self._settings.roll, _BATCH))
            fields = random.uniform(*self._settings.field_of_view, _BATCH)
            cameras = [
                self._camera(look_at(aim.position, aim.target, roll), field, view)
                for aim, roll, field in zip(aims, rolls, fields, strict=True)
            ]
            marks = self._judge(cameras, aims)
            if best is None or marks.max() > best[0]:
                best = marks.max(), cameras[marks.argmax()], aims[marks.argmax()]
            if best[0] == _GOOD:
                break
        if best is None or best[0] == _UNUSABLE:
            if view == "overview":
                raise TomatoforgeError("found no clear place for a camera; widen site.rows.row_spacing")
            return self._search("overview" if view == "along" else "along", random)
        _, camera, aim = best
        return camera, float(np.linalg.norm(aim.target - aim.position)) if aim.subject else None

    def _trolley_run(self) -> Iterator[Shot]:
        random = stream(self._seed, "trolley")
        effects, field = (
            Effects.draw(self._settings.effects, random),
            random.uniform(*self._settings.field_of_view),
        )
        for _ in range(_TRIES):
            aims = self._views.trolley(random, self._frames)
            cameras: list[Camera] = []
            for start in range(0, len(aims), _BATCH):  # one bad stop is enough, and a run may be long
                batch = aims[start : start + _BATCH]
                cameras += [self._camera(look_at(a.position, a.target), field, "trolley") for a in batch]
                if self._judge(cameras[start:], batch).min() == _UNUSABLE:
                    break
            else:
                return (self._shot(number, camera, effects, None) for number, camera in enumerate(cameras))
        raise TomatoforgeError(
            "found no clear run for the trolley; widen site.rows.row_spacing, change camera.aisle_distance "
            "or aisle_height, or shorten the run, which is frames_per_scene times camera.trolley_step"
        )

    def _camera(self, pose: NDArray[np.float64], field_of_view: float, view: str) -> Camera:
        calibration = self._settings.calibration
        if calibration is None:
            return Camera(*self._size, intrinsics(*self._size, field_of_view), pose, view=view)
        return Camera(*self._size, calibration.scaled_to(*self._size), pose, calibration.distortion, view)

    def _judge(self, cameras: list[Camera], aims: list[Aim]) -> NDArray[np.int64]:
        """A mark for each camera, from rays across its view and all around it."""
        pixels = np.column_stack([_GRID * self._size, np.ones(len(_GRID))])
        directions = np.array(
            [
                np.vstack([pixels @ pixel_to_direction(camera).T, _AROUND, aim.towards_subject])
                for camera, aim in zip(cameras, aims, strict=True)
            ]
        )
        directions /= np.linalg.norm(directions, axis=2, keepdims=True)
        origins = np.repeat([aim.position for aim in aims], directions.shape[1], axis=0)
        ids, distances = (x.reshape(len(aims), -1) for x in self._probe(origins, directions.reshape(-1, 3)))
        distances = np.where(distances > 0, distances, np.inf)
        return np.array([self._mark(*seen) for seen in zip(aims, ids, distances, strict=True)])

    def _mark(self, aim: Aim, ids: NDArray, distances: NDArray) -> int:
        in_view = ids[: len(_GRID)]
        largest = np.unique(in_view[in_view > 0], return_counts=True)[1].max(initial=0) / len(_GRID)
        # The margin covers what falls between the rays.
        if largest > 0.8 * LARGEST_ORGAN_SHARE or distances.min() < 1.4 * CLEARANCE:
            return _UNUSABLE
        if not self._views.is_in_the_open(aim.position):
            return _UNUSABLE
        too_near = min(0.5 * float(np.linalg.norm(aim.target - aim.position)), 0.25)
        crowded = np.mean(distances[: len(_GRID)] < too_near) > 0.2
        hidden = aim.subject and ids[-1] != aim.subject
        return _DULL if crowded or hidden or np.mean(in_view > 0) < 0.15 else _GOOD

"""Every label of a frame, from its one map of organ ids. Both back ends share this."""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from tomatoforge.core.classes import FRUIT
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.ripeness import laboro_stage
from tomatoforge.datasets.frame import NOT_SEPARATED, Box, FruitLabel, PlantLabel
from tomatoforge.datasets.masks import window_rle
from tomatoforge.generator import silhouettes
from tomatoforge.generator.cameras.lens import Lens, project
from tomatoforge.generator.cameras.pinhole import to_camera_axes
from tomatoforge.generator.scene import PlacedPlant, Scene
from tomatoforge.lsystem.mesh import split_faces
from tomatoforge.lsystem.plant import Detail

AMODAL_MIN_DIAMETER = 8  # pixels that the whole fruit would span
_ROW_IN_VIEW = 0.05  # share of a frame's plant pixels
_NEAR_PLANE = 1e-3  # metres

Window = tuple[slice, slice]


@dataclass(frozen=True, eq=False)
class Labels:
    """The fields of a Frame that have these names."""

    semantic: NDArray[np.uint8]
    plant_instance: NDArray[np.uint16]
    fruit_instance: NDArray[np.uint16]
    plants: tuple[PlantLabel, ...]
    fruit: tuple[FruitLabel, ...]


def depth_millimetres(metres: NDArray[np.floating]) -> NDArray[np.uint16]:
    millimetres = np.rint(metres * 1000)
    return np.where(millimetres <= np.iinfo(np.uint16).max, millimetres, 0).astype(np.uint16)


class Labeller:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        kinds = [scene.specimens[plant.specimen].organs.kind for plant in scene.plants]
        self._kind_of_id = np.concatenate([np.zeros(1, np.uint8), *kinds])
        self._fruit_faces = cache(self._sort_fruit_faces)

    def label(
        self, ids: NDArray[np.integer], lens: Lens, not_separated: NDArray[np.bool_] | None = None
    ) -> Labels:
        """`ids` is (H, W). Where `not_separated` is set, a fruit's id stands for any fruit of its plant."""
        seen = np.union1d(np.unique(ids), [0]).astype(np.int64)
        index = _positions(seen, ids)
        kinds, plant_ids = self._kind_of_id[seen], np.searchsorted(self._scene.first_ids, seen, side="right")
        plants_seen, plant_numbers = np.unique(plant_ids, return_inverse=True)
        is_fruit = kinds == FRUIT
        if not_separated is not None:
            is_fruit &= np.bincount(index[~not_separated], minlength=len(seen)) > 0
        if max(len(plants_seen), is_fruit.sum()) >= NOT_SEPARATED:
            raise TomatoforgeError(
                f"a frame shows {NOT_SEPARATED} or more plants or fruit; use a smaller scene"
            )

        semantic = kinds[index]
        plant_instance = plant_numbers.astype(np.uint16)[index]
        fruit_instance = (np.cumsum(is_fruit) * is_fruit).astype(np.uint16)[index]
        if not_separated is not None:
            fruit_instance[not_separated] = 0
        fruit = tuple(
            self._fruit(number, int(organ), self._scene.plants[plant - 1], window, fruit_instance, lens)
            for number, (organ, plant, window) in enumerate(
                zip(seen[is_fruit], plant_ids[is_fruit], ndimage.find_objects(fruit_instance), strict=True), 1
            )
        )
        if not_separated is not None:
            fruit_instance[not_separated & (semantic == FRUIT)] = NOT_SEPARATED
        plants = self._plants(
            [self._scene.plants[plant - 1] for plant in plants_seen[1:]], plant_instance, lens
        )
        return Labels(semantic, plant_instance, fruit_instance, plants, fruit)

    def _plants(
        self, plants: list[PlacedPlant], instances: NDArray[np.uint16], lens: Lens
    ) -> tuple[PlantLabel, ...]:
        if not plants:
            return ()
        pixels = np.bincount([plant.row for plant in plants], np.bincount(instances.ravel())[1:])
        in_view = np.flatnonzero(pixels >= min(_ROW_IN_VIEW * pixels.sum(), pixels.max()))
        across = lens.camera.camera_to_world[1, 3]
        nearest = min(in_view, key=lambda row: abs(self._scene.row_lines[row] - across))
        labels = []
        for number, (plant, window) in enumerate(
            zip(plants, ndimage.find_objects(instances), strict=True), 1
        ):
            left, top, width, height = _box(window)
            centre, half = (left + width / 2, top + height / 2), (width / 2, height / 2)
            stage = self._scene.specimens[plant.specimen].stage
            labels.append(PlantLabel(number, plant.id, centre, half, stage, bool(plant.row == nearest)))
        return tuple(labels)

    def _fruit(
        self,
        number: int,
        organ_id: int,
        plant: PlacedPlant,
        window: Window,
        instances: NDArray[np.uint16],
        lens: Lens,
    ) -> FruitLabel:
        organs, row = (
            self._scene.specimens[plant.specimen].organs,
            organ_id - self._scene.first_ids[plant.id - 1],
        )
        centre, diameter = plant.pose.apply(organs.centre[row]), float(organs.diameter[row])
        ripeness = None if np.isnan(organs.ripeness[row]) else float(organs.ripeness[row])
        amodal = visible_fraction = None
        if diameter * lens.camera.K[0, 0] >= AMODAL_MIN_DIAMETER * to_camera_axes(lens.camera, centre)[2]:
            amodal, visible_fraction = self._amodal(plant, row, window, instances, number, lens)
        x, y, z = centre.tolist()
        return FruitLabel(
            instance=number,
            id=organ_id,
            box=_box(window),
            plant=plant.id,
            truss=int(organs.truss[row]) or None,
            ripeness=ripeness,
            ripeness_class=None if ripeness is None else laboro_stage(ripeness),
            diameter=diameter,
            centre=(x, y, z),
            amodal=amodal,
            visible_fraction=visible_fraction,
        )

    def _amodal(
        self,
        plant: PlacedPlant,
        row: int,
        window: Window,
        instances: NDArray[np.uint16],
        number: int,
        lens: Lens,
    ) -> tuple[str, float]:
        """The RLE of all of a fruit that is inside the frame, and the share of that which is seen."""
        vertices, faces = self._fruit_faces(plant.specimen, plant.detail)[row]
        points, camera = plant.pose.apply(vertices), lens.camera
        in_front = to_camera_axes(camera, points)[:, 2] > _NEAR_PLANE
        pixels = np.zeros((len(points), 2))
        pixels[in_front] = project(lens.pinhole, points[in_front])
        seen = [(part.start, part.stop) for part in window[::-1]]
        reach = np.vstack([project(camera, points[in_front]), np.transpose(seen)])
        corners = np.clip([reach.min(axis=0) - 2, reach.max(axis=0) + 3], 0, (camera.width, camera.height))
        left, top, right, bottom = corners.astype(int).ravel().tolist()
        visible = instances[top:bottom, left:right] == number
        draw = partial(silhouettes.cover, pixels, faces[in_front[faces].all(axis=1)])
        # Rounding may differ from the back end's on the very edge, and what is seen is certainly fruit.
        whole = lens.warp_window(draw, (left, top, right, bottom)) | visible
        fraction = float(visible.sum() / whole.sum())
        return window_rle(whole, left, top, camera.height, camera.width)["counts"], fraction

    def _sort_fruit_faces(self, specimen: int, detail: Detail) -> dict[int, tuple[NDArray, NDArray]]:
        """Each fruit's own (V, 3) vertices and (F, 3) faces, by its row in the specimen's organs."""
        mesh, kinds = self._scene.mesh(specimen, detail), self._scene.specimens[specimen].organs.kind
        chosen = kinds[mesh.face_organ] == FRUIT
        return {
            row: (mesh.vertices[used], faces)
            for row, used, faces in split_faces(mesh.faces[chosen], mesh.face_organ[chosen])
        }


def _positions(ordered: NDArray[np.int64], values: NDArray[np.integer]) -> NDArray[np.int32]:
    """Where each value stands in `ordered`. A table is several times faster than searching."""
    table = np.zeros(ordered[-1] + 1, np.int32)
    table[ordered] = np.arange(len(ordered))
    return table[values]


def _box(window: Window) -> Box:
    rows, columns = window
    return (
        float(columns.start),
        float(rows.start),
        float(columns.stop - columns.start),
        float(rows.stop - rows.start),
    )

"""From a photo's shapes and label images to its frame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco_mask

from tomatoforge.core.classes import FRUIT, ClassTable
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.pictures import Picture
from tomatoforge.datasets.encoding import checked_label
from tomatoforge.datasets.frame import NOT_SEPARATED, Box, Frame, FruitLabel, PlantLabel
from tomatoforge.datasets.masks import (
    Rle,
    box_window,
    centre_and_half_extent,
    decode_window,
    instance_boxes,
    rle_box,
    rle_runs,
    values_in,
)
from tomatoforge.datasets.photos import read_label_image
from tomatoforge.datasets.real.annotations import Annotation, Shape, box_between
from tomatoforge.datasets.real.names import Meaning
from tomatoforge.datasets.real.options import OPTIONS_FILE

_FARTHEST = 4  # times a photo's longer side


@dataclass(frozen=True)
class Legend:
    """What a dataset's labels mean."""

    classes: ClassTable
    names: Mapping[str, Meaning]
    values: Mapping[int, Meaning]  # of class masks
    masked: tuple[str, ...]  # the classes, and "plant", that have masks
    objects: tuple[str, ...]


def draw_frame(frame_id: str, image: Picture, annotation: Annotation, legend: Legend) -> Frame:
    height, width = image.shape[:2]
    scale = np.array((width, height) if annotation.normalised else (1, 1))
    semantic = np.zeros((height, width), np.uint8)
    maps = {kind: np.zeros((height, width), np.uint16) for kind in legend.objects if kind in legend.masked}
    records: dict[str, dict[int, dict[str, Any]]] = {"fruit": {}, "plant": {}}
    layers, crowd_boxes = [], []
    for shape, instance in _numbered(annotation.shapes, legend):
        meaning = legend.names[shape.name]
        record = {"id": instance, **shape.details, "instance": instance}
        record["ripeness_class"] = meaning.ripeness_class or record.get("ripeness_class")
        if meaning.kind in legend.masked or (meaning.kind == "background" and shape.has_mask):
            layers.append((shape_rle(shape, scale, height, width), meaning.kind, instance))
        elif meaning.kind == "fruit" and shape.crowd:
            crowd_boxes.append(shape_box(shape, scale, height, width))
        elif meaning.kind in records:
            record["box"] = shape_box(shape, scale, height, width)
        if meaning.kind in records and not shape.crowd:
            records[meaning.kind][instance] = record

    # Small shapes go on top, so that an overlap hides none of them; background cuts holes in all.
    layers.sort(
        key=lambda layer: (
            layer[1] == "background",
            layer[2] != NOT_SEPARATED,
            -int(coco_mask.area(layer[0])),
        )
    )
    for rle, kind, instance in layers:
        window = box_window(rle_box(rle))
        mask = decode_window(rle, window)
        if kind != "plant":
            semantic[window][mask] = legend.classes.index(kind)
        if kind in maps:
            maps[kind][window][mask] = instance
    for kind, path in sorted(annotation.masks.items(), reverse=True):  # "semantic" first: fruit go over it
        values = read_label_image(path, (height, width))
        if kind == "semantic":
            semantic = _classes(values, legend, path)
        else:
            maps[kind], records[kind] = _instances(values, path)
            if kind == "fruit":
                semantic[maps[kind] > 0] = FRUIT

    if "fruit" in maps:
        is_fruit = semantic == FRUIT
        maps["fruit"] *= is_fruit
        maps["fruit"][is_fruit & (maps["fruit"] == 0)] = NOT_SEPARATED
    for kind, instances in maps.items():
        boxes = instance_boxes(instances)
        records[kind] = {
            key: record | {"box": boxes[key]} for key, record in records[kind].items() if key in boxes
        }
    for plant in records["plant"].values():
        plant["box_centre"], plant["box_half_extent"] = centre_and_half_extent(plant["box"])
    return Frame(
        id=frame_id,
        image=image,
        semantic=semantic if set(legend.masked) - {"plant"} else None,
        plant_instance=maps.get("plant"),
        fruit_instance=maps.get("fruit"),
        plants=tuple(checked_label(PlantLabel, record) for record in records["plant"].values()),
        fruit=tuple(checked_label(FruitLabel, record) for record in records["fruit"].values()),
        site=annotation.site,
        crowd_boxes=tuple(crowd_boxes),
    )


def _numbered(shapes: Sequence[Shape], legend: Legend) -> list[tuple[Shape, int]]:
    """Each shape with its instance value. Those that our own exports recorded are kept."""
    if len(shapes) >= NOT_SEPARATED:
        raise ValueError(f"a photo has more than the limit of {NOT_SEPARATED - 1} objects")
    kinds = [legend.names[shape.name].kind for shape in shapes]
    owners = {(kind, shape.details.get("instance")): shape for kind, shape in zip(kinds, shapes, strict=True)}
    counters = {kind: count(1) for kind in kinds}
    numbered = []
    for kind, shape in zip(kinds, shapes, strict=True):
        instance = shape.details.get("instance")
        if instance not in (None, 0) and not (isinstance(instance, int) and 0 < instance < NOT_SEPARATED):
            raise ValueError(f"an instance must be a whole number from 1 to {NOT_SEPARATED - 1}")
        if shape.crowd:
            instance = NOT_SEPARATED if kind != "plant" else 0
        elif not instance or owners[kind, instance] is not shape:
            instance = next(value for value in counters[kind] if (kind, value) not in owners)
        numbered.append((shape, instance))
    return numbered


def shape_rle(shape: Shape, scale: NDArray[np.integer], height: int, width: int) -> Rle:
    if shape.rle is None:
        polygons = [polygon * scale for polygon in shape.polygons]
        if max(np.abs(polygon).max() for polygon in polygons) > _FARTHEST * max(height, width):
            raise ValueError("a polygon lies far outside its photo")
        return coco_mask.merge(coco_mask.frPyObjects([p.ravel().tolist() for p in polygons], height, width))
    if list(shape.rle["size"]) != [height, width]:
        raise ValueError(
            f"a mask's height and width are {shape.rle['size']}, but its photo's are {[height, width]}"
        )
    return coco_mask.frPyObjects(
        {"size": [height, width], "counts": rle_runs(shape.rle).tolist()}, height, width
    )


def shape_box(shape: Shape, scale: NDArray[np.integer], height: int, width: int) -> Box:
    if shape.box is not None:
        left, top, across, down = (np.tile(scale, 2) * shape.box).tolist()
        if max(abs(left), abs(top), across, down) > _FARTHEST * max(height, width):
            raise ValueError("a box lies far outside its photo")
        return left, top, across, down
    if shape.polygons:
        points = np.concatenate(shape.polygons) * scale
        return box_between(*points.min(axis=0), *points.max(axis=0))
    return rle_box(shape_rle(shape, scale, height, width))


def _classes(values: NDArray[np.integer], legend: Legend, path: Path) -> NDArray[np.uint8]:
    meanings = {0: Meaning("background"), **legend.values}
    if is_colour := values.dtype == np.int32:  # a grey mask may be saved as RGB
        meanings = {value * 0x010101: meanings[value] for value in meanings if value < 256} | meanings
    semantic = np.zeros(values.shape, np.uint8)
    for value in (0, *values_in(values)):
        if value not in meanings:
            key = f'"#{value:06x}"' if is_colour and value > 255 else value
            raise TomatoforgeError(
                f"{path} has a value without a class; add `{key}: CLASS` to `values` in {OPTIONS_FILE}"
            )
        if (kind := meanings[value].kind) in legend.classes[1:]:
            semantic[values == value] = legend.classes.index(kind)
    return semantic


def _instances(
    values: NDArray[np.integer], path: Path
) -> tuple[NDArray[np.uint16], dict[int, dict[str, Any]]]:
    """Values keep their number where 16 bits can hold them all; otherwise it lives on as the id."""
    ids = [0, *values_in(values)]
    if min(ids) < 0 or len(ids) > NOT_SEPARATED:
        raise TomatoforgeError(f"{path} must hold 0 for nothing and under {NOT_SEPARATED} positive values")
    fits = ids[-1] < NOT_SEPARATED
    numbers = ids if fits else range(len(ids))
    records = {number: {"instance": number, "id": key} for number, key in zip(numbers, ids, strict=True)}
    return (values if fits else np.searchsorted(ids, values)).astype(np.uint16), records

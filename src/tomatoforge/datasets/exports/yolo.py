"""The layout that Ultralytics trains from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml
from numpy.typing import NDArray

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets.dataset import Dataset
from tomatoforge.datasets.encoding import encode_picture, picture_suffix
from tomatoforge.datasets.exports.coco import RIPENESS_CATEGORIES, fruit_category
from tomatoforge.datasets.exports.entries import UNDIVIDED, Entry, map_entries, save
from tomatoforge.datasets.exports.outlines import outline
from tomatoforge.datasets.frame import NOT_SEPARATED, Box, Frame
from tomatoforge.datasets.masks import box_around, box_window, instance_boxes

_PADDING_GREY = 114  # what YOLO trainers pad pictures with


@dataclass(frozen=True)
class YoloRows:
    kind: str  # "fruit" or "plant"
    ripeness: bool  # a class for each stage
    boxes: bool  # instead of polygons, even where there are masks
    min_size: int  # pixels along a box's longer side


def export_yolo(parts: Sequence[Dataset], folder: Path, lossless: bool, wanted: YoloRows) -> None:
    kind = wanted.kind
    if kind not in parts[0].objects:
        raise TomatoforgeError(f"{parts[0].name} does not label each {kind}, so it has no rows for YOLO")
    names = [*RIPENESS_CATEGORIES, "fruit"] if kind == "fruit" and wanted.ripeness else [kind]

    def convert(entry: Entry) -> set[str]:
        split, frame = entry.dataset.split or UNDIVIDED, entry.frame
        if kind == "fruit" and (unseparated := _unseparated(frame)).any():
            # YOLO cannot ignore a region, and would learn these fruit as background.
            data = encode_picture(
                np.where(unseparated[..., None], np.uint8(_PADDING_GREY), frame.image), lossless
            )
            save(folder / "images" / split / (entry.stem + picture_suffix(data)), data)
        else:
            entry.save_image(folder / "images" / split, lossless)
        rows = list(_rows(frame, wanted))
        lines = (f"{names.index(name)} {' '.join(map('{:.6f}'.format, values))}\n" for name, values in rows)
        save(folder / "labels" / split / f"{entry.stem}.txt", "".join(lines).encode())
        return {name for name, _ in rows}

    used = {name for part in parts for found in map_entries(part, convert) for name in found}
    if len(names) > 1 and "fruit" not in used:  # that class is for fruit of unknown ripeness
        names.pop()
    images = {part.split: f"images/{part.split or UNDIVIDED}" for part in parts}
    train = images.get("train", next(iter(images.values())))
    description = {"train": train, "val": images.get("validation", images.get("test", train))}
    description |= {"test": images["test"]} if "test" in images else {}
    save(
        folder / "data.yaml",
        yaml.safe_dump({**description, "names": dict(enumerate(names))}, sort_keys=False).encode(),
    )


def _unseparated(frame: Frame) -> NDArray[np.bool_]:
    if frame.fruit_instance is not None:
        return frame.fruit_instance == NOT_SEPARATED
    mask = np.zeros(frame.image.shape[:2], bool)
    for covered, boxes in ((True, frame.crowd_boxes), (False, [fruit.box for fruit in frame.fruit])):
        for box in boxes:
            mask[box_window(_inside(box, frame))] = covered
    return mask


def _rows(frame: Frame, wanted: YoloRows) -> Iterator[tuple[str, list[float]]]:
    """Each object's class name and its coordinates from 0 to 1."""
    if (kind := wanted.kind) == "fruit":
        objects = [
            (fruit_category(fruit, wanted.ripeness), fruit.instance, fruit.box) for fruit in frame.fruit
        ]
    else:
        objects = [
            (kind, plant.instance, box_around(plant.box_centre, plant.box_half_extent))
            for plant in frame.plants
        ]
    instances = None if wanted.boxes else getattr(frame, f"{kind}_instance")
    visible = {} if instances is None else instance_boxes(instances)
    for name, instance, box in objects:
        if max(box[2:]) < wanted.min_size:
            continue
        if instances is None:
            left, top, width, height = _inside(box, frame)
            points = np.array([(left + width / 2, top + height / 2), (width, height)])
        elif instance in visible:
            points = outline(instances[box_window(visible[instance])] == instance) + visible[instance][:2]
        else:
            continue
        yield name, (points / frame.image.shape[1::-1]).ravel().tolist()


def _inside(box: Box, frame: Frame) -> Box:
    corners = np.clip([box[:2], np.add(box[:2], box[2:])], 0, frame.image.shape[1::-1])
    (left, top), (right, bottom) = corners.tolist()
    return left, top, right - left, bottom - top

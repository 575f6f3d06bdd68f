"""What can be wrong within one frame."""

from collections.abc import Iterator

import cv2
import numpy as np
from pycocotools import mask as coco_mask

from tomatoforge.datasets.dataset import LABEL_IMAGES, Dataset
from tomatoforge.datasets.frame import NOT_SEPARATED, Box, Frame
from tomatoforge.datasets.masks import Rle, box_around, instance_rles, rle_box

_BLANK_DEVIATION = 1.0  # 8-bit levels
# An amodal mask is drawn from the fruit's mesh, so it may miss a rim of the traced pixels.
_AMODAL_COVER = 0.8


def is_blank(frame: Frame) -> bool:
    return bool(cv2.meanStdDev(frame.image)[1].max() < _BLANK_DEVIATION)


def frame_faults(frame: Frame, dataset: Dataset) -> Iterator[str]:
    if is_blank(frame):
        yield "the picture is blank"
    for name in LABEL_IMAGES:
        if (values := getattr(frame, name)) is not None and values.shape != frame.image.shape[:2]:
            yield f"{name} is not the size of the picture"
            return
    if frame.depth is not None and not frame.depth.any():
        yield "depth is blank"
    if frame.semantic is not None:
        yield from _class_faults(frame, frame.semantic, dataset)
    elif dataset.labelled:
        yield "semantic is missing"
    fruit = [(label.instance, label.box) for label in frame.fruit]
    plants = [(label.instance, box_around(label.box_centre, label.box_half_extent)) for label in frame.plants]
    for kind, boxes, instances in (
        ("fruit", fruit, frame.fruit_instance),
        ("plant", plants, frame.plant_instance),
    ):
        if instances is None:
            if not all(_in_view(box, frame) for _, box in boxes):
                yield f"a {kind}'s box is empty or outside the picture"
        else:
            masks = instance_rles(instances)
            masks.pop(NOT_SEPARATED, None)
            yield from _table_faults(kind, boxes, masks)
            if kind == "fruit":
                yield from _amodal_faults(frame, masks)


def _class_faults(frame: Frame, semantic: np.ndarray, dataset: Dataset) -> Iterator[str]:
    if semantic.max() >= len(dataset.classes):
        yield f"semantic has the value {semantic.max()}, which is not a class"
    if frame.fruit_instance is not None and "fruit" in dataset.classes:
        differing = np.count_nonzero(
            (semantic == dataset.classes.index("fruit")) != (frame.fruit_instance > 0)
        )
        if differing:
            yield f"semantic and fruit_instance disagree on {differing} pixels"
    if frame.camera is not None:  # a render, whose labels are complete
        if not semantic.any():
            yield "semantic is blank"
        if frame.plant_instance is not None and frame.plant_instance[semantic == 0].any():
            yield "plant_instance marks pixels that semantic calls background"


def _table_faults(kind: str, boxes: list[tuple[int, Box]], masks: dict[int, Rle]) -> Iterator[str]:
    if sorted(instance for instance, _ in boxes) != sorted(masks):
        yield f"{kind}_instance and the table of {kind} labels hold different objects"
    elif (
        boxes and np.abs([np.subtract(box, rle_box(masks[instance])) for instance, box in boxes]).max() > 0.5
    ):
        yield f"a {kind}'s box does not fit its mask"


def _amodal_faults(frame: Frame, masks: dict[int, Rle]) -> Iterator[str]:
    for fruit in frame.fruit:
        if fruit.visible_fraction is not None and not 0 < fruit.visible_fraction <= 1:
            yield f"fruit {fruit.instance} has the visible fraction {fruit.visible_fraction}"
        if fruit.amodal and (visible := masks.get(fruit.instance)):
            both = coco_mask.merge(
                [visible, {"size": visible["size"], "counts": fruit.amodal}], intersect=True
            )
            if coco_mask.area(both) < _AMODAL_COVER * coco_mask.area(visible):
                yield f"fruit {fruit.instance} lies outside its amodal mask"


def _in_view(box: Box, frame: Frame) -> bool:
    (left, top, across, down), (height, width) = box, frame.image.shape[:2]
    return across > 0 and down > 0 and -across < left < width and -down < top < height

"""Frames as pictures to look at."""

from collections.abc import Sequence

import cv2
import numpy as np

from tomatoforge.core.classes import CLASS_COLOURS, FRUIT
from tomatoforge.core.pictures import (
    Picture,
    at_size,
    colour_classes,
    colour_depth,
    colour_instances,
    overlay,
    shrink,
    tile,
)
from tomatoforge.datasets.frame import Frame


def spread(total: int, count: int) -> list[int]:
    """Up to `count` indices, evenly over `total`."""
    return np.linspace(0, total - 1, min(count, total)).round().astype(int).tolist()


def frame_views(frame: Frame, longest_side: int) -> dict[str, Picture]:
    """The picture and each label that the frame has, by name, shrunk to `longest_side`."""
    image = shrink(frame.image, longest_side)
    views = {"image": image}
    for name, colour in (
        ("semantic", colour_classes),
        ("depth", colour_depth),
        ("plant_instance", colour_instances),
        ("fruit_instance", colour_instances),
    ):
        if (values := getattr(frame, name)) is not None:
            small = at_size(values, *image.shape[:2])
            views[name] = colour(small) if name == "depth" else overlay(image, colour(small), 0.65)
    if frame.fruit and frame.fruit_instance is None:
        views["boxes"] = image.copy()
        for fruit in frame.fruit:
            box = [round(side * image.shape[1] / frame.image.shape[1]) for side in fruit.box]
            cv2.rectangle(views["boxes"], box, CLASS_COLOURS[FRUIT].tolist(), 2)
    return views


def contact_sheet(frames: Sequence[Frame], longest_side: int = 320) -> Picture:
    """A row for each frame: its picture, then its labels."""
    return tile([list(frame_views(frame, longest_side).values()) for frame in frames])

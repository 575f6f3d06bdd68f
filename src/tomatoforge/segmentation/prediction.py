"""What a model makes of one photo."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from tomatoforge.core.classes import ClassTable
from tomatoforge.segmentation.instances import Fruit
from tomatoforge.segmentation.windows import THRESHOLD


@dataclass(frozen=True, eq=False)
class Prediction:
    classes: ClassTable
    found: tuple[str, ...]  # the classes that were looked for
    probabilities: NDArray[np.float32]  # (found, h, w), at the size at which the model saw the photo
    semantic: NDArray[np.uint8]  # (H, W) values of `classes`, at the photo's size
    tile_disagreement: float | None  # None where no windows overlap
    fruit: tuple[Fruit, ...] | None = None  # None where single fruit were not looked for


def class_map(
    probabilities: NDArray[np.float32], values: list[int], height: int, width: int
) -> NDArray[np.uint8]:
    """The likeliest class where it reaches the threshold. Only one map is ever held at full size."""
    semantic = np.zeros((height, width), np.uint8)
    best = np.full((height, width), np.nextafter(np.float32(THRESHOLD), np.float32(0)))
    for value, probability in zip(values, probabilities, strict=True):
        full = resized(probability, height, width)
        np.copyto(semantic, value, where=full > best)
        np.maximum(best, full, out=best)
    return semantic


def resized(picture: NDArray, height: int, width: int) -> NDArray:
    shrinks = height * width < picture.shape[0] * picture.shape[1]
    return cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)

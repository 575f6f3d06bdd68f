"""Instance maps as boxes and as COCO's run-length encoding (RLE)."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco_mask

from tomatoforge.datasets.frame import Box

Rle = dict[str, Any]  # {"size": [H, W], "counts": compressed text}


def instance_rles(instances: NDArray[np.integer]) -> dict[int, Rle]:
    """The mask of each value but 0 in an (H, W) map, from a single pass over it."""
    height, width = instances.shape
    columns = instances.ravel(order="F")
    starts = np.flatnonzero(np.r_[True, columns[1:] != columns[:-1]])
    runs, values = np.c_[starts, np.r_[starts[1:], columns.size]], columns[starts]
    order = np.argsort(values, kind="stable")
    present, first = np.unique(values[order], return_index=True)
    rles = {}
    for value, own in zip(present.tolist(), np.split(runs[order], first[1:]), strict=True):
        if value:
            counts = np.trim_zeros(np.diff(own.ravel(), prepend=0, append=columns.size), "b")
            rle = coco_mask.frPyObjects({"size": [height, width], "counts": counts.tolist()}, height, width)
            rles[value] = {"size": [height, width], "counts": rle["counts"].decode()}
    return rles


def decode_rle(rle: Rle) -> NDArray[np.bool_]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # pycocotools predates NumPy 2's copy keyword
        return coco_mask.decode(rle).view(bool)


def rle_box(rle: Rle) -> Box:
    left, top, width, height = coco_mask.toBbox(rle).tolist()
    return left, top, width, height


def instance_boxes(instances: NDArray[np.integer]) -> dict[int, Box]:
    """The box around each value but 0 in an (H, W) map."""
    return {value: rle_box(rle) for value, rle in instance_rles(instances).items()}


def box_window(box: Box) -> tuple[slice, slice]:
    """The rows and columns of a box that lies on whole pixels."""
    left, top, width, height = map(int, box)
    return slice(top, top + height), slice(left, left + width)


def centre_and_half_extent(box: Box) -> tuple[tuple[float, float], tuple[float, float]]:
    left, top, width, height = box
    return (left + width / 2, top + height / 2), (width / 2, height / 2)


def box_around(centre: tuple[float, float], half_extent: tuple[float, float]) -> Box:
    return centre[0] - half_extent[0], centre[1] - half_extent[1], 2 * half_extent[0], 2 * half_extent[1]

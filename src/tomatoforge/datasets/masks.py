"""Instance maps as boxes and as COCO's run-length encoding (RLE)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco_mask

from tomatoforge.datasets.frame import Box

Rle = dict[str, Any]  # {"size": [H, W], "counts": compressed text}


def instance_rles(instances: NDArray[np.integer]) -> dict[int, Rle]:
    """The mask of each value but 0 in an (H, W) map, from a single pass over it."""
    height, width = instances.shape
    # Runs go down the columns, but the map is searched along its rows, as it lies in memory.
    begins = np.ones((height, width), bool)
    begins[1:], begins[0, 1:] = instances[1:] != instances[:-1], instances[0, 1:] != instances[-1, :-1]
    rows, columns = divmod(np.flatnonzero(begins), width)
    starts = np.sort(columns * height + rows)
    runs, values = np.c_[starts, np.r_[starts[1:], begins.size]], instances[starts % height, starts // height]
    order = np.argsort(values, kind="stable")
    present, first = np.unique(values[order], return_index=True)
    rles = {}
    for value, own in zip(present.tolist(), np.split(runs[order], first[1:]), strict=True):
        if value:
            counts = np.diff(np.concatenate([[0], own.ravel(), [begins.size]]))
            rles[value] = _compressed(counts if counts[-1] else counts[:-1], height, width)
    return rles


def values_in(labels: NDArray[np.integer]) -> list[int]:
    """The values of an (H, W) map but 0, rising. Only the first pixel of each run needs sorting."""
    flat = labels.ravel()
    return np.setdiff1d(np.r_[flat[:1], flat[1:][flat[1:] != flat[:-1]]], [0]).tolist()


def window_rle(mask: NDArray[np.bool_], left: int, top: int, height: int, width: int) -> Rle:
    """A picture that is empty but for the cut-out `mask`, at a cost set by the cut-out's size."""
    columns, rows = np.nonzero(np.diff(mask.T, axis=1, prepend=False, append=False))
    places, repeats = np.unique((columns + left) * height + rows + top, return_counts=True)
    # A run that ends at a column's foot and goes on at the next one's head is one run.
    changes = places[(repeats == 1) & (places < height * width)]
    return _compressed(np.diff(changes, prepend=0, append=height * width), height, width)


def _compressed(runs: NDArray[np.integer], height: int, width: int) -> Rle:
    packed = coco_mask.frPyObjects({"size": [height, width], "counts": runs.tolist()}, height, width)
    return {"size": [height, width], "counts": packed["counts"].decode()}


def decode_rle(rle: Rle) -> NDArray[np.bool_]:
    """(H, W)"""
    return decode_window(rle, (slice(0, rle["size"][0]), slice(0, rle["size"][1])))


def decode_window(rle: Rle, window: tuple[slice, slice]) -> NDArray[np.bool_]:
    """Part of a mask, at a cost that follows the part's width and not the photo's."""
    (rows, columns), height = window, rle["size"][0]
    ends = np.clip(rle_runs(rle).cumsum(), columns.start * height, columns.stop * height)
    lengths = np.diff(ends, prepend=columns.start * height)
    return (np.arange(len(ends)) % 2 == 1).repeat(lengths).reshape(-1, height).T[rows]


def rle_runs(rle: Rle) -> NDArray[np.int64]:
    """The runs, in either form. pycocotools keeps them hidden, and decodes short ones into stray memory."""
    counts = rle["counts"]
    if isinstance(counts, list):
        runs = np.array(counts, np.int64)
    else:
        # Five bits to a character, low bits first; the sixth says that more follow.
        codes = np.frombuffer(counts.encode() if isinstance(counts, str) else counts, np.uint8) - np.int64(48)
        ends = np.flatnonzero(codes & 32 == 0)
        starts = np.r_[0, ends[:-1] + 1]
        if not len(ends) or ends[-1] != len(codes) - 1 or codes.min() < 0 or codes.max() > 63:
            raise ValueError("a mask's runs are not in COCO's encoding")
        shifts = 5 * (np.arange(len(codes)) - starts.repeat(ends - starts + 1))
        runs = np.add.reduceat((codes & 31) << shifts, starts) - ((codes[ends] & 16) << shifts[ends] + 1)
        runs[1::2], runs[2::2] = runs[1::2].cumsum(), runs[2::2].cumsum()  # stored as differences
    if runs.min(initial=0) < 0 or runs.sum() != rle["size"][0] * rle["size"][1]:
        raise ValueError("a mask's runs do not add up to its size")
    return runs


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

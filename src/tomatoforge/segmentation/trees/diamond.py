"""Algorithm 1 of the apple paper: an axis through each trunk, and five points in a diamond on it.

Points are (x, y) in pixels, with the first pixel's centre at (0, 0).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from tomatoforge.segmentation.trees.trunks import Mask, Trunks

Points = NDArray[np.float64]

_LATERAL_SHARE = 0.2  # of the way to a neighbour
_BRIDGED_GAP = 0.06  # share of the longer side; the sky between leaves does not end a tree


@dataclass(frozen=True)
class Axis:
    x: float  # the trunk's centroid
    y: float
    angle: float  # radians from the vertical; positive where the foot is to the right
    bottom: float  # the trunk's lowest row
    top: float

    def at(self, rows: ArrayLike) -> Points:
        """(..., 2) where the axis crosses these rows."""
        y = np.asarray(rows, np.float64)
        return np.stack([self.x + np.tan(self.angle) * (y - self.y), y], axis=-1)


def fit_axis(trunk: Mask) -> Axis:
    """x is regressed on y, since y on x has no answer for a vertical trunk."""
    y, x = np.nonzero(trunk)
    slope = np.mean((x - x.mean()) * (y - y.mean())) / y.var() if y.var() else 0.0
    return Axis(float(x.mean()), float(y.mean()), float(np.arctan(slope)), float(y.max()), float(y.min()))


def parallel_axes(trunks: Trunks) -> list[Axis]:
    """Each through its trunk's centroid, at the mean angle of all."""
    axes = [fit_axis(mask) for mask in trunks.masks()]
    angle = float(np.mean([axis.angle for axis in axes])) if axes else 0.0
    return [Axis(axis.x, axis.y, angle, axis.bottom, axis.top) for axis in axes]


def summits(axes: Sequence[Axis], vegetation: Mask | float) -> list[float]:
    """The row of each tree's top: from its height in pixels, or where the unbroken vegetation ends."""
    if not isinstance(vegetation, np.ndarray):
        return [max(axis.bottom - vegetation * float(np.cos(axis.angle)), 0.0) for axis in axes]
    side = round(_BRIDGED_GAP * max(vegetation.shape)) | 1
    solid = cv2.morphologyEx(vegetation.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))
    tops = []
    for axis in axes:
        x, y = axis.at(np.arange(axis.top)).round().astype(int).T
        # The trunk is part of its tree even where the common angle leads the axis off it.
        is_gap = (solid[y, x.clip(0, solid.shape[1] - 1)] == 0) & (y < axis.top - side)
        tops.append(float(y[is_gap].max(initial=-1) + 1))
    return tops


def diamonds(axes: Sequence[Axis], tops: Sequence[float], width: int) -> Points:
    """(trees, 5, 2): B, T, C, R and L. `axes` run from left to right."""
    borders = [0.0, *(axis.x for axis in axes), width - 1.0]
    points = np.empty((len(axes), 5, 2))
    for number, (axis, top) in enumerate(zip(axes, tops, strict=True)):
        bottom, summit = axis.at([axis.bottom, top])
        x, y = centre = (bottom + summit) / 2
        right = x + _LATERAL_SHARE * (borders[number + 2] - x)
        left = x - _LATERAL_SHARE * (x - borders[number])
        points[number] = bottom, summit, centre, (right, y), (left, y)
    points[..., 0] = points[..., 0].clip(0, width - 1)
    return points

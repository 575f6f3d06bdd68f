"""The nearest row's vegetation, cut from a depth map."""

import cv2
import numpy as np

from tomatoforge.segmentation.trees.trunks import Map, Mask

_NEAREST, _FARTHEST = 0.55, 1.5  # of the trunks' distance; the next row is at least twice as far


def inverse(depth: Map) -> Map:
    """Nearness; 0, for unknown, stays 0."""
    return np.divide(1, depth, np.zeros_like(depth), where=depth > 0)


def row_from_depth(nearness: Map, trunks: Mask) -> Mask:
    """`nearness` (H, W) is 1 / depth, at any scale, and 0 where unknown.

    A plane is fitted to the trunks, since a camera is seldom square-on. The ground at that distance lies
    below their feet.
    """
    y, x = np.nonzero(trunks & (nearness > 0))
    if not len(y):
        return trunks
    columns, rows = np.arange(nearness.shape[1]), np.arange(nearness.shape[0])[:, None]
    # Medians by column withstand the pixels of a trunk's mask that fall on what is behind it.
    places = np.unique(x)
    weights = np.bincount(x)[places]
    near = np.array([np.median(nearness[y[x == place], place]) for place in places])
    level = np.median(nearness[y, x])
    good = np.abs(np.log(near / level)) < 0.4
    is_spread = good.any() and np.ptp(places[good]) > 0.15 * len(columns)
    plane = np.polyfit(places[good], near[good], 1, w=weights[good]) if is_spread else [level]
    expected = np.polyval(plane, columns).clip(level / 2, level * 2)
    lowest = cv2.dilate((trunks * rows).max(axis=0)[None].astype(np.float32), np.ones((1, 15), np.uint8))[0]
    ground = np.interp(columns, places, lowest[places]) - 0.2 * np.ptp(y)
    in_the_row = (nearness * _NEAREST < expected) & (nearness * _FARTHEST > expected)
    return (in_the_row & (rows < ground)) | trunks

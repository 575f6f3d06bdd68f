"""The pixels that a mesh would cover if nothing hid it."""

import numpy as np
from numpy.typing import NDArray

from tomatoforge.generator.cameras.lens import Bounds


def cover(pixels: NDArray[np.float64], faces: NDArray[np.integer], bounds: Bounds) -> NDArray[np.bool_]:
    """(rows, columns) whether each pixel's centre lies in a triangle of (V, 2) projected vertices.

    Each edge adds or takes one where it crosses a row, so a running sum counts the triangles over each
    pixel: exact for any shape.
    """
    left, top, right, bottom = bounds
    x, y = pixels[faces, 0] - left, pixels[faces, 1] - top
    next_x, next_y = x[:, (1, 2, 0)], y[:, (1, 2, 0)]
    winding = np.sign((x * next_y - next_x * y).sum(axis=1, keepdims=True))
    rows, next_rows = (np.ceil(v).clip(0, bottom - top).astype(np.intp).ravel() for v in (y, next_y))
    crossings = np.abs(next_rows - rows)
    edge = np.repeat(np.arange(len(rows)), crossings)
    row = np.arange(len(edge)) + (np.minimum(rows, next_rows) - np.cumsum(crossings) + crossings)[edge]
    sign = (winding * np.sign(y - next_y)).ravel()[edge]
    x, y, next_x, next_y = (v.ravel()[edge] for v in (x, y, next_x, next_y))
    column = np.ceil(x + (row - y) * (next_x - x) / (next_y - y)).clip(0, right - left).astype(np.intp)
    steps = np.bincount(row * (right - left + 1) + column, sign, (bottom - top) * (right - left + 1))
    return steps.reshape(bottom - top, -1).cumsum(axis=1)[:, :-1] > 0.5

"""A mask as one closed polygon, for formats that allow an object no more."""

from collections import defaultdict
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray


def outline(mask: NDArray[np.bool_]) -> NDArray[np.float64]:
    """(N, 2) x and y from the corner of a mask that is not empty.

    Pieces and holes hang on bridges of no width.
    The points lie a quarter of a pixel inside the edge. There, readers that sample pixel centres
    (pycocotools) and readers that truncate and draw the border (OpenCV) both get the mask back.
    """
    doubled = mask.repeat(2, axis=0).repeat(2, axis=1).astype(np.uint8)
    contours, _ = cv2.findContours(doubled, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    rings = sorted((contour[:, 0] for contour in contours), key=len, reverse=True)
    points, edges = np.concatenate(rings), np.cumsum([0, *map(len, rings)])
    distances, nearest = _nearest_in_earlier_rings(points, edges)
    # By a ring's first point: each joint on it, with the points that lead from there and back.
    detours: dict[int, list[tuple[int, NDArray[np.intp]]]] = defaultdict(list)
    for first, end in reversed(list(pairwise(edges.tolist()))):
        start = first + int(distances[first:end].argmin())
        path = np.r_[start:end, first:start]
        if hanging := detours.pop(first, None):
            places = [np.full(len(detour), (joint - start) % len(path) + 1) for joint, detour in hanging]
            path = np.insert(path, np.concatenate(places), np.concatenate([detour for _, detour in hanging]))
        if first:
            joint = nearest[start]
            detours[edges[edges.searchsorted(joint, "right") - 1]].append((joint, np.r_[path, start, joint]))
    return (points[path] + 0.5) / 2


def _nearest_in_earlier_rings(
    points: NDArray[np.integer], edges: NDArray[np.integer]
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """For each point, the distance and the index. Ring n is `points[edges[n] : edges[n + 1]]`.

    Halving the rings keeps this near linear; a plant seen through others has thousands.
    """
    from scipy.spatial import KDTree  # slow to import, and every stage imports this package

    distances, nearest = np.full(len(points), np.inf), np.zeros(len(points), np.intp)

    def search(part: NDArray[np.integer]) -> None:
        if len(part) > 2:
            half = len(part) // 2
            first, middle, end = part[[0, half, -1]]
            found, index = KDTree(points[first:middle]).query(points[middle:end])
            nearer = np.flatnonzero(found < distances[middle:end])
            distances[middle + nearer], nearest[middle + nearer] = found[nearer], first + index[nearer]
            search(part[: half + 1])
            search(part[half:])

    search(edges)
    return distances, nearest

"""A mask as one closed polygon, for formats that allow an object no more."""

import cv2
import numpy as np
from numpy.typing import NDArray


def outline(mask: NDArray[np.bool_]) -> NDArray[np.float64]:
    """(N, 2) x and y from the corner of a mask that is not empty.

    Pieces and holes hang on bridges of no width.
    The points lie a quarter of a pixel inside the edge. There, readers that sample pixel centres
    (pycocotools) and readers that truncate and draw the border (OpenCV) both get the mask back.
    """
    from scipy.spatial import KDTree  # slow to import, and every stage imports this package

    doubled = mask.repeat(2, axis=0).repeat(2, axis=1).astype(np.uint8)
    contours, _ = cv2.findContours(doubled, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    polygon, *rings = sorted((contour[:, 0] for contour in contours), key=len, reverse=True)
    for ring in rings:
        distances, nearest = KDTree(polygon).query(ring)
        start = int(distances.argmin())
        joint = nearest[start]
        polygon = np.concatenate([polygon[: joint + 1], ring[start:], ring[: start + 1], polygon[joint:]])
    return (polygon + 0.5) / 2

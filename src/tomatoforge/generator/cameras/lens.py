"""Lens distortion. A back end renders a pinhole view, and its picture and labels are warped alike."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets.frame import Camera
from tomatoforge.generator.cameras.pinhole import to_camera_axes

_LARGEST_PINHOLE = 9  # times the frame's area
Bounds = tuple[int, int, int, int]  # left, top, right and bottom pixels, the last two exclusive


@dataclass(frozen=True, eq=False)
class _Warp:
    """Where each pixel of a distorted frame lies in the pinhole's."""

    places: NDArray[np.float32]  # (H, W, 2)
    nearest: NDArray[np.intp]  # (H, W) the pinhole's pixel, counted row by row
    corner: NDArray[np.float64]  # (2,) the pinhole's first pixel, in the undistorted frame
    size: tuple[int, int]  # the pinhole's width and height


@dataclass(frozen=True, eq=False)
class Lens:
    camera: Camera
    pinhole: Camera  # what to render, which covers all that `camera` sees
    _warp: _Warp | None

    @classmethod
    def of(cls, camera: Camera) -> "Lens":
        if not any(camera.distortion):
            return cls(camera, camera, None)
        warp = _warp(camera.width, camera.height, tuple(camera.K.ravel()), camera.distortion)
        (width, height), matrix = warp.size, camera.K.copy()
        matrix[:2, 2] -= warp.corner
        return cls(camera, replace(camera, width=width, height=height, K=matrix, distortion=()), warp)

    def warp_colour(self, image: NDArray[np.float32]) -> NDArray[np.float32]:
        return image if self._warp is None else cv2.remap(image, self._warp.places, None, cv2.INTER_LINEAR)

    def warp_labels(self, labels: NDArray) -> NDArray:
        return labels if self._warp is None else labels.take(self._warp.nearest)

    def warp_window(self, draw: Callable[[Bounds], NDArray], bounds: Bounds) -> NDArray:
        """Labels for part of the camera's frame, from a function that draws any part of the pinhole's."""
        if self._warp is None:
            return draw(bounds)
        left, top, right, bottom = bounds
        y, x = np.divmod(self._warp.nearest[top:bottom, left:right], self.pinhole.width)
        return draw((x.min(), y.min(), x.max() + 1, y.max() + 1))[y - y.min(), x - x.min()]


def project(camera: Camera, points: NDArray[np.floating]) -> NDArray[np.float64]:
    """(N, 2) pixels of (N, 3) world points in front of the camera."""
    local = to_camera_axes(camera, points)
    if not any(camera.distortion):
        return (local / local[:, 2:]) @ camera.K[:2].T
    return _distort(local, camera.K, camera.distortion)


def _distort(
    points: NDArray[np.float64], matrix: NDArray[np.float64], distortion: tuple[float, ...]
) -> NDArray[np.float64]:
    return cv2.projectPoints(points, np.zeros(3), np.zeros(3), matrix, np.array(distortion))[0].reshape(-1, 2)


@lru_cache(maxsize=1)
def _warp(width: int, height: int, flat_matrix: tuple[float, ...], distortion: tuple[float, ...]) -> _Warp:
    matrix = np.reshape(flat_matrix, (3, 3))
    pixels = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).reshape(-1, 2).astype(np.float64)
    until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 100, 0.01)
    places = cv2.undistortImagePoints(pixels[:, None], matrix, np.array(distortion), None, until).reshape(
        -1, 2
    )
    rays = np.column_stack([places[::97], np.ones(len(places[::97]))]) @ np.linalg.inv(matrix).T
    returns = np.abs(_distort(rays, matrix, distortion) - pixels[::97]).max() < 0.1
    if not returns or np.ptp(places, axis=0).prod() > _LARGEST_PINHOLE * width * height:
        raise TomatoforgeError(
            f"the distortion {list(distortion)} folds over or is too strong at the frame's corners; "
            "check the calibration (fisheye models are not supported)"
        )
    corner = np.floor(places.min(axis=0))
    places = (places - corner).reshape(height, width, 2).astype(np.float32)
    columns, rows = (np.ceil(places.max(axis=(0, 1))).astype(int) + 1).tolist()
    return _Warp(places, np.rint(places).astype(np.intp) @ (1, columns), corner, (columns, rows))

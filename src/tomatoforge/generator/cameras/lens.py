"""Lens distortion. A back end renders a pinhole view, and its picture and labels are warped alike."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, PositiveInt, field_validator

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.settings import Settings
from tomatoforge.datasets.frame import Camera
from tomatoforge.generator.cameras.pinhole import to_camera_axes
from tomatoforge.generator.light import Triple

_LARGEST_PINHOLE = 9  # times the frame's area
Bounds = tuple[int, int, int, int]  # left, top, right and bottom pixels, the last two exclusive


class Calibration(Settings):
    size: tuple[PositiveInt, PositiveInt]
    """Width and height of the pictures that were calibrated."""
    camera_matrix: tuple[Triple, Triple, Triple]
    """K, in pixels."""
    distortion: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0, 0.0)
    """k1, k2, p1, p2 and optionally k3 and beyond, in OpenCV's order."""

    @field_validator("camera_matrix")
    @classmethod
    def _is_a_camera_matrix(cls, rows: tuple[Triple, Triple, Triple]) -> tuple[Triple, Triple, Triple]:
        if min(rows[0][0], rows[1][1]) <= 0 or (rows[0][1], rows[1][0], *rows[2]) != (0, 0, 0, 0, 1):
            raise ValueError("must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]] with positive fx and fy")
        return rows

    @field_validator("distortion")
    @classmethod
    def _is_an_opencv_model(cls, values: tuple[float, ...]) -> tuple[float, ...]:
        if len(values) not in (4, 5, 8, 12, 14):
            raise ValueError("must have 4, 5, 8, 12 or 14 coefficients")
        return values

    def scaled_to(self, width: int, height: int) -> NDArray[np.float64]:
        """(3, 3) K for pictures of another size and the same shape."""
        x, y = width / self.size[0], height / self.size[1]
        if abs(x / y - 1) > 0.01:
            raise ValueError(f"size {width}x{height} is not the shape of the calibration's {self.size}")
        return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]]) @ np.array(self.camera_matrix)


def _read_opencv_file(value: Any) -> Any:
    if not isinstance(value, str | Path):
        return value
    try:
        text = Path(value).read_text(encoding="utf-8-sig")
        stored = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        return {
            "size": [int(stored.getNode(key).real()) for key in ("image_width", "image_height")],
            "camera_matrix": stored.getNode("camera_matrix").mat().tolist(),
            "distortion": stored.getNode("distortion_coefficients").mat().ravel().tolist(),
        }
    except (cv2.error, SystemError, AttributeError):
        raise ValueError(
            f"{value} is not an OpenCV calibration with image_width, image_height, camera_matrix and "
            "distortion_coefficients"
        ) from None


CalibrationOrFile = Annotated[Calibration, BeforeValidator(_read_opencv_file)]


@dataclass(frozen=True, eq=False)
class Lens:
    camera: Camera
    pinhole: Camera  # what to render, which covers all that `camera` sees
    _sources: NDArray[np.float32] | None  # (H, W, 2) where each of the camera's pixels lies in the pinhole's

    @classmethod
    def of(cls, camera: Camera) -> "Lens":
        if not any(camera.distortion):
            return cls(camera, camera, None)
        sources, corner = _sources(camera.width, camera.height, tuple(camera.K.ravel()), camera.distortion)
        width, height = np.ceil(sources.max(axis=(0, 1))).astype(int) + 1
        matrix = camera.K.copy()
        matrix[:2, 2] -= corner
        return cls(
            camera, replace(camera, width=int(width), height=int(height), K=matrix, distortion=()), sources
        )

    def warp_colour(self, image: NDArray[np.float32]) -> NDArray[np.float32]:
        return image if self._sources is None else cv2.remap(image, self._sources, None, cv2.INTER_LINEAR)

    def warp_labels(self, labels: NDArray) -> NDArray:
        whole = 0, 0, self.camera.width, self.camera.height
        return self.warp_window(lambda part: labels[part[1] : part[3], part[0] : part[2]], whole)

    def warp_window(self, draw: Callable[[Bounds], NDArray], bounds: Bounds) -> NDArray:
        """Labels for part of the camera's frame, from a function that draws any part of the pinhole's."""
        if self._sources is None:
            return draw(bounds)
        left, top, right, bottom = bounds
        x, y = np.moveaxis(np.rint(self._sources[top:bottom, left:right]).astype(np.intp), 2, 0)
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
def _sources(
    width: int, height: int, flat_matrix: tuple[float, ...], distortion: tuple[float, ...]
) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
    """Each pixel's undistorted place, measured from (2,) the corner of them all."""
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
    return (places - corner).reshape(height, width, 2).astype(np.float32), corner

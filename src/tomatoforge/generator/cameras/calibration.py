"""A user's own lens, from settings or from OpenCV's calibration file."""

from pathlib import Path
from typing import Annotated, Any

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, PositiveInt, field_validator

from tomatoforge.core.settings import Settings
from tomatoforge.generator.light import Triple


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
    if not Path(value).is_file():
        raise ValueError(f"the calibration file {value} does not exist")
    try:
        text = Path(value).read_text(encoding="utf-8-sig")
        stored = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        return {
            "size": [int(stored.getNode(key).real()) for key in ("image_width", "image_height")],
            "camera_matrix": stored.getNode("camera_matrix").mat().tolist(),
            "distortion": stored.getNode("distortion_coefficients").mat().ravel().tolist(),
        }
    except (cv2.error, SystemError, AttributeError, UnicodeError):
        raise ValueError(
            f"{value} is not an OpenCV calibration with image_width, image_height, camera_matrix and "
            "distortion_coefficients"
        ) from None


CalibrationOrFile = Annotated[Calibration, BeforeValidator(_read_opencv_file)]

"""What Unreal renders for a pinhole camera. It has only square pixels and a central principal point."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from tomatoforge.datasets.frame import Camera

_LONGEST_OVERSAMPLED = 4096  # pixels
_MOST_OVERSAMPLING = 3


@dataclass(frozen=True, eq=False)
class Canvas:
    camera: Camera  # covers the pinhole's view
    pinhole: Camera
    oversampling: int

    @classmethod
    def of(cls, pinhole: Camera) -> "Canvas":
        focals, centre = pinhole.K.diagonal()[:2], pinhole.K[:2, 2]
        size = np.array([pinhole.width, pinhole.height])
        # Unless the two grids coincide, a finer one keeps each label near its pixel's centre.
        coincide = np.ptp(focals) < 1e-6 and np.abs(2 * centre - np.rint(2 * centre)).max() < 1e-6
        factor = 1 if coincide else int(np.clip(_LONGEST_OVERSAMPLED // size.max(), 1, _MOST_OVERSAMPLING))
        focal = factor * focals.max()
        reach = np.maximum(centre, size - 1 - centre) * focal / focals
        width, height = (np.ceil(2 * reach - 1e-4).astype(int) + 1).tolist()
        # In a portrait frame, the plugin and the engine may disagree on which side the angle spans.
        width += max(height - width + 1, 0) // 2 * 2
        matrix = np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])
        return cls(replace(pinhole, width=width, height=height, K=matrix), pinhole, factor)

    @property
    def size(self) -> tuple[int, int]:
        return self.camera.width, self.camera.height

    @property
    def field_of_view(self) -> float:
        """Degrees from left to right."""
        return float(np.degrees(2 * np.arctan(self.camera.width / 2 / self.camera.K[0, 0])))

    def cut_labels(self, labels: NDArray) -> NDArray:
        """From the canvas's pixels to the pinhole's."""
        x, y = (np.rint(places).astype(np.intp) for places in self._places())
        return labels[y[:, None], x]

    def cut_colour(self, image: NDArray[np.float32]) -> NDArray[np.float32]:
        x, y = np.meshgrid(*(places.astype(np.float32) for places in self._places()))
        smooth = cv2.blur(image, (self.oversampling, self.oversampling))
        return cv2.remap(smooth, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def _places(self) -> list[NDArray[np.float64]]:
        """Where the pinhole's columns, and its rows, lie on the canvas."""
        to_canvas = self.camera.K @ np.linalg.inv(self.pinhole.K)
        sides = self.pinhole.width, self.pinhole.height
        return [to_canvas[i, i] * np.arange(side) + to_canvas[i, 2] for i, side in enumerate(sides)]

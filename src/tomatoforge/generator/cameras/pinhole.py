"""Pinhole geometry in OpenCV's conventions."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tomatoforge.datasets.frame import Camera


def intrinsics(width: int, height: int, field_of_view: float) -> NDArray[np.float64]:
    """(3, 3) K, for a field of view in degrees across the longer side."""
    focal = max(width, height) / 2 / np.tan(np.radians(field_of_view) / 2)
    return np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])


def look_at(position: ArrayLike, target: ArrayLike, roll: float = 0.0) -> NDArray[np.float64]:
    """(4, 4) camera_to_world, level but for `roll` radians. Looking straight down, +X is to the right."""
    forward = np.subtract(target, position, dtype=np.float64)
    forward /= np.linalg.norm(forward)
    right = np.cross(forward, (0, 0, 1)) if abs(forward[2]) < 1 - 1e-9 else np.array([1.0, 0, 0])
    right = right / np.linalg.norm(right)
    right = np.cos(roll) * right + np.sin(roll) * np.cross(forward, right)
    pose = np.eye(4)
    pose[:3] = np.column_stack([right, np.cross(forward, right), forward, np.asarray(position)])
    return pose


def pixel_to_direction(camera: Camera) -> NDArray[np.float64]:
    """(3, 3) from a pixel's (u, v, 1) to the world direction whose depth along the optical axis is 1."""
    return camera.camera_to_world[:3, :3] @ np.linalg.inv(camera.K)


def to_camera_axes(camera: Camera, points: NDArray[np.floating]) -> NDArray[np.float64]:
    """(N, 3) world points in the camera's frame."""
    return (points - camera.camera_to_world[:3, 3]) @ camera.camera_to_world[:3, :3]

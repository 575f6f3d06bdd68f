"""Our right-handed metres, in Unreal's left-handed centimetres and in AirSim's north-east-down metres."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.transform import Rotation

from tomatoforge.generator.light import Triple

CENTIMETRES = 100  # to a metre
_TO_NED = np.diag([1.0, -1.0, -1.0])


def to_unreal(point: ArrayLike) -> Triple:
    """The importer mirrors Y in every OBJ, so places are mirrored alike."""
    x, y, z = (np.multiply(point, CENTIMETRES, dtype=np.float64) * (1, -1, 1)).round(4).tolist()
    return x, y, z


def yaw(turn: float) -> float:
    """Unreal's degrees for our radians about Z."""
    return -float(np.degrees(turn))


def pitch_and_yaw(direction: ArrayLike) -> tuple[float, float]:
    """Unreal's degrees that point an actor along `direction`."""
    x, y, z = np.asarray(direction)
    return float(np.degrees(np.arctan2(z, np.hypot(x, y)))), yaw(np.arctan2(y, x))


def to_ned(point: ArrayLike) -> NDArray[np.float64]:
    return _TO_NED @ np.asarray(point, np.float64)


def ned_pose(camera_to_world: NDArray[np.float64]) -> tuple[NDArray[np.float64], Rotation]:
    """The place and attitude of a vehicle whose forward, right and down are the camera's z, x and y."""
    return to_ned(camera_to_world[:3, 3]), Rotation.from_matrix(_TO_NED @ camera_to_world[:3, [2, 0, 1]])

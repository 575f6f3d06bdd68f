"""A scene's light, as plain data: a sky and one key light. Colours are linear RGB."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Triple = tuple[float, float, float]


@dataclass(frozen=True)
class Sun:
    direction: Triple  # unit, towards the sun
    irradiance: Triple  # on a surface that faces it
    spread: float  # angular radius in radians; a diffusing cover or thin cloud widens it


@dataclass(frozen=True)
class Lamps:
    """A square grid of grow lamps whose beams overlap to light the crop evenly."""

    height: float
    spacing: float
    irradiance: Triple  # on a surface that faces a lamp


@dataclass(frozen=True)
class Flash:
    offset: Triple  # from the camera, in its axes
    intensity: Triple  # irradiance at one metre


@dataclass(frozen=True, eq=False)
class Lighting:
    """Light as it is under the cover, which filters it but is not itself a surface."""

    sky: NDArray[np.float32]  # (N, N, 3) radiance towards `sky_directions(N)`, mirrored below the horizon
    key: Sun | Lamps | Flash

    @property
    def colour(self) -> NDArray[np.float64]:
        """(3,) the colour of all the light together, averaging 1."""
        key = self.key.intensity if isinstance(self.key, Flash) else self.key.irradiance
        total = np.pi * self.sky.mean(axis=(0, 1), dtype=np.float64) + 0.6 * np.array(key) + 1e-9
        return total / total.mean()


def sky_directions(size: int) -> NDArray[np.float32]:
    """(size, size, 3) unit vectors of a sky's texels, which lie at (x, y) / (1 + z): rows along y."""
    steps = (np.arange(size, dtype=np.float32) + 0.5) * 2 / size - 1
    u, v = np.meshgrid(steps, steps)
    squared = u * u + v * v
    return np.dstack([2 * u, 2 * v, np.abs(1 - squared)]) / (1 + squared[..., None])

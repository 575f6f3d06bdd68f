"""Sample points, and their mapping to directions."""

import drjit as dr
import numpy as np
from numpy.typing import NDArray

from tomatoforge.generator.embedded.runtime import Float, UInt, Vector

_GOLDEN, _PLASTIC = 1.618033988749895, 1.324717957244746


class Lattice:
    """Randomly shifted additive sequences: any run of consecutive indices covers the square evenly."""

    def __init__(self, index: UInt, shifts: NDArray[np.uint32]) -> None:
        self._index, self._shifts = index, UInt(shifts)

    def square(self, dimension: int) -> tuple[Float, Float]:
        """Uses `dimension` and the next."""
        return self._coordinate(dimension, 1 / _PLASTIC), self._coordinate(dimension + 1, _PLASTIC**-2)

    def line(self, dimension: int) -> Float:
        return self._coordinate(dimension, 1 / _GOLDEN)

    def _coordinate(self, dimension: int, step: float) -> Float:
        wrapped = self._index * UInt(int(step * 2**32)) + dr.gather(UInt, self._shifts, UInt(dimension))
        return Float(wrapped >> 8) * 2**-24


def cap(u: Float, v: Float, lowest: Float = -1) -> Vector:
    """Uniform over the part of the unit sphere where z is above `lowest`."""
    z = 1 + v * (lowest - 1)
    (sin, cos), radius = dr.sincos(dr.two_pi * u), dr.sqrt(dr.fmax(1 - z * z, 0))
    return Vector(radius * cos, radius * sin, z)


def cosine(u: Float, v: Float) -> Vector:
    """Over the upper hemisphere, with density z / π."""
    (sin, cos), radius = dr.sincos(dr.two_pi * u), dr.sqrt(v)
    return Vector(radius * cos, radius * sin, dr.sqrt(1 - v))

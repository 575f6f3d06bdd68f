"""A grown plant, whatever its crop or origin.

Its base is at the origin and Z is up. The row runs along X, and a lowered stem travels towards +X.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from tomatoforge.core.classes import ClassTable
from tomatoforge.lsystem.mesh import Mesh

# close: holds up at 15 cm. near: from about 1 m. far: from about 3 m.
Detail = Literal["close", "near", "far"]


@dataclass(frozen=True, eq=False)
class Organs:
    """One row per organ, the same at every level of detail. A fruit's row covers its skin alone."""

    id: NDArray[np.int64]  # (N,) unique in the plant, and the same on a later day
    kind: NDArray[np.uint8]  # (N,) class value
    centre: NDArray[np.float32]  # (N, 3)
    truss: NDArray[np.int32]  # (N,) counts from 1; 0 if on no truss
    diameter: NDArray[np.float32]  # (N,) of a fruit's equator, metres; NaN for other organs
    ripeness: NDArray[np.float32]  # (N,) coloured share of a fruit's skin; NaN if unknown or no fruit


@dataclass(frozen=True, eq=False)
class Plant:
    classes: ClassTable
    organs: Organs
    mesh: Callable[[Detail], Mesh]  # builds the mesh when called
    stems: tuple[NDArray[np.float32], ...]  # (n, 4) x, y, z and radius along each main stem, base first
    stage: str  # the growth stage's name
    traits: Mapping[str, float]  # names end in their unit, such as height_m

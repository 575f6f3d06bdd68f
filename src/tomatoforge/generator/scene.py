"""A scene as plain data that knows no renderer. Rows run along X and the floor is at Z = 0.

Every organ of every placed plant has one id, from 1, and 0 is everything else. Ids run through the
placements in order, then an assembly's members, then the rows of a specimen's `Organs`.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tomatoforge.generator.light import Lighting, Triple
from tomatoforge.lsystem.mesh import Mesh
from tomatoforge.lsystem.plant import Detail, Plant


@dataclass(frozen=True)
class Pose:
    position: Triple = (0.0, 0.0, 0.0)
    turn: float = 0.0  # radians about Z

    @property
    def matrix(self) -> NDArray[np.float64]:
        """(4, 4) from the thing's own frame to its parent's."""
        (x, y, z), cos, sin = self.position, np.cos(self.turn), np.sin(self.turn)
        return np.array([[cos, -sin, 0, x], [sin, cos, 0, y], [0, 0, 1, z], [0, 0, 0, 1]])

    def apply(self, points: NDArray[np.floating]) -> NDArray[np.float32]:
        matrix = self.matrix.astype(np.float32)
        return points.astype(np.float32, copy=False) @ matrix[:3, :3].T + matrix[:3, 3]

    def within(self, parent: "Pose") -> "Pose":
        x, y, z = (parent.matrix @ (*self.position, 1.0))[:3].tolist()
        return Pose((x, y, z), self.turn + parent.turn)


@dataclass(frozen=True)
class Member:
    specimen: int  # index into Scene.specimens
    pose: Pose


@dataclass(frozen=True, eq=False)
class Assembly:
    """Plants and props that repeat together, such as a stretch of a row.

    Neighbouring plants interlace, so a ray tracer is much faster over such stretches than over plants.
    """

    members: tuple[Member, ...] = ()
    props: Mesh | None = None
    detail: Detail = "close"


@dataclass(frozen=True)
class Placement:
    assembly: int  # index into Scene.assemblies
    pose: Pose = Pose()
    row: int = 0


@dataclass(frozen=True)
class PlacedPlant:
    id: int  # from 1
    specimen: int
    detail: Detail
    pose: Pose  # in the world
    row: int


@dataclass(frozen=True)
class Aisle:
    """The part of the scene that cameras visit, between the centre lines of two rows."""

    x: tuple[float, float]
    y: tuple[float, float]
    canopy: tuple[float, float]  # heights of the plants' bases and tops


@dataclass(frozen=True, eq=False)
class Scene:
    specimens: tuple[Plant, ...]
    assemblies: tuple[Assembly, ...]
    placements: tuple[Placement, ...]
    lighting: Lighting
    aisle: Aisle
    row_lines: tuple[float, ...] = (0.0,)  # Y of each row's centre line
    time: str | None = None  # ISO 8601, local solar time
    _meshes: dict[tuple[int, Detail], Mesh] = field(default_factory=dict, init=False, repr=False)

    def mesh(self, specimen: int, detail: Detail) -> Mesh:
        if (specimen, detail) not in self._meshes:
            self._meshes[specimen, detail] = self.specimens[specimen].mesh(detail)
        return self._meshes[specimen, detail]

    @cached_property
    def plants(self) -> tuple[PlacedPlant, ...]:
        placed: list[PlacedPlant] = []
        for placement in self.placements:
            assembly = self.assemblies[placement.assembly]
            for member in assembly.members:
                pose = member.pose.within(placement.pose)
                placed.append(
                    PlacedPlant(len(placed) + 1, member.specimen, assembly.detail, pose, placement.row)
                )
        return tuple(placed)

    @cached_property
    def first_ids(self) -> NDArray[np.int64]:
        """(plants + 1,) the id of each placed plant's first organ, then one past the last id."""
        return np.cumsum([1] + [len(self.specimens[plant.specimen].organs.id) for plant in self.plants])

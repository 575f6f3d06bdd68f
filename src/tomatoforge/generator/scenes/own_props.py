"""A user's own meshes, set about the aisle. They are labelled background."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from tomatoforge.core.settings import Range, Settings, span
from tomatoforge.generator.scene import Aisle
from tomatoforge.generator.scenes.shapes import moved
from tomatoforge.lsystem import Mesh
from tomatoforge.lsystem.imports.files import MeshPath, usual_up
from tomatoforge.lsystem.imports.foreign import Units, in_our_frame, prop_of


class OwnProp(Settings):
    path: MeshPath
    """An OBJ or GLB file."""
    count: int = Field(3, ge=0, le=200)
    """Copies in each scene."""
    units: Units = "m"
    up: Literal["x", "y", "z"] | None = None
    """null is y for GLB and z for OBJ."""
    height: Annotated[Range, span(0, 10)] = (0.0, 0.0)
    """Of its underside above the floor, in metres."""


def scatter_own_props(props: tuple[OwnProp, ...], aisle: Aisle, random: np.random.Generator) -> list[Mesh]:
    return [
        moved(
            mesh,
            [random.uniform(*limits) for limits in (aisle.x, aisle.y, prop.height)],
            (0, 0, random.uniform(0, 2 * np.pi)),
        )
        for prop, mesh in zip(props, map(_standing_on_the_origin, props), strict=True)
        for _ in range(prop.count)
    ]


def _standing_on_the_origin(prop: OwnProp) -> Mesh:
    from tomatoforge.lsystem.imports.reading import read_pieces  # trimesh is slow to import

    pieces = in_our_frame(read_pieces(prop.path), prop.units, prop.up or usual_up(prop.path), prop.path)
    mesh = prop_of(pieces)
    low, high = mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)
    return moved(mesh, -np.append((low + high)[:2] / 2, low[2]))

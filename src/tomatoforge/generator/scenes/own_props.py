"""A user's own meshes, set about the aisle. They are labelled background."""

from dataclasses import replace
from functools import lru_cache
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, FilePath

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.pictures import to_linear
from tomatoforge.core.settings import Range, Settings, span
from tomatoforge.generator.scene import Aisle
from tomatoforge.generator.scenes.shapes import moved
from tomatoforge.lsystem.mesh import Material, Mesh

_MATERIAL = Material("prop")
_LARGEST = 20.0  # metres


class OwnProp(Settings):
    path: FilePath
    """An OBJ, GLB, PLY or STL file. Its colours and textures are sampled at its vertices."""
    count: int = Field(3, ge=0, le=200)
    """Copies in each scene."""
    metres_per_unit: float = Field(1.0, gt=0)
    up: Literal["y", "z"] = "y"
    height: Annotated[Range, span(0, 10)] = (0.0, 0.0)
    """Of its underside above the floor, in metres."""


def scatter_own_props(props: tuple[OwnProp, ...], aisle: Aisle, random: np.random.Generator) -> list[Mesh]:
    return [
        moved(
            _load(prop),
            [random.uniform(*limits) for limits in (aisle.x, aisle.y, prop.height)],
            (0, 0, random.uniform(0, 2 * np.pi)),
        )
        for prop in props
        for _ in range(prop.count)
    ]


@lru_cache(maxsize=32)
def _load(prop: OwnProp) -> Mesh:
    """Standing on the origin, Z up, in metres."""
    import trimesh

    try:
        parts = [part for part in trimesh.load_scene(prop.path).dump() if isinstance(part, trimesh.Trimesh)]
    except Exception as error:  # trimesh passes on whatever its parsers raise
        raise TomatoforgeError(f"cannot read the prop {prop.path}: {error}") from None
    if not any(len(part.faces) for part in parts):
        raise TomatoforgeError(f"the prop {prop.path} has no triangles")
    for part in parts:
        if isinstance(part.visual, trimesh.visual.TextureVisuals):
            colours = part.visual.material.to_color(part.visual.uv)
            part.visual = trimesh.visual.ColorVisuals(part)
            part.visual.vertex_colors = colours
    shape = trimesh.util.concatenate(parts)
    mesh = Mesh(
        vertices=(shape.vertices * prop.metres_per_unit).astype(np.float32),
        normals=shape.vertex_normals.astype(np.float32),
        uvs=np.zeros((len(shape.vertices), 2), np.float32),
        colours=to_linear(shape.visual.vertex_colors[:, :3] / 255),
        faces=shape.faces.astype(np.uint32),
        face_material=np.zeros(len(shape.faces), np.uint8),
        face_organ=np.zeros(len(shape.faces), np.uint32),
        materials=(_MATERIAL,),
    )
    mesh = moved(mesh, (0, 0, 0), (np.pi / 2 * (prop.up == "y"), 0, 0))
    low, high = mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)
    if not (high - low).max() <= _LARGEST:
        raise TomatoforgeError(
            f"the prop {prop.path} is {(high - low).max():.0f} m across; set its metres_per_unit"
        )
    return replace(mesh, vertices=mesh.vertices - np.append((low + high)[:2] / 2, low[2]))

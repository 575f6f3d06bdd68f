"""Triangle meshes with materials, as plain arrays. Metres, Z up, colours in linear light."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tomatoforge.core.errors import TomatoforgeError

TEXTURE_SIZE = 256
MATERIAL_BITS = 8


@dataclass(frozen=True, eq=False)
class Texture:
    """A repeating pattern of TEXTURE_SIZE texels a side; uv (0, 0) is the corner of texel [0, 0].

    albedo: (v, u, 3) multiplies the vertex colour, so it averages about 1.
    relief: (v, u) height along the normal, as a share of the texture's width.
    """

    albedo: NDArray[np.float32]
    relief: NDArray[np.float32]

    @property
    def slopes(self) -> NDArray[np.float32]:
        """(2, v, u) of the relief, along u and along v."""
        steps = [np.roll(self.relief, -1, axis) - np.roll(self.relief, 1, axis) for axis in (1, 0)]
        return np.array(steps) * TEXTURE_SIZE / 2


PLAIN = Texture(
    np.ones((TEXTURE_SIZE, TEXTURE_SIZE, 3), np.float32), np.zeros((TEXTURE_SIZE, TEXTURE_SIZE), np.float32)
)


@dataclass(frozen=True, eq=False)
class Material:
    """One model for every surface: a diffuse base that may pass light, under a glossy coat."""

    name: str
    roughness: float = 0.5  # perceptual: 0 is a mirror
    specular: float = 0.04  # reflectance of the coat, head on
    translucency: float = 0.0  # share of the diffuse light that passes through
    metallic: float = 0.0
    back_tint: tuple[float, float, float] = (1.0, 1.0, 1.0)  # multiplies the underside
    texture: Texture | None = None


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: NDArray[np.float32]  # (V, 3)
    normals: NDArray[np.float32]  # (V, 3) unit; a leaf's point out of its upper side
    uvs: NDArray[np.float32]  # (V, 2)
    colours: NDArray[np.float32]  # (V, 3) albedo
    faces: NDArray[np.uint32]  # (F, 3) anticlockwise, seen from where the normals point
    face_material: NDArray[np.uint8]  # (F,) index into `materials`
    face_organ: NDArray[np.uint32]  # (F,) row of the plant's `Organs`; 0 on things that are no plant
    materials: tuple[Material, ...]


def materials_of(meshes: Sequence[Mesh]) -> list[Material]:
    """Each once, in order of first use."""
    materials = list(dict.fromkeys(material for mesh in meshes for material in mesh.materials))
    if len(materials) > 2**MATERIAL_BITS:
        raise TomatoforgeError(
            f"{len(materials)} materials are more than the limit of {2**MATERIAL_BITS}; merge the textures "
            "of your own plants and props, or use fewer of them in a scene"
        )
    return materials


def split_faces(
    faces: NDArray[np.integer], groups: NDArray[np.integer]
) -> Iterator[tuple[int, NDArray[np.integer], NDArray[np.intp]]]:
    """For each value of `groups` (F,), rising: that value, its (V,) vertices, and its faces among those."""
    order = np.argsort(groups, kind="stable")
    values, starts = np.unique(groups[order], return_index=True)
    for value, own in zip(values.tolist(), np.split(faces[order], starts)[1:], strict=True):
        used, renumbered = np.unique(own, return_inverse=True)
        yield value, used, renumbered.reshape(-1, 3)


def join(meshes: Sequence[Mesh]) -> Mesh:
    """One mesh from many. Materials that are the same object are shared."""
    materials = materials_of(meshes)
    starts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes[:-1]], dtype=np.uint32)
    renumbered = [
        np.array([materials.index(m) for m in mesh.materials], np.uint8)[mesh.face_material]
        for mesh in meshes
    ]
    return Mesh(
        vertices=np.concatenate([mesh.vertices for mesh in meshes]),
        normals=np.concatenate([mesh.normals for mesh in meshes]),
        uvs=np.concatenate([mesh.uvs for mesh in meshes]),
        colours=np.concatenate([mesh.colours for mesh in meshes]),
        faces=np.concatenate([mesh.faces + start for mesh, start in zip(meshes, starts, strict=True)]),
        face_material=np.concatenate(renumbered),
        face_organ=np.concatenate([mesh.face_organ for mesh in meshes]),
        materials=tuple(materials),
    )

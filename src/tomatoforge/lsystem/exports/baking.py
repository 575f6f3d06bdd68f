"""Bake vertex colours into textures, since most viewers show an OBJ's or a GLB's texture alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from tomatoforge.core.pictures import to_srgb
from tomatoforge.lsystem.mesh import PLAIN, TEXTURE_SIZE, Material, Mesh, Texture
from tomatoforge.lsystem.surfaces import Array, unit

_HUE_STEP = 0.13  # of (red - green) / (red + green); organs within one step share a tile
_BANDS = 16  # along v, each with its own mean colour


@dataclass(frozen=True, eq=False)
class BakedPart:
    """Faces with one material. uv (0, 0) is the pictures' lower left corner."""

    name: str
    vertices: Array
    normals: Array
    uvs: Array
    faces: Array
    material: Material  # the one that most of its faces had
    albedo: Image.Image  # sRGB
    normal_map: Image.Image  # tangent space, green along +v


def bake(mesh: Mesh, face_part: Array, names: Sequence[str]) -> list[BakedPart]:
    """One part for each name that `face_part` (F,) points to.

    A part's texture is a row of tiles, one for each material and hue of organ, so a red fruit stays red
    beside a green one. A part of several tiles repeats along v only.
    """
    return [_bake(mesh, face_part == part, names[part]) for part in np.unique(face_part)]


def _bake(mesh: Mesh, chosen: Array, name: str) -> BakedPart:
    faces, organs, materials = mesh.faces[chosen], mesh.face_organ[chosen], mesh.face_material[chosen]
    red, green = (np.bincount(organs, mesh.colours[faces[:, 0], channel]) for channel in (0, 1))
    hue = (((red - green) / np.maximum(red + green, 1e-9) + 1) / _HUE_STEP).astype(int)
    keys, tile = np.unique(materials.astype(int) * 100 + hue[organs], return_inverse=True)
    corners, new_faces = np.unique(faces.astype(np.int64) * len(keys) + tile[:, None], return_inverse=True)
    source, vertex_tile = np.divmod(corners, len(keys))
    uvs, colours = mesh.uvs[source], mesh.colours[source]

    albedos, reliefs = [], []
    for index, key in enumerate(keys):
        texture, mine = mesh.materials[key // 100].texture or PLAIN, vertex_tile == index
        albedos.append(texture.albedo * _colour_along_v(uvs[mine, 1], colours[mine])[:, None])
        reliefs.append(_normal_map(texture))
    if len(keys) > 1:
        inset = 0.5 / TEXTURE_SIZE
        uvs[:, 0] = (vertex_tile + np.clip(uvs[:, 0], inset, 1 - inset)) / len(keys)
    return BakedPart(
        name,
        mesh.vertices[source],
        mesh.normals[source],
        uvs,
        new_faces.reshape(-1, 3),
        mesh.materials[np.bincount(materials).argmax()],
        _picture(to_srgb(np.hstack(albedos))),
        _picture(np.hstack(reliefs)),
    )


def _colour_along_v(v: Array, colours: Array) -> Array:
    """(TEXTURE_SIZE, 3). A texture that repeats gets one colour, or it would show stripes."""
    band = np.zeros(len(v), int) if v.min() < 0 or v.max() > 1 else (v * (_BANDS - 1)).round().astype(int)
    bands, which, counts = np.unique(band, return_inverse=True, return_counts=True)
    rows = np.linspace(0, _BANDS - 1, TEXTURE_SIZE)
    return np.stack([np.interp(rows, bands, np.bincount(which, c) / counts) for c in colours.T], axis=1)


def _normal_map(texture: Texture) -> Array:
    du, dv = texture.slopes
    return 0.5 + 0.5 * unit(np.stack([-du, -dv, np.ones_like(du)], axis=-1))


def _picture(values: Array) -> Image.Image:
    return Image.fromarray((values[::-1] * 255).round().astype(np.uint8))

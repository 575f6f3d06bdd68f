"""Array helpers for meshing many organs of one shape at once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tomatoforge.lsystem.mesh import Material, Mesh

Array = NDArray[Any]


def floats(values: ArrayLike) -> Array:
    """Single precision, so that arithmetic with vertices stays single."""
    return np.asarray(values, np.float32)


def dot(a: Array, b: Array) -> Array:
    return np.einsum("...i,...i->...", a, b)


def norm(vectors: Array) -> Array:
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Array) -> Array:
    return vectors / np.maximum(norm(vectors), 1e-20)[..., None]


def smoothstep(low: ArrayLike, high: ArrayLike, x: ArrayLike) -> Array:
    t = np.clip(np.subtract(x, low) / np.subtract(high, low), 0, 1)
    return t * t * (3 - 2 * t)


def mix(a: ArrayLike, b: ArrayLike, share: ArrayLike) -> Array:
    """Blend vectors or colours (..., 3) by shares (...)."""
    start = np.asarray(a, np.float32)
    return start + (np.asarray(b, np.float32) - start) * np.asarray(share, np.float32)[..., None]


def frames_about(axes: Array) -> Array:
    """(n, 3, 3) right-handed frames whose last rows are the unit `axes`."""
    helper = np.where(np.abs(axes[:, :1]) < 0.9, floats([1, 0, 0]), floats([0, 1, 0]))
    second = unit(np.cross(axes, helper))
    return np.stack([np.cross(second, axes), second, axes], axis=1).astype(np.float32)


def grid_faces(rows: int, columns: int) -> Array:
    """(F, 3) over vertices stored row by row. They face along (next column) × (next row)."""
    corner = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1)
    return (corner + np.array([0, 1, columns + 1, 0, columns + 1, columns])).reshape(-1, 3)


def grid_normals(points: Array) -> Array:
    """Unit normals of grids (..., rows, columns, 3), on the side that `grid_faces` face."""
    return unit(np.cross(np.gradient(points, axis=-2), np.gradient(points, axis=-3)))


def face_areas(vertices: Array, faces: Array) -> Array:
    """(..., F) from vertices (..., V, 3)."""
    a, b, c = (vertices[..., faces[:, corner], :] for corner in range(3))
    return norm(np.cross(b - a, c - a)) / 2


def batch_mesh(
    vertices: Array,
    normals: Array,
    uvs: Array,
    colours: Array,
    faces: Array,
    organs: Array,
    materials: Sequence[Material],
    material: ArrayLike = 0,
) -> Mesh:
    """One mesh from n pieces that share `faces` (F, 3).

    vertices, normals: (n, ..., 3). uvs and colours broadcast to them. organs, material: (n,).
    """
    count, shape = len(vertices), vertices.shape[:-1]
    starts = np.arange(count, dtype=np.uint32) * np.uint32(np.prod(shape[1:]))

    def flat(values: Array, width: int) -> Array:
        return np.ascontiguousarray(np.broadcast_to(values, (*shape, width)), np.float32).reshape(-1, width)

    return Mesh(
        vertices=flat(vertices, 3),
        normals=flat(normals, 3),
        uvs=flat(uvs, 2),
        colours=flat(colours, 3),
        faces=(faces.astype(np.uint32).ravel() + starts[:, None]).reshape(-1, 3),
        face_material=np.broadcast_to(material, count).astype(np.uint8).repeat(len(faces)),
        face_organ=organs.astype(np.uint32).repeat(len(faces)),
        materials=tuple(materials),
    )

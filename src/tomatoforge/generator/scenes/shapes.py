"""Simple meshes for props. Metres; colours are linear albedos."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.transform import Rotation

from tomatoforge.lsystem import Material, Mesh, join, tube_mesh
from tomatoforge.lsystem.surfaces import unit


@dataclass(frozen=True)
class Finish:
    material: Material
    colour: tuple[float, ...]
    tile: float = 0.5  # metres between repeats of the material's texture


def sheet(points: ArrayLike, finish: Finish, shade: ArrayLike = 1.0) -> Mesh:
    """A smooth surface through (..., n, m, 3) grids of points. `shade` multiplies the colour at each."""
    grids = np.asarray(points, np.float32)
    colours = np.broadcast_to(np.multiply(finish.colour, shade, dtype=np.float32), grids.shape)
    grids = grids.reshape(-1, *grids.shape[-3:])
    normals = unit(np.cross(np.gradient(grids, axis=1), np.gradient(grids, axis=2)))
    steps = (np.linalg.norm(np.diff(grids, axis=a, prepend=grids.take([0], a)), axis=-1) for a in (1, 2))
    along, across = steps
    along, across = along.mean(axis=2, keepdims=True).cumsum(1), across.mean(axis=1, keepdims=True).cumsum(2)
    number = np.arange(grids.size // 3, dtype=np.uint32).reshape(grids.shape[:3])
    a, b, c, d = number[:, :-1, :-1], number[:, 1:, :-1], number[:, 1:, 1:], number[:, :-1, 1:]
    faces = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    return Mesh(
        vertices=grids.reshape(-1, 3),
        normals=normals.reshape(-1, 3),
        uvs=np.stack(np.broadcast_arrays(along, across), axis=-1).reshape(-1, 2) / np.float32(finish.tile),
        colours=colours.reshape(-1, 3).clip(0, 0.92),
        faces=faces,
        face_material=np.zeros(len(faces), np.uint8),
        face_organ=np.zeros(len(faces), np.uint32),
        materials=(finish.material,),
    )


def grid(first: ArrayLike, second: ArrayLike, third: ArrayLike) -> NDArray[np.float64]:
    """(..., 3) points from their three coordinates, broadcast."""
    return np.stack(np.broadcast_arrays(first, second, third), axis=-1).astype(np.float64)


def pipe(paths: ArrayLike, radius: float, finish: Finish, sides: int = 8) -> Mesh:
    """Open tubes along (..., n, 3) paths."""
    lines = np.reshape(paths, (-1, *np.shape(paths)[-2:]))
    return tube_mesh(lines, radius, material=finish.material, colour=finish.colour, sides=sides)


def bars(starts: ArrayLike, ends: ArrayLike, radius: float, finish: Finish, sides: int = 6) -> Mesh:
    """Straight tubes between (..., 3) points."""
    return pipe(np.stack(np.broadcast_arrays(starts, ends), axis=-2), radius, finish, sides)


def box(low: ArrayLike, high: ArrayLike, finish: Finish) -> Mesh:
    """Axis-aligned boxes between (..., 3) corners."""
    corners = np.array(list(np.ndindex(2, 2, 2))).reshape(2, 2, 2, 3)
    sides = np.array(
        [np.take(corners, end, axis)[:: 1 if (axis + end) % 2 else -1] for axis in range(3) for end in (0, 1)]
    )
    start, stop = (np.asarray(x)[..., None, None, None, :] for x in np.broadcast_arrays(low, high))
    return sheet(start + sides * (stop - start), finish)


def lathe(outline: ArrayLike, finish: Finish, sides: int = 16) -> Mesh:
    """(n, 2) radii and heights, from the top down, turned about Z."""
    radius, height = np.asarray(outline, np.float64).T[..., None]
    around = np.linspace(0, 2 * np.pi, sides + 1)
    return sheet(
        grid(np.maximum(radius, 1e-5) * np.cos(around), np.maximum(radius, 1e-5) * np.sin(around), height),
        finish,
    )


def moved(mesh: Mesh, position: ArrayLike, angles: Sequence[float] = (0, 0, 0)) -> Mesh:
    """Turned by radians about X, Y and Z in that order, then shifted."""
    rotation = Rotation.from_euler("xyz", angles).as_matrix().T.astype(np.float32)
    vertices = mesh.vertices @ rotation + np.asarray(position, np.float32)
    return replace(mesh, vertices=vertices, normals=mesh.normals @ rotation)


def copies(mesh: Mesh, positions: ArrayLike) -> Mesh:
    shifts = np.asarray(positions, np.float32).reshape(-1, 3)
    return join([replace(mesh, vertices=mesh.vertices + shift) for shift in shifts])


def evenly(low: float, high: float, step: float) -> NDArray[np.float64]:
    """From `low` to `high` inclusive, at most `step` apart."""
    return np.linspace(low, high, max(int(np.ceil((high - low) / step)), 1) + 1)

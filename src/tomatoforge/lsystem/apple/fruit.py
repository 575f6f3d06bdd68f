"""Blossom and apples."""

import numpy as np

from tomatoforge.lsystem.apple.leaves import MOST_PER_SPUR
from tomatoforge.lsystem.apple.materials import petal_material, skin_material
from tomatoforge.lsystem.apple.season import BLOOM, PICKED
from tomatoforge.lsystem.apple.variety import Tree
from tomatoforge.lsystem.mesh import Mesh
from tomatoforge.lsystem.plant import Detail
from tomatoforge.lsystem.surfaces import (
    Array,
    batch_mesh,
    floats,
    frames_about,
    grid_faces,
    mix,
    smoothstep,
    unit,
)
from tomatoforge.lsystem.variation import uniforms

_UNRIPE = (0.25, 0.36, 0.06)
# The skin when ripe: its ground colour, and the share of it under a red blush.
RIPE_SKINS = {
    "red": ((0.5, 0.4, 0.08), 0.95),
    "blushed": ((0.55, 0.48, 0.1), 0.55),
    "yellow": ((0.6, 0.52, 0.1), 0.08),
    "green": ((0.3, 0.44, 0.07), 0.0),
}
_BLUSH = (0.45, 0.022, 0.03)
_SEGMENTS = {"close": 16, "near": 10, "far": 6}
_FLOWER_SLOT, _FRUIT_SLOT = MOST_PER_SPUR + 1, MOST_PER_SPUR + 2
_FLOWER_M, _STALK_M = 0.04, 0.025


class Apples:
    def __init__(self, tree: Tree, day: float, spurs: Array, positions: Array) -> None:
        """spurs: (n,) their first organ ids. positions: (n, 3)."""
        self.colour = tree.fruit_colour
        bearing = _bearing(tree, spurs, positions) if BLOOM[1] <= day < PICKED else np.empty(0, np.intp)
        self.ids = spurs[bearing] + _FRUIT_SLOT
        draws = uniforms(tree.seed, "apple", self.ids, 5)
        filled = 0.12 + 0.88 * np.clip((day - BLOOM[1]) / 125, 0, 1) ** 0.7
        self.diameter = floats(tree.fruit_diameter * (0.85 + 0.25 * draws[0]) * filled)
        self.ripeness = floats(smoothstep(115, 165, day - 10 * draws[1]))
        self.axes = unit(floats([0, 0, 1]) + 0.9 * (draws[2:].T - 0.5))
        self.spurs = positions[bearing]
        self.centres = self.spurs - self.axes * (_STALK_M + 0.3 * self.diameter[:, None])

    @property
    def stalks(self) -> Array:
        """(n, 2, 3)"""
        return np.stack([self.spurs, self.centres], axis=1)

    def mesh(self, detail: Detail, organs: Array) -> Mesh:
        return apple_mesh(
            self.centres, self.axes, self.diameter, self.colour, self.ripeness, _SEGMENTS[detail], organs
        )


def _bearing(tree: Tree, spurs: Array, positions: Array) -> Array:
    """Which spurs bear, thinned so that no two apples touch."""
    order = np.argsort(uniforms(tree.seed, "bearing", spurs, 1)[0])[: 2 * tree.fruit_count]
    gaps = np.linalg.norm(positions[order, None] - positions[order], axis=-1)
    return order[~np.tril(gaps < 1.1 * tree.fruit_diameter, -1).any(axis=1)][: tree.fruit_count]


def apple_mesh(
    centres: Array, axes: Array, diameters: Array, colour: str, ripeness: Array, segments: int, organs: Array
) -> Mesh:
    """n apples, with their stalk ends along the unit `axes` (n, 3). `colour` is one of `RIPE_SKINS`."""
    rows = segments // 2 + 2
    polar = np.linspace(0, np.pi, rows, dtype=np.float32)[:, None]
    around = np.linspace(0, 2 * np.pi, segments + 1, dtype=np.float32)
    out = np.sin(polar) * (1 - 0.1 * np.cos(polar))
    hollows = 0.16 * np.exp(-((polar / 0.4) ** 2)) - 0.3 * np.exp(-(((np.pi - polar) / 0.45) ** 2))
    shape = np.stack(
        np.broadcast_arrays(out * np.cos(around), out * np.sin(around), hollows - 0.96 * np.cos(polar)), -1
    )
    outward = shape @ frames_about(axes)[:, None]
    ground, blushed = RIPE_SKINS[colour]
    ripe = ripeness[:, None, None]
    sunny = (1 + unit(shape) @ floats([0.8, 0, 0.6])) / 2  # evenly spread over the skin, from 0 to 1
    blush = smoothstep(-0.15, 0.15, 1.3 * blushed * ripe - 0.15 - (1 - sunny))
    colours = mix(mix(_UNRIPE, ground, ripe), _BLUSH, blush)
    uvs = np.stack(np.broadcast_arrays(around / (2 * np.pi), polar / np.pi), axis=-1)
    vertices = centres[:, None, None] + outward * diameters[:, None, None, None] / 2
    faces = grid_faces(rows, segments + 1)
    return batch_mesh(vertices, unit(outward), uvs, colours, faces, organs, [skin_material()])


class Blossom:
    """A five-petalled flower on most spurs, while the tree is in bloom."""

    def __init__(self, tree: Tree, day: float, spurs: Array, positions: Array) -> None:
        draws = uniforms(tree.seed, "blossom", spurs, 4)
        is_open = (draws[0] < 0.7) & (BLOOM[0] <= day < BLOOM[1])
        self.ids = spurs[is_open] + _FLOWER_SLOT
        self.axes = unit(floats([0, 0, 0.3]) + draws[1:, is_open].T - 0.5)
        self.centres = positions[is_open] + _STALK_M * self.axes

    def mesh(self, organs: Array) -> Mesh:
        around = np.linspace(2 * np.pi, 0, 21, dtype=np.float32)
        out = floats([[0.02], [1.0]]) * (0.35 + 0.65 * np.abs(np.sin(2.5 * around)) ** 0.5)
        shape = np.stack([out * np.cos(around), out * np.sin(around), 0.35 * out**2], axis=-1)
        points = self.centres[:, None, None] + _FLOWER_M / 2 * shape @ frames_about(self.axes)[:, None]
        colours = floats([[(0.75, 0.7, 0.3)], [(0.85, 0.72, 0.76)]])
        normals = self.axes[:, None, None]
        return batch_mesh(
            points, normals, shape[..., :2], colours, grid_faces(2, 21), organs, [petal_material()]
        )

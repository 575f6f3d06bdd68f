"""The leaves of all a tree's spurs."""

import numpy as np

from tomatoforge.lsystem.apple.materials import leaf_material
from tomatoforge.lsystem.apple.season import LEAF_FALL
from tomatoforge.lsystem.apple.variety import Tree
from tomatoforge.lsystem.mesh import Mesh
from tomatoforge.lsystem.plant import Detail
from tomatoforge.lsystem.surfaces import (
    Array,
    batch_mesh,
    floats,
    grid_faces,
    grid_normals,
    mix,
    smoothstep,
    unit,
)
from tomatoforge.lsystem.variation import uniforms

MOST_PER_SPUR = 12
_WIDTH = 0.6  # of the length
_ROWS = {"close": 7, "near": 5, "far": 3}
_AUTUMN = (0.3, 0.24, 0.03)


class Leaves:
    def __init__(self, tree: Tree, day: float, spurs: Array, positions: Array, frames: Array) -> None:
        """spurs: (n,) their first organ ids. positions: (n, 3). frames: (n, 3, 3), the heading first."""
        vigour = tree.leaves_per_spur * (0.5 + uniforms(tree.seed, "vigour", spurs, 1)[0])
        spur, place = np.nonzero(np.arange(MOST_PER_SPUR) + 0.5 < vigour[:, None])
        ids = spurs[spur] + 1 + place
        stays = uniforms(tree.seed, "fall", ids, 1)[0] >= smoothstep(*LEAF_FALL, day)
        spur, place, self.ids = spur[stays], place[stays], ids[stays]
        draws = uniforms(tree.seed, "leaf", self.ids, 12)
        self.length = floats(tree.leaf_length * (0.65 + 0.55 * draws[0]) * (0.15 + 0.85 * min(day / 45, 1)))
        around = floats(2.4 * place + spurs[spur] % 1009 + draws[1])[:, None]
        heading, left, up = frames[spur].transpose(1, 0, 2)
        outward = left * np.cos(around) + up * np.sin(around) + heading * (1.4 * draws[2, :, None] - 0.5)
        self.bases = (
            positions[spur] - heading * 0.05 * draws[3, :, None] + outward * 0.3 * self.length[:, None]
        )
        self.along = unit(outward + floats([0, 0, -1]) * (1.1 * draws[4, :, None] - 0.15))
        light = floats([0, 0, 1]) + 0.7 * unit(self.bases * floats([1, 1, 0])) + 1.5 * (draws[5:8].T - 0.5)
        self.across = unit(np.cross(self.along, light))
        self.fold, self.arch = tree.leaf_curl * (0.3 + 1.2 * draws[8]), 0.5 * draws[9] - 0.05
        yellow = 0.35 * tree.yellowing * smoothstep(90, 200, day) + smoothstep(190, 230, day)
        self.colours = mix(tree.leaf_colour, _AUTUMN, np.clip(yellow * 2 * draws[10] ** 2, 0, 1))
        self.colours *= 0.75 + 0.5 * draws[11, :, None]

    @property
    def centres(self) -> Array:
        return self.bases + self.along * self.length[:, None] / 2

    @property
    def area(self) -> float:
        """Of ellipses, in square metres."""
        return float(np.pi / 4 * _WIDTH * np.square(self.length).sum())

    def mesh(self, detail: Detail, organs: Array) -> Mesh:
        rows = _ROWS[detail]
        v = floats((1 - np.cos(np.linspace(0.15, np.pi, rows))) / 2)[:, None]
        # A blade of three rows is a rhombus, and is widened to keep its area.
        half_width = _WIDTH / 2 * (1.4 if rows == 3 else 1) * (np.abs(np.sin(np.pi * v**0.9)) ** 0.7 + 0.01)
        x = floats([-1, 0, 1]) * half_width
        rise = self.fold[:, None, None] * np.abs(x) - self.arch[:, None, None] * v**2
        local = np.stack(np.broadcast_arrays(x, v, rise), axis=-1) * self.length[:, None, None, None]
        axes = np.stack([self.across, self.along, np.cross(self.across, self.along)], axis=1)
        points = local @ axes[:, None] + self.bases[:, None, None]
        uvs = np.stack(np.broadcast_arrays(0.5 + x, 0.99 * v), axis=-1)
        colours = self.colours[:, None, None]
        return batch_mesh(
            points, grid_normals(points), uvs, colours, grid_faces(rows, 3), organs, [leaf_material()]
        )

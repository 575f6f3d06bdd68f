"""All of a plant's leaflets, meshed at once from templates."""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from tomatoforge.lsystem.mesh import Mesh
from tomatoforge.lsystem.plant import Detail
from tomatoforge.lsystem.surfaces import Array, batch_mesh, floats, mix, smoothstep, unit
from tomatoforge.lsystem.tomato import blades as grids
from tomatoforge.lsystem.tomato.blades import OUTLINES, POSES, Grid, blade_areas, blades
from tomatoforge.lsystem.tomato.individual import Individual
from tomatoforge.lsystem.tomato.materials import SPOTTED, YELLOWING, leaf_materials
from tomatoforge.lsystem.tomato.modules import COTYLEDON_KEY
from tomatoforge.lsystem.turtle import Placed
from tomatoforge.lsystem.variation import Chance, uniforms

FLOOR_M = 0.004  # leaves that reach the ground lie on it
_MANY_LARGE = 230  # leaflets; a leafier plant takes the second set of grids
_GRIDS = {  # for large, small and tiny leaflets
    "close": ((grids.FINEST, grids.ROUNDED, grids.MEDIUM), (grids.FINER, grids.ROUNDED, grids.COARSE)),
    "near": ((grids.FINE, grids.COARSE, grids.COARSEST), (grids.MEDIUM, grids.COARSE, grids.COARSEST)),
    "far": ((grids.COARSE, grids.COARSEST, grids.COARSEST),) * 2,
}
# Turns about the stalk that a leaflet tries in order to get clear of a fruit: degrees of pitch and yaw.
_DODGES = Rotation.from_euler(
    "xz",
    [(25, 0), (-30, 0), (0, 35), (0, -35), (55, 0), (-65, 0), (20, 75), (20, -75), (95, 0)],
    degrees=True,
).as_matrix()


class Foliage:
    def __init__(self, plant: Individual, placed: Placed) -> None:
        rows = np.array([(m.organ, m.key, m.length, m.age, m.curl, m.shade) for m in placed.modules])
        ids, keys = rows[:, :2].astype(np.int64).T
        length, age, curl, shade = rows[:, 2:].astype(np.float32).T
        cut, pose, width, tint, light, look, ageing = uniforms(plant.seed, "leaflet", ids * 128 + keys + 1, 7)
        is_cotyledon = keys == COTYLEDON_KEY

        self.ids, self.length, self.positions = ids, length, placed.positions
        largest = np.zeros(len(ids), np.float32)
        leaf = np.unique(ids, return_inverse=True)[1]
        np.maximum.at(largest, leaf, length)
        is_main = length > 0.48 * largest[leaf]
        self.size_class = np.where(is_main & (length > min(0.04, length.max() / 3)), 0, 1 + (length < 0.022))
        # The small leaflets between the main ones are nearly entire.
        lobing = (0.25 + 0.6 * plant.lobing + 0.45 * (cut - 0.5)) * np.where(is_main, 1, 0.18)
        outline = np.where(is_cotyledon, 0, np.clip(lobing * OUTLINES, 0, OUTLINES - 1).astype(int))
        self.template = outline * POSES + np.clip((curl + 0.6 * pose - 0.35) * POSES, 0, POSES - 1).astype(
            int
        )
        width = plant.leaflet_width * (0.88 + 0.24 * width) * (0.7 + 0.3 * smoothstep(0, 14, age))
        self.width = np.where(is_cotyledon, 0.42, width * np.where(is_main, 1, 1.1)).astype(np.float32)
        heading, left, up = placed.frames.transpose(1, 0, 2)
        self.frames = np.stack([-left, heading, up], axis=1)

        worn = plant.wear * smoothstep(18, 55, age) * (0.4 + 1.2 * ageing) * shade**2
        usual = Chance.of(plant.seed, "leaf surface").randrange(3)
        healthy = (usual + (look > 0.75)) % 3
        self.material = np.where(worn > 0.42, np.where(look < 0.6, YELLOWING, SPOTTED), healthy)
        green = floats(plant.leaf_colour) * mix((1.5, 1.3, 0.9), (1, 1, 1), smoothstep(2, 20, age))
        green *= (shade * (0.9 + 0.2 * light))[:, None] * mix((0.9, 1, 1.1), (1.1, 1, 0.9), tint)
        self.colour = mix(green, (0.3, 0.3, 0.035), 0.7 * smoothstep(0.3, 1.1, worn))
        self.edge_colour = mix(self.colour, (0.26, 0.17, 0.05), smoothstep(0.55, 1.0, worn))

    @property
    def centres(self) -> Array:
        return self.positions + 0.4 * self.length[:, None] * self.frames[:, 1]

    @property
    def area(self) -> float:
        """One side of all leaflets, in square metres."""
        return float((blade_areas()[self.template] * self.length**2 * self.width).sum())

    @property
    def top(self) -> float:
        """The height of the highest leaflet's highest point."""
        highest = np.flatnonzero(self.positions[:, 2] + self.length >= self.positions[:, 2].max())
        vertices = blades(grids.FINE).vertices[self.template[highest]]
        return float(self._place(vertices, highest, self.frames[highest])[..., 2].max())

    def dodge(self, centres: Array, radii: Array) -> None:
        """Swing leaflets out of the spheres (n, 3), (n,) that they cut; those that stay stuck are stunted."""
        if not len(centres):
            return
        spheres, radii = KDTree(centres), np.append(radii, 0)
        probes = blades(grids.ROUNDED).vertices

        def cuts(chosen: Array, frames: Array) -> Array:
            points = self._place(probes[self.template[chosen]], chosen, frames)
            distance, sphere = spheres.query(points, distance_upper_bound=radii.max())
            return (distance < radii[sphere]).any(axis=1)

        stuck = np.flatnonzero(spheres.query(self.centres)[0] < 0.65 * self.length + radii.max())
        stuck = stuck[cuts(stuck, self.frames[stuck])]
        for turn in _DODGES:
            turned = turn.T.astype(np.float32) @ self.frames[stuck]
            still = cuts(stuck, turned)
            self.frames[stuck[~still]] = turned[~still]
            stuck = stuck[still]
        self.length[stuck] *= 0.3

    def meshes(self, detail: Detail, organs: Array) -> list[Mesh]:
        """organs: (n,) each leaflet's row in the plant's table."""
        by_size = _GRIDS[detail][int((self.size_class == 0).sum() > _MANY_LARGE)]
        return [self._mesh(grid, self.size_class == size, organs) for size, grid in enumerate(by_size)]

    def _scale(self, chosen: Array) -> Array:
        width = self.width[chosen]
        return np.stack([width, np.ones_like(width), (1 + width) / 2], axis=1)[:, :, None]

    def _place(self, vertices: Array, chosen: Array, frames: Array) -> Array:
        placed = vertices @ (frames * self._scale(chosen) * self.length[chosen, None, None])
        placed += self.positions[chosen, None]
        return placed

    def _mesh(self, grid: Grid, chosen: Array, organs: Array) -> Mesh:
        shapes, template, frames = blades(grid), self.template[chosen], self.frames[chosen]
        vertices = self._place(shapes.vertices[template], chosen, frames)
        # Squashed, not cut off, so that leaves on the ground do not share one plane.
        height = vertices[..., 2]
        low = height < 5 * FLOOR_M
        height[low] = FLOOR_M + 4 * FLOOR_M / (1 + (5 * FLOOR_M - height[low]) / (4 * FLOOR_M))
        # Where the edge is the only column, it stands for half of the blade.
        edge = shapes.margin[:, None] ** 3 * (1 if grid.columns > 1 else 0.5)
        colours = np.hstack([1 - edge, edge]) @ np.stack(
            [self.colour[chosen], self.edge_colour[chosen]], axis=1
        )
        normals = unit(shapes.normals[template] @ (frames / self._scale(chosen)))
        uvs, material = shapes.uvs[template], self.material[chosen]
        return batch_mesh(
            vertices, normals, uvs, colours, shapes.faces, organs[chosen], leaf_materials(), material
        )

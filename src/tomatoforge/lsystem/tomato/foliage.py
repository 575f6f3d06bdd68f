"""All of a plant's leaflets, meshed at once from templates."""

import numpy as np

from tomatoforge.lsystem.mesh import Mesh
from tomatoforge.lsystem.plant import Detail
from tomatoforge.lsystem.surfaces import Array, batch_mesh, mix, smoothstep, unit
from tomatoforge.lsystem.tomato import blades as templates
from tomatoforge.lsystem.tomato.blades import OUTLINES, POSES, blade_areas, blades
from tomatoforge.lsystem.tomato.individual import Individual
from tomatoforge.lsystem.tomato.interpretation import COTYLEDON_KEY
from tomatoforge.lsystem.tomato.materials import SPOTTED, YELLOWING, leaf_materials
from tomatoforge.lsystem.turtle import Placed
from tomatoforge.lsystem.variation import Chance, uniforms

FLOOR_M = 0.004  # leaves that reach the ground lie on it
_SMALL_M = 0.05
_GRIDS = {  # for large leaflets, and for small ones
    "close": (templates.FINEST, templates.FINE),
    "near": (templates.FINE, templates.COARSE),
    "far": (templates.COARSE, templates.COARSEST),
}


class Foliage:
    def __init__(self, plant: Individual, placed: Placed) -> None:
        rows = np.array([(m.organ, m.key, m.length, m.age, m.curl, m.shade) for m in placed.modules])
        ids, keys = rows[:, :2].astype(np.int64).T
        length, age, curl, shade = rows[:, 2:].astype(np.float32).T
        cut, pose, width, tint, light, look, ageing = uniforms(plant.seed, "leaflet", ids * 128 + keys + 1, 7)
        is_cotyledon = keys == COTYLEDON_KEY

        self.ids, self.length, self.positions = ids, length, placed.positions
        # Small leaflets of a grown leaf are nearly entire.
        largest = np.zeros(len(ids), np.float32)
        leaf = np.unique(ids, return_inverse=True)[1]
        np.maximum.at(largest, leaf, length)
        lobing = (0.25 + 0.6 * plant.lobing + 0.45 * (cut - 0.5)) * smoothstep(
            0.1, 0.65, length / largest[leaf]
        )
        outline = np.where(is_cotyledon, 0, np.clip(lobing * OUTLINES, 0, OUTLINES - 1).astype(int))
        self.template = outline * POSES + np.clip((curl + 0.6 * pose - 0.35) * POSES, 0, POSES - 1).astype(
            int
        )
        width = plant.leaflet_width * (0.88 + 0.24 * width) * (0.7 + 0.3 * smoothstep(0, 14, age))
        self.width = np.where(is_cotyledon, 0.42, width).astype(np.float32)
        heading, left, up = placed.frames.transpose(1, 0, 2)
        self.frames = np.stack([-left, heading, up], axis=1)

        worn = plant.wear * smoothstep(18, 55, age) * (0.4 + 1.2 * ageing) * shade**2
        usual = Chance.of(plant.seed, "leaf surface").randrange(3)
        self.material = np.where(
            worn > 0.42, np.where(look < 0.6, YELLOWING, SPOTTED), (usual + (look > 0.75)) % 3
        )
        green = np.float32(plant.leaf_colour) * mix((1.5, 1.3, 0.9), (1, 1, 1), smoothstep(2, 20, age))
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

    def meshes(self, detail: Detail, organs: Array) -> list[Mesh]:
        """organs: (n,) each leaflet's row in the plant's table."""
        is_large = self.length > min(_SMALL_M, 0.5 * self.length.max())
        groups = zip(_GRIDS[detail], (is_large, ~is_large), strict=True)
        return [self._mesh(blades(grid), chosen, organs) for grid, chosen in groups]

    def _mesh(self, shapes: templates.Blades, chosen: Array, organs: Array) -> Mesh:
        template, frames, width = self.template[chosen], self.frames[chosen], self.width[chosen]
        scale = np.stack([width, np.ones_like(width), (1 + width) / 2], axis=1)[:, :, None]
        vertices = shapes.vertices[template] @ (frames * scale * self.length[chosen, None, None])
        vertices += self.positions[chosen, None]
        # Squashed, not cut off, so that leaves on the ground do not share one plane.
        height = vertices[..., 2]
        low = height < 5 * FLOOR_M
        height[low] = FLOOR_M + 4 * FLOOR_M / (1 + (5 * FLOOR_M - height[low]) / (4 * FLOOR_M))
        edge = shapes.margin[:, None] ** 3
        colours = np.hstack([1 - edge, edge]) @ np.stack(
            [self.colour[chosen], self.edge_colour[chosen]], axis=1
        )
        normals = unit(shapes.normals[template] @ (frames / scale))
        uvs, material = shapes.uvs[template], self.material[chosen]
        return batch_mesh(
            vertices, normals, uvs, colours, shapes.faces, organs[chosen], leaf_materials(), material
        )

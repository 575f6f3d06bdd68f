"""Putting an orchard together."""

import numpy as np
from numpy.typing import NDArray

from tomatoforge.core.seeds import stream
from tomatoforge.generator.scene import Scene
from tomatoforge.generator.scenes.lighting import LightSettings, draw_lighting
from tomatoforge.generator.scenes.orchard import ground
from tomatoforge.generator.scenes.orchard.settings import OrchardSettings
from tomatoforge.generator.scenes.orchard.trellis import trellis
from tomatoforge.generator.scenes.own_props import scatter_own_props
from tomatoforge.generator.scenes.pool import CropSettings, grow_pool
from tomatoforge.generator.scenes.rows import Stretch, plant_rows
from tomatoforge.lsystem.mesh import Mesh, join


def build_orchard(
    site: OrchardSettings,
    crop: CropSettings,
    light: LightSettings,
    viewpoints: NDArray[np.float64],
    seed: int,
) -> Scene:
    random = stream(seed, "orchard")
    spacing, strip, grass_height, fallen = (
        random.uniform(*r)
        for r in (site.rows.row_spacing, site.strip_width, site.grass_height, site.fallen_fruit)
    )
    green = ground.grass_colour(random)
    specimens = grow_pool(crop, site.rows.plants_per_row, seed)

    def fittings(stretch: Stretch) -> Mesh:
        # Each has its own stream, so that a row's short last stretch matches the others.
        dropping = [
            member.pose.position[0]
            for member in stretch.members
            if (specimens[member.specimen].organs.ripeness > 0).any()
        ]
        return join(
            [
                *trellis(site, stretch, stream(seed, "trellis")),
                ground.bare_strip(stretch.length, strip, stream(seed, "strip")),
                ground.grass(stretch.length, spacing, strip, grass_height, green, stream(seed, "grass")),
                ground.fallen_fruit(np.array(dropping), fallen, stream(seed, "fallen")),
            ]
        )

    rows = site.rows.model_copy(update={"row_spacing": (spacing, spacing)})
    planting = plant_rows(rows, specimens, 0.0, fittings, viewpoints, stream(seed, "rows"))
    surroundings = [
        ground.turf(green, random),
        *scatter_own_props(site.props, planting.aisle, stream(seed, "props")),
    ]
    bearing, lamp_height = random.uniform(*site.rows.bearing), site.trellis_height[1] + 1
    lighting, time = draw_lighting(light, bearing, 0.0, lamp_height, stream(seed, "light"))
    return planting.scene(specimens, join(surroundings), lighting, time)

"""Putting a greenhouse together."""

import numpy as np
from numpy.typing import NDArray

from tomatoforge.core.seeds import stream
from tomatoforge.generator.scene import Scene
from tomatoforge.generator.scenes.greenhouse import beds, house
from tomatoforge.generator.scenes.greenhouse.clutter import clutter
from tomatoforge.generator.scenes.greenhouse.settings import GreenhouseSettings
from tomatoforge.generator.scenes.greenhouse.supports import supports
from tomatoforge.generator.scenes.lighting import LightSettings, draw_lighting
from tomatoforge.generator.scenes.own_props import scatter_own_props
from tomatoforge.generator.scenes.pool import CropSettings, grow_pool
from tomatoforge.generator.scenes.rows import Stretch, plant_rows
from tomatoforge.generator.scenes.shapes import copies, grid
from tomatoforge.lsystem.mesh import Mesh, join
from tomatoforge.lsystem.source import LOWEST_WIRE_M

_HEADROOM = 0.35  # metres between the plants' heads and the wire, where there is room


def build_greenhouse(
    site: GreenhouseSettings,
    crop: CropSettings,
    light: LightSettings,
    viewpoints: NDArray[np.float64],
    seed: int,
) -> Scene:
    random = stream(seed, "greenhouse")
    bed = site.bed.draw(random)
    gutter, wire, eaves = (
        random.uniform(*r) for r in (site.gutter_height, site.wire_height, site.ceiling_height)
    )
    base = beds.base_height(bed, gutter)
    lower_at = max(wire - base - _HEADROOM, LOWEST_WIRE_M)
    specimens = grow_pool(crop, site.rows.plants_per_row, seed, lower_at)

    def fittings(stretch: Stretch) -> Mesh:
        same = stream(seed, "fittings")  # so that a row's short last stretch matches the others
        return join([*beds.containers(bed, stretch, same), *supports(specimens, stretch, wire, same)])

    planting = plant_rows(site.rows, specimens, base, fittings, viewpoints, stream(seed, "rows"))
    footprint = house.Footprint.around(planting, eaves)
    frame = house.glasshouse if site.house.draw(random) == "glasshouse" else house.tunnel
    fixtures = beds.row_fixtures(bed, planting, gutter, wire, random)
    surroundings = [
        *house.floor(footprint, random),
        *frame(footprint, random),
        copies(fixtures, grid(0, planting.row_lines, 0)),
        *clutter(planting.aisle, random.uniform(*site.clutter), stream(seed, "clutter")),
        *scatter_own_props(site.props, planting.aisle, stream(seed, "props")),
    ]
    bearing, haze = random.uniform(*site.rows.bearing), random.uniform(*site.haze)
    lighting, time = draw_lighting(light, bearing, haze, eaves - 0.6, stream(seed, "light"))
    return planting.scene(specimens, join(surroundings), lighting, time)

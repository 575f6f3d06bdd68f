"""The poles, wires, stakes and drip line of a stretch of a row."""

import numpy as np

from tomatoforge.generator.scenes.finishes import finish
from tomatoforge.generator.scenes.orchard.settings import OrchardSettings
from tomatoforge.generator.scenes.rows import Stretch
from tomatoforge.generator.scenes.shapes import bars, grid
from tomatoforge.lsystem.mesh import Mesh

_LOWEST_WIRE = 0.6  # metres


def trellis(site: OrchardSettings, stretch: Stretch, random: np.random.Generator) -> list[Mesh]:
    top, half = random.uniform(*site.trellis_height), stretch.length / 2
    trees = np.array([member.pose.position[0] for member in stretch.members])
    steel = finish(random, "metal", "zinc", "grey")
    pole = finish(random, str(random.choice(["fibre", "concrete"])), "grey", "sand", "earth", "cream")
    # Poles stand midway between two trees.
    poles = ((trees[1:] + trees[:-1]) / 2)[random.integers(2) :: random.integers(4, 8)]
    heights = np.linspace(_LOWEST_WIRE, top, round(random.uniform(*site.wires)))
    drip = random.choice([0.02, 0.45])
    meshes = [
        bars(grid(poles, 0, 0), grid(poles, 0, top + 0.2), random.uniform(0.03, 0.055), pole, 8),
        bars(grid(-half, 0.04, heights), grid(half, 0.04, heights), 0.0015, steel, 4),
        bars((-half, 0.07, drip), (half, 0.07, drip), 0.008, finish(random, "plastic", "black")),
    ]
    if random.random() < site.staked_share:
        stake = steel if random.random() < 0.5 else finish(random, "fibre", "straw", "sand", "grey")
        around = random.uniform(0, 2 * np.pi, len(trees))
        feet = grid(trees + 0.06 * np.cos(around), 0.06 * np.sin(around), 0)
        meshes.append(bars(feet, grid(trees, 0.03, top - 0.3), random.uniform(0.008, 0.014), stake))
    return meshes

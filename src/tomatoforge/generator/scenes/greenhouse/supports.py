"""The twine, clips and stakes that hold up each stem."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tomatoforge.generator.scenes.finishes import finish
from tomatoforge.generator.scenes.rows import Stretch
from tomatoforge.generator.scenes.shapes import bars, evenly, grid, pipe
from tomatoforge.lsystem.mesh import Mesh
from tomatoforge.lsystem.plant import Plant


def supports(
    specimens: Sequence[Plant], stretch: Stretch, wire_height: float, random: np.random.Generator
) -> list[Mesh]:
    twine = finish(random, "fibre", "white", "white", "straw", "black", "blue", "orange", "green", tile=0.05)
    plastic = finish(random, "plastic", "white", "white", "black", "green", "orange")
    cane = finish(random, "fibre", "straw", "green", "zinc", tile=0.2)
    staked, clipped, turn_length = random.random() < 0.2, random.random() < 0.6, random.uniform(0.2, 0.5)
    meshes = []
    for member in stretch.members:
        for stem in specimens[member.specimen].stems:
            centres, radii, lengths = _resampled(member.pose.apply(stem[:, :3]), stem[:, 3])
            upright = np.linalg.norm(centres[-1, :2] - centres[0, :2]) < 0.35
            if staked and upright:
                foot = centres[0] + (0.03, 0.01, -0.05)
                meshes.append(bars(foot, (*centres[-1, :2] + 0.02, centres[-1, 2] + 0.3), 0.006, cane, 8))
            else:
                phase = 2 * np.pi * (lengths / turn_length + random.random())
                wound = centres + (radii + 0.001)[:, None] * grid(np.cos(phase), np.sin(phase), 0)
                hook = (wound[-1, 0] + 0.05, member.pose.position[1], max(wire_height, wound[-1, 2] + 0.05))
                meshes.append(pipe(np.vstack([wound, hook]), 0.0011, twine, 4))
            if clipped and len(centres) > 8:
                around = np.linspace(0, 2 * np.pi, 11)
                rings = centres[7::10, None] + 0.012 * grid(
                    np.cos(around), np.sin(around), 0.3 * np.cos(around)
                )
                meshes.append(pipe(rings, 0.0022, plastic, 4))
    return meshes


def _resampled(
    points: NDArray[np.float32], radii: NDArray[np.float32]
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
    """Points, radii and distances along a stem, every 3 cm."""
    along = np.concatenate([[0], np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()])
    lengths = evenly(0, max(along[-1], 0.01), 0.03)
    return (
        np.column_stack([np.interp(lengths, along, axis) for axis in points.T]),
        np.interp(lengths, along, radii),
        lengths,
    )

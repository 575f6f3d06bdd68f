"""The turf, and along each stretch of a row its bare strip, grass and fallen fruit."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from tomatoforge.generator.scenes.finishes import finish, mottle
from tomatoforge.generator.scenes.shapes import Finish, evenly, grid, sheet
from tomatoforge.lsystem import Material, Mesh, noise_texture
from tomatoforge.lsystem.apple.fruit import RIPE_SKINS, apple_mesh
from tomatoforge.lsystem.surfaces import batch_mesh, mix, unit

Colour = NDArray[np.float32]

_LUSH, _DRY = (0.1, 0.2, 0.025), (0.3, 0.27, 0.1)
_TUFTS_PER_M2, _BLADES_PER_TUFT = 110, 7
_HORIZON = 300  # metres
_BLADE = Material("grass", roughness=0.55, specular=0.02, translucency=0.35)


def grass_colour(random: np.random.Generator) -> Colour:
    return mix(_LUSH, _DRY, random.random() ** 2.5) * np.float32(random.uniform(0.75, 1.25))


def turf(colour: Colour, random: np.random.Generator) -> Mesh:
    """Out to the horizon, with finer patches near the middle."""
    steps = np.sinh(np.linspace(-4, 4, 96)) / np.sinh(4) * _HORIZON
    shade = 1 + 0.15 * mottle(random, (96, 96), 1.0)[..., None] * np.array([1.3, 0.8, 1.0])
    return sheet(grid(steps[:, None], steps, 0), Finish(_turf_material(), tuple(colour), 1.3), shade)


@cache
def _turf_material() -> Material:
    texture = noise_texture("turf", 22, contrast=0.35, relief=0.004)
    return Material("turf", roughness=0.9, specular=0.01, texture=texture)


def bare_strip(length: float, width: float, random: np.random.Generator) -> Mesh:
    along = evenly(-length / 2, length / 2, 0.12)[:, None]
    across = np.linspace(-0.5, 0.5, 7)
    ragged = 1 + 0.12 * mottle(random, (len(along), 7), 1.5)
    points = grid(along, across * width * ragged, 0.03 * (1 - 4 * across**2) + 0.002)
    soil = finish(random, "soil", "earth", "earth", "sand", "straw")
    return sheet(points, soil, 0.8 + 0.12 * mottle(random, ragged.shape, 1.0)[..., None])


def grass(
    length: float, spacing: float, strip: float, height: float, colour: Colour, random: np.random.Generator
) -> Mesh:
    """Tufts from the middle of one alley to the middle of the next. A few are weeds on the bare strip."""
    tufts = random.uniform(-0.5, 0.5, (round(_TUFTS_PER_M2 * length * spacing), 2)) * (length, spacing)
    weedy = 0.5 * random.random() ** 3
    tufts = tufts[(np.abs(tufts[:, 1]) > strip / 2) | (random.random(len(tufts)) < weedy)]
    shape = (len(tufts), _BLADES_PER_TUFT)
    x, y = np.moveaxis(tufts[:, None] + random.normal(0, 0.025, (*shape, 2)), 2, 0)
    feet = grid(x, y, 0)
    tall = height * random.lognormal(0, 0.3, (len(tufts), 1)) * random.uniform(0.5, 1.1, shape)
    rise = grid(random.normal(0, 0.4, shape), random.normal(0, 0.4, shape), 1) * tall[..., None]
    side = 0.005 * unit(grid(random.normal(0, 1, shape), random.normal(0, 1, shape), 0))
    corners = np.stack([feet - side, feet + side, feet + rise], axis=2).reshape(-1, 3, 3)
    normals = unit(np.cross(side, rise)).reshape(-1, 1, 3)
    colours = mix(1.2 * colour, _DRY, random.random((len(tufts), 1)) ** 5 * random.random(shape))
    face, organs = np.array([[0, 1, 2]]), np.zeros(len(corners))
    return batch_mesh(corners, normals, np.zeros(2), colours.reshape(-1, 1, 3), face, organs, [_BLADE])


def fallen_fruit(trees: NDArray[np.float64], mean: float, random: np.random.Generator) -> Mesh:
    """Around the (n,) places along the row of the trees that drop them, `mean` to each."""
    places = trees.repeat(random.poisson(mean * random.exponential(1, len(trees))))
    count = len(places)
    diameters = random.uniform(0.055, 0.08, count)
    centres = grid(
        places + random.normal(0, 0.3, count), random.normal(0, 0.35, count), diameters / 2 + 0.015
    )
    axes, colour = unit(random.normal(0, 1, (count, 3))), str(random.choice(["red", *RIPE_SKINS]))
    return apple_mesh(centres, axes, diameters, colour, random.uniform(0.6, 1, count), 10, np.zeros(count))

"""The sun's place in the sky, and the light of sun, sky and clouds under a cover."""

import numpy as np
from numpy.typing import NDArray

from tomatoforge.generator.light import Lighting, Sun, sky_directions
from tomatoforge.generator.scenes.finishes import mottle

_SKY_SIZE = 192
_SUN_RADIUS = 0.0047  # radians
_EXTINCTION = np.array([0.13, 0.18, 0.28])  # per air mass, for red, green and blue
_ZENITH, _HORIZON = np.array([0.5, 0.8, 1.55]), np.array([1.55, 1.75, 2.0])


def sun_direction(latitude: float, day_of_year: float, hour: float, bearing: float) -> NDArray[np.float64]:
    """(3,) towards the sun at a local solar `hour`, where +X points `bearing` degrees east of north."""
    declination = np.radians(23.44) * np.sin(2 * np.pi * (284 + day_of_year) / 365)  # Cooper's formula
    place, past_noon, turn = np.radians([latitude, 15 * (hour - 12), bearing])
    east = -np.cos(declination) * np.sin(past_noon)
    north = np.cos(place) * np.sin(declination) - np.sin(place) * np.cos(declination) * np.cos(past_noon)
    up = np.sin(place) * np.sin(declination) + np.cos(place) * np.cos(declination) * np.cos(past_noon)
    return np.array(
        [east * np.sin(turn) + north * np.cos(turn), north * np.sin(turn) - east * np.cos(turn), up]
    )


def daylight(sun: NDArray[np.float64], cloud: float, haze: float, random: np.random.Generator) -> Lighting:
    """`cloud` runs from clear to overcast, and `haze` from clear glass to a fully diffusing cover."""
    directions = sky_directions(_SKY_SIZE)
    height, towards_sun = directions[..., 2:], (directions @ sun)[..., None]
    # Each texel's part in the light that falls on level ground.
    area = (1 + height) ** 2 * (2 / _SKY_SIZE) ** 2 * height * _above_horizon()

    def carrying(radiance: NDArray, irradiance: NDArray | float) -> NDArray:
        return radiance * irradiance / (radiance * area).sum(axis=(0, 1)).mean()

    beam = 4.0 * np.exp(-_EXTINCTION / max(sun[2], 0.08))
    clouds = np.sum([mottle(random, (_SKY_SIZE,) * 2, scale) * scale**0.8 for scale in (10, 4, 1.5)], 0) / 7.2
    cover = np.clip(0.5 + 0.9 * clouds[..., None] + 5 * (cloud - 0.5), 0, 1)
    blue = _ZENITH + (_HORIZON - _ZENITH) * (1 - height) ** 3 + np.exp(8 * (towards_sun - 1))
    grey = (1.6 + 1.6 * height + 0.25 * clouds[..., None]) * np.array([0.97, 1.0, 1.05])
    sky = carrying(blue + cover * (grey - blue), (0.65 + 0.7 * cloud) * np.sqrt(sun[2]))
    beam *= (1 - cloud**2) ** 2

    # Hedges and buildings stand around the horizon.
    skyline = 0.07 + 0.035 * mottle(random, (_SKY_SIZE, _SKY_SIZE), 2.5)[..., None]
    hedge = (
        sky.mean()
        * np.array([0.12, 0.18, 0.08])
        * np.exp(0.4 * mottle(random, (_SKY_SIZE, _SKY_SIZE), 0.7))[..., None]
    )
    sky = np.where(height < skyline * random.uniform(0, 1.6), hedge, sky)

    # A diffusing cover turns the sky and most of the beam into a glow, and widens what is left of the sun.
    scattered = (sky * area).sum(axis=(0, 1)) + 0.75 * beam * sun[2]
    glow = carrying(0.6 + 0.4 * height + 1.5 * np.exp(3 * (towards_sun - 1)), scattered)
    x, y, z = sun.tolist()
    red, green, blue_beam = (beam * (1 - 0.75 * haze)).tolist()
    key = Sun((x, y, z), (red, green, blue_beam), _SUN_RADIUS + 0.3 * haze**2 + 0.1 * cloud**2)
    return Lighting((sky + haze * (glow - sky)).astype(np.float32), key)


def _above_horizon() -> NDArray[np.bool_]:
    steps = ((np.arange(_SKY_SIZE) + 0.5) * 2 / _SKY_SIZE - 1) ** 2
    return (steps + steps[:, None] < 1)[..., None]

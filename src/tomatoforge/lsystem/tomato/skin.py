"""The colour of a fruit's skin as it ripens, in linear light."""

import numpy as np

from tomatoforge.lsystem.surfaces import Array, floats, mix, smoothstep
from tomatoforge.lsystem.tomato.individual import Individual
from tomatoforge.lsystem.variation import Chance

# The body and the shoulders.
_UNRIPE = {
    "pale": ((0.42, 0.52, 0.19), (0.33, 0.46, 0.12)),
    "green": ((0.27, 0.42, 0.075), (0.19, 0.34, 0.045)),
    "dark": ((0.15, 0.29, 0.07), (0.075, 0.18, 0.035)),
    "shouldered": ((0.33, 0.46, 0.12), (0.06, 0.16, 0.025)),
    "striped": ((0.27, 0.41, 0.11), (0.13, 0.26, 0.05)),
}
# The skin as it turns, part coloured, ripe and fully ripe.
_RIPE = {
    "red": ((0.52, 0.31, 0.05), (0.66, 0.16, 0.03), (0.6, 0.05, 0.018), (0.48, 0.022, 0.012)),
    "pink": ((0.56, 0.38, 0.13), (0.7, 0.22, 0.1), (0.64, 0.085, 0.06), (0.52, 0.04, 0.042)),
    "orange": ((0.55, 0.44, 0.06), (0.72, 0.36, 0.03), (0.78, 0.24, 0.015), (0.76, 0.18, 0.01)),
    "yellow": ((0.52, 0.5, 0.08), (0.68, 0.54, 0.05), (0.78, 0.52, 0.025), (0.8, 0.45, 0.015)),
    "dark": ((0.26, 0.19, 0.03), (0.3, 0.11, 0.018), (0.25, 0.048, 0.012), (0.17, 0.026, 0.009)),
}
_TURNS = (-0.55, 0.0, 0.35, 0.95, 2.2)  # local maturity of green and of the four colours above


def skin_colours(plant: Individual, ripening: Array, area: Array, streaks: Array, light: Array) -> Array:
    """(n, rows, columns, 3).

    ripening: (n,) from `Individual.ripening`. area: (rows,) share of the skin below each row.
    streaks: (n, rows, columns) about ±1, which makes the front of colour uneven. light: (n,) from 0 to 1.
    """
    chance = Chance.of(plant.seed, "skin")
    tint = floats([chance.uniform(0.85, 1.15), 1, chance.uniform(0.7, 1.25)]) * chance.uniform(0.85, 1.12)
    body, shoulder = floats(_UNRIPE[plant.unripe_colour]) * tint
    ripe = floats(_RIPE[plant.ripe_colour]) * floats([1, chance.uniform(0.8, 1.25), chance.uniform(0.8, 1.3)])
    evenness = chance.uniform(0.35, 0.65)
    ripening = ripening[:, None, None]
    height = area[:, None] + 0.4 * streaks * (area * (1 - area))[:, None]

    shoulders = smoothstep(0.45, 0.95, height)
    # Young fruit are darker, and pale as they fill.
    colours = mix(body, shoulder, shoulders) * mix(
        (0.62, 0.75, 0.6), (1.05, 1, 1), smoothstep(-4.5, -0.5, ripening)
    )
    # The front of colour lies where the share of skin below it equals the ripeness, and sharpens as it rises.
    maturity = (ripening - height) * (evenness + 2.6 * np.clip(ripening, 0, 1) ** 3)
    levels = np.linspace(_TURNS[0], _TURNS[-1], 256)
    ramp = np.stack([np.interp(levels, _TURNS[1:], channel) for channel in ripe.T], axis=1).astype(np.float32)
    level = np.clip((maturity - levels[0]) / (levels[1] - levels[0]), 0, 255).astype(np.uint8)
    turned = smoothstep(_TURNS[0], 0.15, maturity) * smoothstep(-0.5, 0.3, ripening)
    if plant.ripe_colour == "dark":
        turned *= 1 - 0.4 * shoulders
    return mix(colours, ramp[level], turned) * (0.78 + 0.2 * light)[:, None, None, None]

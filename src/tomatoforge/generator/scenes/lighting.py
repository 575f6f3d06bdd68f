"""Choosing a scene's time and light."""

from datetime import datetime, timedelta
from typing import Annotated

import numpy as np
from pydantic import NonNegativeFloat

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.settings import Range, Settings, Weights, span
from tomatoforge.generator.light import Flash, Lamps, Lighting
from tomatoforge.generator.scenes.daylight import daylight, sun_direction

_LOWEST_SUN = np.sin(np.radians(5))
_NEW_YEAR = datetime(2001, 1, 1)  # any common year serves: only the day and hour mean anything
_LAMP_COLOURS = {"sodium": (1.9, 0.95, 0.2), "led": (1.8, 0.45, 1.05)}
_NIGHT_SKY = np.array([0.012, 0.014, 0.02], np.float32)


class SourceWeights(Weights):
    day: NonNegativeFloat = 0.91
    """Sun and sky."""
    sodium: NonNegativeFloat = 0.025
    """High-pressure sodium lamps at night."""
    led: NonNegativeFloat = 0.025
    """Pink LED lamps at night."""
    flash: NonNegativeFloat = 0.04
    """The camera's flash at night."""


class LightSettings(Settings):
    sources: SourceWeights = SourceWeights()
    """How often each lights a scene."""
    latitude: Annotated[Range, span(-90, 90)] = (22.0, 55.0)
    """Degrees north."""
    day_of_year: Annotated[Range, span(1, 365)] = (30.0, 335.0)
    """1 is the first of January."""
    hour: Annotated[Range, span(0, 24)] = (7.0, 17.0)
    """Local solar time of daylight scenes; the sun must stand at least 5° high."""
    cloud: Annotated[Range, span(0, 1)] = (0.0, 1.0)
    """From clear to overcast."""


def draw_lighting(
    settings: LightSettings, bearing: float, haze: float, lamp_height: float, random: np.random.Generator
) -> tuple[Lighting, str]:
    """The light and its ISO 8601 time, for rows that run `bearing` degrees east of north."""
    source = settings.sources.draw(random)
    if source != "day":
        time = _time(random.uniform(*settings.day_of_year), random.uniform(0, 2))
        return _night(source, lamp_height, random), time
    for _ in range(200):
        latitude, day, hour = (
            random.uniform(*r) for r in (settings.latitude, settings.day_of_year, settings.hour)
        )
        sun = sun_direction(latitude, round(day), hour, bearing)
        if sun[2] >= _LOWEST_SUN:
            return daylight(sun, random.uniform(*settings.cloud), haze, random), _time(day, hour)
    raise TomatoforgeError(
        "the sun is below 5° at this light.latitude, light.day_of_year and light.hour; change them, or "
        "choose lamps or a flash in light.sources"
    )


def _night(source: str, lamp_height: float, random: np.random.Generator) -> Lighting:
    if source == "flash":
        x, y = random.uniform(-0.06, 0.06, 2).tolist()
        return Lighting(np.tile(_NIGHT_SKY, (2, 2, 1)), Flash((x, y, 0.0), (1.0, 1.0, 1.0)))
    colour = _LAMP_COLOURS[source]
    # The roof and its screens send some of the lamps' light back down.
    sky = _NIGHT_SKY + np.array(colour, np.float32) * np.float32(random.uniform(0.03, 0.12))
    return Lighting(np.tile(sky, (2, 2, 1)), Lamps(lamp_height, random.uniform(1.5, 3.0), colour))


def _time(day_of_year: float, hour: float) -> str:
    return (_NEW_YEAR + timedelta(days=round(day_of_year) - 1, hours=hour)).isoformat(timespec="seconds")

"""Named stages of ripeness, which is the share of a fruit's surface that has coloured, from 0 to 1."""

from bisect import bisect_left

USDA_STAGES = ("green", "breaker", "turning", "pink", "light_red", "red")
_USDA_UPPER_BOUNDS = (0.0, 0.1, 0.3, 0.6, 0.9)

LABORO_STAGES = ("green", "half_ripened", "fully_ripened")
_LABORO_UPPER_BOUNDS = (0.3, 0.9)


def usda_stage(ripeness: float) -> str:
    return USDA_STAGES[bisect_left(_USDA_UPPER_BOUNDS, ripeness)]


def laboro_stage(ripeness: float) -> str:
    return LABORO_STAGES[bisect_left(_LABORO_UPPER_BOUNDS, ripeness)]

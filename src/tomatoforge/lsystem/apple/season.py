"""An apple tree's year, in days from bud break."""

from tomatoforge.core.settings import Range

YEAR = 365
BLOOM: Range = (22, 38)
PICKED = 205  # fruit is ripe 130 to 170 days after bloom
LEAF_FALL: Range = (215, 245)

STAGE_DAYS: dict[str, Range] = {
    "vegetative": (0, BLOOM[0] - 1),
    "flowering": (BLOOM[0], BLOOM[1] - 1),
    "fruiting": (BLOOM[1], 124),
    "ripening": (125, PICKED - 1),
    "dormant": (LEAF_FALL[1], YEAR - 1),
}


def stage_of(day: float) -> str:
    """A picked tree that still has leaves is vegetative."""
    return next((name for name, (first, last) in STAGE_DAYS.items() if first <= day < last + 1), "vegetative")

"""Growth stages. Each begins with an event in the plant itself, so a stage label is always true."""

from tomatoforge.core.settings import Range
from tomatoforge.lsystem.source import STAGES
from tomatoforge.lsystem.tomato.cultivar import Cultivar
from tomatoforge.lsystem.tomato.individual import BUD_DAYS, COTYLEDON_DAYS, INTERNODE_DAYS, Individual

_SEEDLING_LEAVES = 5  # the fifth true leaf ends the seedling stage
_FRUITING_DAYS = 14.0  # after the first flower opens, when its fruit is about half its final diameter
_HARVEST_DAYS = 14.0  # after the first colour
_SEASON_DAYS = 90.0  # offered for the last stage, which has no end


def _onsets(plastochron: float, leaves_before_truss: int, green_days: float) -> list[float]:
    """The days on which the stages begin. `lowered` also waits for the first lowering."""
    flowering = COTYLEDON_DAYS + leaves_before_truss * plastochron + BUD_DAYS
    vegetative = COTYLEDON_DAYS + (_SEEDLING_LEAVES - 1) * plastochron
    ripening = flowering + green_days
    return [0.0, vegetative, flowering, flowering + _FRUITING_DAYS, ripening, ripening + _HARVEST_DAYS]


def stage_of(plant: Individual, days: float, is_lowered: bool) -> str:
    onsets = _onsets(plant.plastochron, plant.leaves_before_truss, plant.green_days)
    return STAGES[sum(days >= onset for onset in onsets[1 : None if is_lowered else -1])]


def stage_days(cultivar: Cultivar, lower_at: float) -> dict[str, Range]:
    """For each stage, the ages at which both the quickest and the slowest plant are in it."""
    stem = cultivar.stem
    early = _onsets(stem.plastochron_days[0], min(stem.leaves_before_truss), cultivar.fruit.green_days[0])
    late = _onsets(stem.plastochron_days[1], max(stem.leaves_before_truss), cultivar.fruit.green_days[1])
    late[0] = 3.0
    # The short first internodes add up to about four full ones less; winding costs up to 5%.
    slowest = (1.05 * lower_at / stem.internode_m[0] + 5) * stem.plastochron_days[1]
    quickest = (0.95 * lower_at / stem.internode_m[1] + 2) * stem.plastochron_days[0]
    early[-1] = max(early[-1], COTYLEDON_DAYS + quickest)
    late[-1] = max(late[-1], COTYLEDON_DAYS + slowest + INTERNODE_DAYS / 2)
    ends = [onset - 0.01 for onset in early[1:]] + [late[-1] + _SEASON_DAYS]
    # Where the settings' ranges are so wide that no age suits every plant, take the middle.
    days = {
        stage: (start, end) if start <= end else ((start + end) / 2,) * 2
        for stage, start, end in zip(STAGES, late, ends, strict=True)
    }
    if stem.trusses is not None:
        days["ripening"] = days["lowered"] = (late[-2], late[-2] + 2 * _HARVEST_DAYS)
    return days

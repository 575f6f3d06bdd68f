"""The apple crop: a tall-spindle tree. Its `days` count from bud break in the year of its `age_years`."""

from typing import Literal

from tomatoforge.core.classes import TREE_CLASSES, ClassTable
from tomatoforge.core.settings import Range
from tomatoforge.lsystem.apple.assembly import grow_apple
from tomatoforge.lsystem.apple.season import STAGE_DAYS
from tomatoforge.lsystem.apple.variety import Variety
from tomatoforge.lsystem.plant import Plant
from tomatoforge.lsystem.source import Source


class Apple(Variety, Source):
    crop: Literal["apple"] = "apple"
    """Each tree draws one value from every [low, high] range. Days count from bud break."""

    def grow(self, days: float, seed: int, lower_at: float | None) -> Plant:
        return grow_apple(self, days, seed)

    def days_of_stage(self, stage: str, lower_at: float | None) -> Range:
        return STAGE_DAYS[{"seedling": "vegetative", "lowered": "ripening"}.get(stage, stage)]

    def class_table(self) -> ClassTable:
        return TREE_CLASSES

    def stages(self) -> tuple[str, ...]:
        return tuple(STAGE_DAYS)

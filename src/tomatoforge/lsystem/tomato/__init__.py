"""The tomato crop."""

from typing import Literal

from tomatoforge.core.classes import TOMATO_CLASSES, ClassTable
from tomatoforge.core.settings import Range
from tomatoforge.lsystem.plant import Plant
from tomatoforge.lsystem.source import Source
from tomatoforge.lsystem.tomato.assembly import grow_tomato
from tomatoforge.lsystem.tomato.cultivar import Cultivar
from tomatoforge.lsystem.tomato.stages import stage_days


class Tomato(Cultivar, Source):
    crop: Literal["tomato"] = "tomato"
    """Each plant draws one value from every [low, high] range and one from every list of choices."""

    def grow(self, days: float, seed: int, lower_at: float | None) -> Plant:
        return grow_tomato(self, days, seed, lower_at or self.care.lower_at_m)

    def days_of_stage(self, stage: str, lower_at: float | None) -> Range:
        return stage_days(self, lower_at or self.care.lower_at_m)[stage]

    def class_table(self) -> ClassTable:
        return TOMATO_CLASSES

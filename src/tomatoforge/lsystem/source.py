"""What every origin of plants provides: a crop, a user's L-Py model or a user's mesh files."""

from tomatoforge.core.classes import ClassTable
from tomatoforge.core.settings import Range, Settings
from tomatoforge.lsystem.plant import Plant

STAGES = ("seedling", "vegetative", "flowering", "fruiting", "ripening", "lowered")


class Source(Settings):
    crop: str

    def grow(self, days: float, seed: int, lower_at: float | None) -> Plant:
        raise NotImplementedError

    def days_of_stage(self, stage: str, lower_at: float | None) -> Range:
        """Ages at which plants are in `stage`, one of STAGES, or else in the nearest stage that they reach."""
        raise NotImplementedError

    def class_table(self) -> ClassTable:
        raise NotImplementedError

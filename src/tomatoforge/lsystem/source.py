"""What every origin of plants provides: a crop, a user's L-Py model or a user's mesh files."""

from typing import Any, Literal, get_args

from pydantic import BeforeValidator, Field

from tomatoforge.core.classes import ClassTable
from tomatoforge.core.settings import Range, Settings
from tomatoforge.lsystem.plant import Plant

Stage = Literal["seedling", "vegetative", "flowering", "fruiting", "ripening", "lowered"]
STAGES: tuple[str, ...] = get_args(Stage)
MAX_DAYS = 730
LOWEST_WIRE_M = 1.0  # above its base, at which a plant can be lowered


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else (value,)


# Annotates a tuple of settings, where a single value may stand without its brackets.
ONE_OR_MORE = (BeforeValidator(_as_list), Field(min_length=1))


class Source(Settings):
    crop: str

    def grow(self, days: float, seed: int, lower_at: float | None) -> Plant:
        raise NotImplementedError

    def days_of_stage(self, stage: str, lower_at: float | None) -> Range:
        """Ages at which plants are in `stage`, or else in the nearest stage that they reach."""
        raise NotImplementedError

    def class_table(self) -> ClassTable:
        raise NotImplementedError

    def stages(self) -> tuple[str, ...]:
        """Those that its plants can be in, in order. A crop may have stages of its own."""
        return STAGES

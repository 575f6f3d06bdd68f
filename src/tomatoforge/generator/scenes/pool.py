"""Growing each scene's own pool of plants."""

from typing import Annotated, Any

from pydantic import Field, ValidationInfo, field_validator

from tomatoforge.core.classes import ClassTable
from tomatoforge.core.seeds import derive_seed, stream
from tomatoforge.core.settings import Range, Settings, span, suggestion
from tomatoforge.lsystem import STAGES, PlantSource, classes_of, days_of_stage, grow_plant
from tomatoforge.lsystem.plant import Plant
from tomatoforge.lsystem.source import ONE_OR_MORE

# Names, until validated. Large fruit come twice: a plant has few of them, and they vary most in shape.
_CULTIVARS: Any = ("cherry", "truss", "truss", "beefsteak", "beefsteak", "plum", "dark", "yellow")


class CropSettings(Settings):
    plants: Annotated[tuple[PlantSource, ...], *ONE_OR_MORE] = _CULTIVARS
    """What to grow: cultivar presets, their YAML files, or your own models. Each scene draws one."""
    mixed_share: float = Field(0.5, ge=0, le=1)
    """Share of scenes in which every plant draws its own."""
    days: Annotated[Range, span(1, 400)] = (75.0, 175.0)
    """Age of a scene's crop."""
    stage: str | None = None
    """A growth stage's name, in place of days."""
    age_spread: float = Field(8.0, ge=0, le=400)
    """Days by which a plant may be older or younger than its crop, within days or the stage."""
    pool: int = Field(12, ge=1, le=48)
    """Different plants grown for each scene; they repeat along the rows."""

    @field_validator("stage")
    @classmethod
    def _is_a_stage(cls, stage: str | None, info: ValidationInfo) -> str | None:
        for source in info.data.get("plants", ()):
            if stage is not None and stage not in (*STAGES, *source.stages()):
                raise ValueError(f"unknown growth stage '{stage}'{suggestion(stage, source.stages())}")
        return stage

    @property
    def classes(self) -> ClassTable:
        return max(map(classes_of, self.plants), key=len)

    @property
    def stages(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(stage for source in self.plants for stage in source.stages()))


def grow_pool(
    settings: CropSettings, most: int, seed: int, lower_at: float | None = None
) -> tuple[Plant, ...]:
    """`lower_at` is the height above a plant's base at which it is leaned and lowered."""
    random = stream(seed, "pool")
    mixed, maturity = random.random() < settings.mixed_share, random.random()
    choices = random.integers(len(settings.plants), size=min(settings.pool, most))
    pool = []
    for number, choice in enumerate(choices):
        source = settings.plants[choice if mixed else choices[0]]
        youngest, oldest = (
            days_of_stage(source, settings.stage, lower_at=lower_at) if settings.stage else settings.days
        )
        age = youngest + maturity * (oldest - youngest)
        days = random.uniform(
            max(age - settings.age_spread, youngest), min(age + settings.age_spread, oldest)
        )
        pool.append(grow_plant(source, days=days, seed=derive_seed(seed, "plant", number), lower_at=lower_at))
    return tuple(pool)

"""The registered origins of plants, and the calls that work on any of them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import pydantic

from tomatoforge.core.classes import ClassTable
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.settings import FOR_EDITING, Overrides, Presets, Range, suggestion, validate
from tomatoforge.lsystem.apple import Apple
from tomatoforge.lsystem.imports.files import MeshFiles
from tomatoforge.lsystem.imports.lpy import LpyModel
from tomatoforge.lsystem.plant import Plant
from tomatoforge.lsystem.source import LOWEST_WIRE_M, MAX_DAYS, STAGES, Source
from tomatoforge.lsystem.tomato import Tomato

CROPS: dict[str, type[Source]] = {
    "tomato": Tomato,
    "apple": Apple,
    "lpy": LpyModel,
    "files": MeshFiles,
}

SourceLike = Source | str | Path | Mapping[str, Any] | None


class _PlantPresets(Presets[Source]):
    """Presets whose `crop` chooses the settings model."""

    def load(self, config: SourceLike = None, overrides: Overrides = ()) -> Source:
        if isinstance(config, Mapping):
            values = dict(config)
            if "extends" in values:
                config = self.load(str(values.pop("extends")), values)
            else:
                config = validate(_model_of(values), values)
        if isinstance(config, Source):
            if not overrides:
                return config
            model = type(config)
        else:
            model = _model_of(self._read(self.default if config is None else config))
        return Presets(model, self.folder, self.default).load(config, overrides)

    def load_lpy(self, model: str | Path, config: SourceLike = None, overrides: Overrides = ()) -> Source:
        """An L-Py model, with any further settings of it in `config`."""
        if isinstance(config, Source):
            values = config.model_dump()
        else:
            values = dict(self._read(config) if isinstance(config, str | Path) else config or {})
        if values.get("crop", "lpy") != "lpy":
            raise TomatoforgeError("an L-Py model takes the place of the cultivar; give one or the other")
        return self.load({**values, "crop": "lpy", "model": model}, overrides)


def _model_of(values: Mapping[str, Any]) -> type[Source]:
    crop = str(values.get("crop", "tomato"))
    if crop not in CROPS:
        raise TomatoforgeError(f"unknown crop '{crop}'{suggestion(crop, list(CROPS))}")
    return CROPS[crop]


PLANT_PRESETS = _PlantPresets(Source, Path(__file__).parent / "presets", "cherry")


def _resolve(value: Any) -> Source:
    if not isinstance(value, Source | str | Path | Mapping):
        raise ValueError("must be a preset's name, a YAML file or a mapping of settings")
    try:
        return PLANT_PRESETS.load(value)
    except TomatoforgeError as error:
        raise ValueError(str(error)) from None


def _dump(source: Source, info: pydantic.SerializationInfo) -> Any:
    """In full, unless it is a preset and the settings are being written for people to edit."""
    if info.context == FOR_EDITING:
        for name in PLANT_PRESETS.names():
            if PLANT_PRESETS.load(name) == source:
                return name
    return source.model_dump(mode=info.mode)


# A field of other settings: a preset's name, a YAML file, or a mapping that may use `extends`.
PlantSource = Annotated[Source, pydantic.PlainValidator(_resolve), pydantic.PlainSerializer(_dump)]


def grow_plant(source: SourceLike, *, days: float, seed: int, lower_at: float | None = None) -> Plant:
    """Grow one plant. `lower_at` overrides the height above its base, in metres, at which it is lowered."""
    if not 0 <= days <= MAX_DAYS:
        raise TomatoforgeError(f"days must be from 0 to {MAX_DAYS}, not {days:g}")
    if lower_at is not None and not lower_at >= LOWEST_WIRE_M:
        raise TomatoforgeError(
            f"a plant needs at least {LOWEST_WIRE_M:g} m of height to be lowered, not {lower_at:g} m"
        )
    return PLANT_PRESETS.load(source).grow(days, seed, lower_at)


def days_of_stage(source: SourceLike, stage: str, *, lower_at: float | None = None) -> Range:
    """The ages at which plants of any seed are in `stage`, or else in the nearest stage that they reach."""
    source = PLANT_PRESETS.load(source)
    if stage not in (*STAGES, *source.stages()):
        raise TomatoforgeError(f"unknown growth stage '{stage}'{suggestion(stage, source.stages())}")
    youngest, oldest = source.days_of_stage(stage, lower_at)
    return min(youngest, MAX_DAYS), min(oldest, MAX_DAYS)


def classes_of(source: SourceLike) -> ClassTable:
    return PLANT_PRESETS.load(source).class_table()

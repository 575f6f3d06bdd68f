"""All the settings of a generated dataset. Each scene, or frame, draws one value from a [low, high] range."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from tomatoforge.core.classes import ClassTable
from tomatoforge.core.settings import Presets, Settings, suggestion
from tomatoforge.generator.cameras.settings import CameraSettings
from tomatoforge.generator.scenes.greenhouse.settings import GreenhouseSettings
from tomatoforge.generator.scenes.lighting import LightSettings
from tomatoforge.generator.scenes.orchard.settings import OrchardSettings
from tomatoforge.generator.scenes.pool import CropSettings

_Side = Annotated[int, Field(ge=16, le=4096)]

SITES: dict[str, type[Settings]] = {"greenhouse": GreenhouseSettings, "orchard": OrchardSettings}


def _sides(size: Any) -> Any:
    if not isinstance(size, str | int):
        return size
    if not (sides := re.fullmatch(r"\s*(\d+) *[xX×] *(\d+)\s*", str(size))):
        raise ValueError(f"needs WIDTHxHEIGHT, such as 640x480, not '{size}'")
    return sides.groups()


def _site_of_its_kind(site: Any) -> Settings:
    """pydantic's tagged unions need the tag, and put it in the path of every error."""
    if isinstance(site, Settings):
        return site
    kind = str(site.get("kind", "greenhouse")) if isinstance(site, Mapping) else "greenhouse"
    if kind not in SITES:
        raise ValueError(f"unknown kind '{kind}'{suggestion(kind, list(SITES))}")
    return SITES[kind].model_validate(site)


Site = Annotated[GreenhouseSettings | OrchardSettings, BeforeValidator(_site_of_its_kind)]


class GeneratorSettings(Settings):
    frames: int = Field(320, ge=1, le=10_000_000)
    """How many to make. Raising it extends a dataset."""
    frames_per_scene: int = Field(32, ge=1, le=1000)
    """Fewer give more variety, and more time spent on building scenes."""
    validation_share: float = Field(0.1, ge=0, lt=1)
    """Share of the scenes that is held out."""
    size: Annotated[tuple[_Side, _Side], BeforeValidator(_sides)] = (640, 480)
    """Width and height in pixels, up to 4096."""
    quality: Literal["draft", "standard", "high"] = "draft"
    """Rays to a pixel. Labels are exact at every quality."""
    crop: CropSettings = CropSettings()
    site: Site = GreenhouseSettings()
    """Its kind is greenhouse or orchard, and decides which other settings it has."""
    light: LightSettings = LightSettings()
    camera: CameraSettings = CameraSettings()

    @model_validator(mode="after")
    def _fits_the_calibration(self) -> Self:
        if self.camera.calibration is not None:
            self.camera.calibration.scaled_to(*self.size)
        return self

    @property
    def classes(self) -> ClassTable:
        return self.crop.classes


SCENE_PRESETS = Presets(GeneratorSettings, Path(__file__).with_name("presets"), default="greenhouse")

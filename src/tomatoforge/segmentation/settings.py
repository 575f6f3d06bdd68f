"""How a model is run on photos."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from tomatoforge.core.settings import Presets, Settings
from tomatoforge.segmentation.prompts import Prompts

Precision = Literal["auto", "bf16", "fp32"]
Pixels = Annotated[int, Field(ge=28, le=8192)]


class InferenceSettings(Settings):
    short_side: Pixels | Literal["native"] | None = None
    """Pixels on a photo's shorter side after scaling; `native` for no scaling, null for the model's own."""
    window: Pixels | None = None
    """Largest side of one pass, in pixels; null for the model's own."""
    overlap: float = Field(0.25, ge=0, le=0.75)
    """Least share of a window that its neighbour covers too."""
    prompts: Prompts = Field(default_factory=dict)
    """Phrases by class, in place of the model's own."""
    presence_gating: bool | None = None
    """SAM 3: multiply each map by its presence score. Null is on when untuned, and off after tuning."""
    single_fruit: bool = True
    """Tell single fruit apart, with a score and a ripeness class each."""
    batch: int | None = Field(None, ge=1)
    """Windows in one pass; null for 1 on a CPU and 4 on a GPU."""
    precision: Precision = "auto"
    """`auto` is bf16 where the hardware has it."""


INFERENCE_PRESETS = Presets(InferenceSettings, Path(__file__).parent / "presets", "inference")

"""A training recipe."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from tomatoforge.core.settings import Presets, Range, Settings, span
from tomatoforge.segmentation.prompts import NEGATIVES, Phrase, Prompts
from tomatoforge.segmentation.record import Method
from tomatoforge.segmentation.settings import Pixels, Precision

Share = Annotated[float, Field(ge=0, le=1)]
Rate = Annotated[float, Field(ge=0)]


class LoraSettings(Settings):
    blocks: int = Field(4, ge=1)
    """Adapt q, k and v in this many of the last vision blocks."""
    rank: int = Field(8, ge=1, le=1024)
    alpha: int = Field(16, ge=1)
    """The update is scaled by alpha / rank."""


class OptimiserSettings(Settings):
    head_rate: Rate = 2e-3
    """AdamW's peak learning rate for all but the vision and text encoders."""
    encoder_rate: Rate = 5e-4
    """The same for the vision encoder, or for its adapters."""
    text_rate: Rate = 0
    """The same for SAM 3's text encoder in full fine-tuning; 0 freezes it."""
    weight_decay: Rate = 0.05
    warm_up: Share = 0.05
    """Share of the steps over which the rate rises. It then falls to zero along a cosine."""
    clip: float = Field(1.0, gt=0)
    """Largest norm of the gradient."""


class LossSettings(Settings):
    pixel: Rate = 1.0
    """Weight of the focal loss on each phrase's map."""
    focal_gamma: Rate = 0.0
    """0 is plain cross-entropy."""
    focal_alpha: Share = 0.5
    """Weight of a class's own pixels; the others get 1 − this."""
    dice: Rate = 0.25
    single_fruit: Rate = 0.25
    """compact: weight of the votes for each fruit's centre and size."""
    ripeness: Rate = 0.1
    """compact: weight of the ripeness class."""


class AugmentationSettings(Settings):
    zoom: Annotated[Range, span(0.05, 8)] = (0.65, 1.7)
    """Scale, where 1 is that of inference. It is raised where the crop would not fit."""
    stretch: Share = 0.15
    """Largest change of aspect ratio, as a natural logarithm."""
    rotation: float = Field(20, ge=0, le=180)
    """Degrees, either way."""
    flip: Share = 0.5
    """Chance of mirroring."""
    focus: Share = 0.5
    """Chance that the crop holds a pixel of a scarce class, such as fruit."""
    colour: float = Field(1.0, ge=0, le=3)
    """Strength of changes to exposure, white balance, gamma, contrast, saturation and shading."""
    recolour: Share = 0.2
    """Chance of grey or of any hue, so that shape must decide. Ripeness is not learnt from such crops."""
    blur: Share = 0.2
    """Chance of defocus or motion blur."""
    sharpen: Share = 0.3
    noise: Share = 0.5
    jpeg: Share = 0.3


class SelfTrainingSettings(Settings):
    start: float = Field(0.5, ge=0, lt=1)
    """Share of the steps after which a new model labels the photos. A tuned model starts at once."""
    share: float = Field(0.5, gt=0, le=1)
    """Share of the crops that come from those photos from then on."""
    confidence: float = Field(0.7, ge=0.5, lt=1)
    """Pixels whose likeliest class lies between this and 1 − this are left out."""
    photos: int = Field(2000, ge=1)
    """Use at most this many photos, spread evenly."""


class TrainingSettings(Settings):
    model: str = "compact"
    """compact, sam3, deeplabv3plus, fpn, segformer, eomt, or a model's folder or Hub id to go on from."""
    base: str | None = None
    """Other pretrained weights for compact (any DINOv2) or sam3: a Hub id or a folder."""
    architecture: dict[str, Any] = Field(default_factory=dict)
    """Changes to a new compact head, or to a baseline's configuration."""
    method: Method = "lora"
    """lora or full. The baselines are always trained in full."""
    lora: LoraSettings = LoraSettings()
    head_only: Share = 0.4
    """Share of the steps in which a new compact head learns on the frozen encoder. 1 never tunes that."""
    prompts: Prompts = Field(default_factory=dict)
    """Phrases by class, in place of the usual ones. Each step takes one phrase of each class."""
    negatives: tuple[Phrase, ...] = NEGATIVES
    """Things that are never in view. Each step teaches an empty mask for one of them."""
    steps: int | None = Field(None, ge=1, le=100_000_000)
    """Optimiser steps; null to go by `epochs`."""
    epochs: float = Field(10, gt=0)
    """Crops to take for each frame."""
    batch: int = Field(4, ge=1, le=4096)
    """Crops in one pass, in each process."""
    accumulation: int = Field(1, ge=1, le=4096)
    """Passes in one step."""
    short_side: Pixels | None = None
    """Pixels on a photo's shorter side as the model sees it; null for the model's own."""
    crop: Pixels | None = None
    """Side of a training crop, in pixels; null for the model's window."""
    nearest_row: bool = True
    """From data that labels trunks, learn the nearest row's trunks and crowns, as `trees` needs. false
    learns the organs of all rows."""
    weights: tuple[Annotated[float, Field(gt=0)], ...] = ()
    """Each dataset's share of the crops; empty for shares by size."""
    frames: tuple[Annotated[int, Field(ge=1)] | None, ...] = ()
    """Use only this many frames of each dataset, spread evenly; null for all."""
    whole_fruit: bool = False
    """Teach that the calyx and stalks lying on a fruit are fruit, as people draw it, and not stem."""
    optimiser: OptimiserSettings = OptimiserSettings()
    loss: LossSettings = LossSettings()
    augmentation: AugmentationSettings = AugmentationSettings()
    self_training: SelfTrainingSettings = SelfTrainingSettings()
    checks: int = Field(4, ge=0)
    """How often in the run to score the model: on the development set, or else on the validation split."""
    check_frames: int | None = Field(None, ge=1)
    """Frames in each check; null for a whole development set, or 16 of a validation split."""
    seed: int = Field(0, ge=0)
    precision: Precision = "auto"
    """`auto` is bf16 where the hardware has it."""
    gradient_checkpointing: bool = False
    """Save memory by computing activations twice."""
    save_minutes: Rate = 10
    """Time between checkpoints."""
    workers: Annotated[int, Field(ge=0, le=128)] | Literal["auto"] = "auto"
    """Processes that prepare crops; `auto` is none on a CPU and up to 8 for a GPU."""


# These may change when a run is resumed, since the result does not depend on them.
FREE_ON_RESUME = {"gradient_checkpointing", "save_minutes", "workers"}

TRAINING_PRESETS = Presets(TrainingSettings, Path(__file__).parent / "presets", "compact-lora")

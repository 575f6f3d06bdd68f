"""What a model folder says about itself, in `tomatoforge.json`."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from tomatoforge import __version__
from tomatoforge.core.classes import TOMATO_CLASSES, ClassTable
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.settings import Settings, validate
from tomatoforge.datasets.manifest import MANIFEST, read_description
from tomatoforge.segmentation.prompts import Prompts, default_prompts

RECORD_FILE = MANIFEST
FORMAT = 1

Family = Literal["compact", "sam3", "deeplabv3plus", "fpn", "segformer", "eomt"]
Method = Literal["lora", "full"]


class DataUsed(Settings):
    name: str
    split: str | None
    frames: int
    synthetic: bool
    use: Literal["training", "self-training", "choosing the checkpoint"]
    terms: str | None


class ModelRecord(Settings):
    kind: Literal["model"] = "model"
    format: int = FORMAT
    version: str = __version__
    family: Family
    base: str | None = None
    """The pretrained weights from which tuning began: a Hub id or a folder."""
    weights: Literal["base", "adapter", "whole"] = "base"
    """Whether the folder holds no weights of its own, an adapter for `base`, or the whole network."""
    method: Method | None = None
    alpha: float | None = None
    """The tuned weights' share, after blending."""
    classes: ClassTable = TOMATO_CLASSES
    prompts: Prompts = default_prompts(TOMATO_CLASSES)
    """The phrases of each class that the model can find."""
    negatives: tuple[str, ...] = ()
    short_side: int
    """Photos are scaled until their shorter side has this many pixels."""
    window: int
    presence_gating: bool = False
    separates_fruit: bool = False
    tells_ripeness: bool = False
    architecture: dict[str, Any] = Field(default_factory=dict)
    data: tuple[DataUsed, ...] = ()
    scores: dict[str, dict[str, float]] = Field(default_factory=dict)
    """IoU by dataset and class."""
    training: dict[str, Any] = Field(default_factory=dict)
    files: tuple[str, ...] = ()

    def but(self, **changes: Any) -> "ModelRecord":
        return validate(ModelRecord, {**dict(self), **changes})


# Each family before any training of ours.
UNTRAINED: dict[str, ModelRecord] = {
    record.family: record
    for record in (
        ModelRecord(family="compact", base="facebook/dinov2-small", short_side=448, window=896),
        ModelRecord(family="sam3", base="facebook/sam3", short_side=1008, window=1008, presence_gating=True),
        ModelRecord(family="deeplabv3plus", short_side=512, window=512),
        ModelRecord(family="fpn", short_side=512, window=512),
        ModelRecord(family="segformer", short_side=512, window=512),
        ModelRecord(family="eomt", short_side=512, window=512),
    )
}


def read_record(folder: Path) -> ModelRecord:
    values = read_description(folder)
    if values.get("kind") != "model":
        raise TomatoforgeError(f"{folder} holds a {values.get('kind')}, not a model")
    if values.get("format") != FORMAT:
        raise TomatoforgeError(
            f"{folder} has model format {values.get('format')}, and this release reads {FORMAT}; "
            "upgrade tomatoforge"
        )
    try:
        record = validate(ModelRecord, values)
    except TomatoforgeError as error:
        raise TomatoforgeError(f"{folder / RECORD_FILE}: {error}") from None
    for name in record.files:
        if name.endswith((".json", ".safetensors")) and not (folder / name).is_file():
            raise TomatoforgeError(f"the model in {folder} lacks its file {name}")
    return record

"""How single trees are separated."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from tomatoforge.core.settings import Presets, Settings
from tomatoforge.segmentation.settings import Pixels, Precision

Strategy = Literal["foliage", "diamond", "unprompted", "boxes", "points"]
MOST_TREES = 100  # in a photo


class TrunkSettings(Settings):
    files: Path | None = None
    """Your own detector's trunks in place of the model's: a COCO file, or a folder of masks or YOLO files."""
    grounded: bool = False
    """Find trunks with Grounding DINO and SAM in place of the model."""
    labelled: bool = False
    """In `evaluate`: take the dataset's true trunks, to score the later steps alone."""
    gap: float = Field(0.02, gt=0, le=0.2)
    """DBSCAN's reach sideways, as a share of the photo's longer side. Upwards it reaches 12 times as far."""
    least_score: float = Field(0.5, ge=0, le=1)
    """A trunk of the model's that scores less gets no tree."""
    hidden: bool = True
    """foliage: take a crown for a tree where the row's rhythm expects one, though the model saw no trunk."""

    @property
    def from_model(self) -> bool:
        return not (self.files or self.grounded or self.labelled)

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.files is not None) + self.grounded + self.labelled > 1:
            raise ValueError("choose one of files, grounded and labelled")
        return self


class VegetationSettings(Settings):
    depth: Literal["dataset"] | Path | None = None
    """Cut the nearest row from depth in place of the model's mask: a folder of depth images named as the
    photos are, in which farther is larger and 0 is unknown, or in `evaluate` the word dataset."""
    depth_model: str | None = None
    """Or from the depth that this transformers model estimates, by its Hub id or folder."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.depth is not None and self.depth_model is not None:
            raise ValueError("give depth or depth_model, not both")
        return self


class GroundingSettings(Settings):
    model: str = "IDEA-Research/grounding-dino-tiny"
    """A Grounding DINO, by its Hub id or folder."""
    trunk_phrase: str = Field("trunk", min_length=1)
    tree_phrase: str = Field("tree foliage", min_length=1)
    threshold: float = Field(0.25, ge=0, le=1)
    """Least score of a box. Trunks that reach it all get a tree."""


class TreeSettings(Settings):
    strategy: Strategy = "foliage"
    """How SAM is prompted: foliage, diamond, unprompted, boxes or points."""
    sam: str | None = "facebook/sam2.1-hiera-tiny"
    """A SAM, SAM 2 or SAM-HQ in transformers' format, by its Hub id or folder. foliage can do with null."""
    model: str = "trunks"
    """Finds the trunks and the nearest row's vegetation: a ready model, a model's folder or a Hub id."""
    short_side: Pixels | None = None
    """Pixels on a photo's shorter side as that model sees it; null for its own."""
    clahe: bool = False
    """Raise the local contrast before trunks are looked for."""
    trunks: TrunkSettings = TrunkSettings()
    vegetation: VegetationSettings = VegetationSettings()
    height: float | None = Field(None, gt=0)
    """A tree's height in the photo's pixels; null to find each summit from the vegetation."""
    points: Path | None = None
    """For the points strategy: a CSV file with the columns photo, x and y, and optionally tree and label."""
    grounding: GroundingSettings = GroundingSettings()
    precision: Precision = "auto"
    """`auto` is bf16 where the hardware has it."""

    @model_validator(mode="after")
    def _has_what_its_strategy_needs(self) -> Self:
        if (self.strategy == "points") != (self.points is not None):
            raise ValueError("the strategy points and a file of points go together; give both or neither")
        if not self.sam and (self.strategy != "foliage" or self.trunks.grounded):
            raise ValueError(
                "sam: only the foliage strategy can do without one, and not with grounded trunks"
            )
        return self


TREE_PRESETS = Presets(TreeSettings, Path(__file__).parent / "presets", "foliage")

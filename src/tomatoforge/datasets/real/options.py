"""What a user can say about a labelled folder, in a `tomatoforge.yaml` inside it."""

from pathlib import Path
from typing import Literal

import pydantic

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.settings import Presets, Settings

OPTIONS_FILE = "tomatoforge.yaml"
Format = Literal["labelme", "coco", "voc", "yolo", "masks"]


class RealOptions(Settings):
    model_config = pydantic.ConfigDict(coerce_numbers_to_str=True)

    folder: str = "."
    """Where the dataset is, from this file, so that the file can lie outside a read-only dataset."""
    format: Format | None = None
    """Which labels to read where a folder has several kinds."""
    names: dict[str, str] = pydantic.Field(default_factory=dict)
    """What each of your class names is: a class, a stage of ripeness, plant, or ignore."""
    values: dict[str, str] = pydantic.Field(default_factory=dict)
    """What each value in class masks is, by number or by "#rrggbb"."""
    instances: Literal["plant", "fruit"] | None = None
    """Say so where each value in the label images is one plant or one fruit, as in Napari."""
    labelled: tuple[str, ...] | None = None
    """The classes that are marked wherever they appear; by default, those with any mask."""
    terms: str | None = None
    """Credit and licence, which carry over to exports and models."""


def read_options(path: Path) -> RealOptions:
    if not path.is_file():
        return RealOptions()
    try:
        return Presets(RealOptions, path, "").load(path)
    except TomatoforgeError as error:
        raise TomatoforgeError(str(error) if str(path) in str(error) else f"{path}: {error}") from None

"""`tomatoforge.json`, which says what a folder of ours holds."""

from pathlib import Path
from typing import Annotated, Any, Literal

import pydantic

from tomatoforge import __version__
from tomatoforge.core.classes import ClassTable
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.files import read_json_object, write_json

MANIFEST = "tomatoforge.json"
FORMAT_VERSION = 1
Layout = Literal["parquet", "png", "coco", "yolo", "hdf5"]
SplitName = Annotated[str, pydantic.StringConstraints(pattern=r"^\w+$")]  # it becomes part of a path


class Manifest(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(frozen=True)

    kind: Literal["dataset"] = "dataset"
    format: int = FORMAT_VERSION
    version: str = __version__
    layout: Layout = "parquet"
    classes: ClassTable
    labelled: tuple[str, ...]
    objects: tuple[str, ...] = ("fruit", "plant")
    stages: tuple[str, ...] = ()
    synthetic: bool = True
    terms: str | None = None
    lossless: bool = False
    frames: int = 0  # when complete
    shards: int = 0  # when complete; they count from 0 across the splits
    splits: tuple[SplitName, ...] = ()  # of an export; Parquet's come from the shards present
    backend: str | None = None
    seed: int | None = None
    settings: dict[str, Any] | None = None
    inputs: dict[str, str] = {}  # a digest of each of the user's files that the settings name, by setting

    @pydantic.field_validator("labelled")
    @classmethod
    def _are_classes(cls, labelled: tuple[str, ...], known: pydantic.ValidationInfo) -> tuple[str, ...]:
        if not {*labelled} <= {*known.data.get("classes", labelled)}:
            raise ValueError("each must be one of the classes")
        return labelled

    def write(self, folder: Path) -> None:
        write_json(folder / MANIFEST, self.model_dump(mode="json"))


def read_description(folder: Path, name: str = MANIFEST) -> dict[str, Any]:
    """The manifest of a dataset or of a model, unchecked but for being a JSON object."""
    path = folder / name
    if not path.is_file():
        raise TomatoforgeError(f"{folder} has no {name}, so it is not a folder that tomatoforge made")
    return read_json_object(path)


def read_manifest(folder: Path) -> Manifest:
    values = read_description(folder)
    if values.get("kind") != "dataset":
        raise TomatoforgeError(f"{folder} holds a {values.get('kind', 'result')}, not a dataset")
    if isinstance(values.get("format"), int) and values["format"] > FORMAT_VERSION:
        raise TomatoforgeError(
            f"{folder} has the newer dataset format {values['format']}; upgrade tomatoforge"
        )
    try:
        return Manifest.model_validate(values)
    except pydantic.ValidationError as error:
        fault = error.errors()[0]
        raise TomatoforgeError(f"{folder / MANIFEST} is damaged: {fault['loc'][0]}: {fault['msg']}") from None

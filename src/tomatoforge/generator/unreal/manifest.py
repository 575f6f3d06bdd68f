"""What a level holds, as the editor scripts read it. Unreal's axes, centimetres and degrees."""

from pathlib import Path
from typing import Literal, Self

import pydantic

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.files import write_json
from tomatoforge.generator.light import Triple

# The plugin splits tags at underscores, and looks for this name inside those of meshes and actors.
LAYER = "TFLabel"
FLASH_TAG = "tomatoforge-flash"
LEVEL_TAG = "tomatoforge-level-"  # then a digest of the level's name, a dash, and one of its contents


class Record(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(frozen=True)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_text(encoding="utf-8-sig"))
        except pydantic.ValidationError as error:
            fault = error.errors()[0]
            place = "".join(f"{part}: " for part in fault["loc"])
            raise TomatoforgeError(f"{path} is damaged: {place}{fault['msg']}") from None

    def write(self, path: Path) -> None:
        write_json(path, self.model_dump(mode="json"))


class MaterialEntry(Record):
    """An instance of the material named `parent`, with the values of its parameters."""

    parent: str
    textures: dict[Literal["Albedo", "Normal"], str]  # files, from the scene's folder
    scalars: dict[str, float]
    colours: dict[str, Triple] = {}


class MeshEntry(Record):
    file: str
    material: str
    bounds: tuple[Triple, Triple]  # once imported


class ActorEntry(Record):
    mesh: str
    location: Triple
    yaw: float
    tag: str  # for its component


class LabelEntry(Record):
    organ: str  # a class's name
    plant: int | None = None
    stage: str | None = None
    organ_id: int = 0  # in the scene: of the fruit itself, or else of one organ that stands for them all
    not_separated: bool = False


class LightEntry(Record):
    kind: Literal["sun", "lamp"]
    colour: Triple  # linear, at most 1
    intensity: float  # lux from the sun, candelas from a lamp
    location: Triple = (0.0, 0.0, 0.0)
    pitch: float = 0.0
    yaw: float = 0.0
    angle: float = 0.0  # across the sun's disc
    reach: float = 0.0  # of a lamp
    tags: tuple[str, ...] = ()


class LevelManifest(Record):
    level: str  # its package in the project
    assets: str  # the project's folder for its meshes, textures and material instances
    shared: str  # the project's folder for the parent materials
    tag: str = ""  # of its player start, by which a client knows the running level
    organs: int  # in the whole scene
    materials: dict[str, MaterialEntry]
    meshes: dict[str, MeshEntry]
    actors: tuple[ActorEntry, ...]
    sky: str  # a mesh, which has no label
    lights: tuple[LightEntry, ...]
    labels: dict[int, LabelEntry]  # by index in the plugin's palette

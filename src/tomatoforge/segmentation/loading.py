"""From a model's name to the model."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from tomatoforge.core.errors import TomatoforgeError, require_extra
from tomatoforge.datasets import resolve_folder
from tomatoforge.datasets.manifest import read_description
from tomatoforge.segmentation.record import RECORD_FILE, UNTRAINED, ModelRecord, read_record
from tomatoforge.segmentation.settings import InferenceSettings

if TYPE_CHECKING:
    from tomatoforge.segmentation.predictor import Predictor
    from tomatoforge.segmentation.segmenter import Segmenter

# Trained models that come with the package, a folder each.
READY_MODELS = Path(__file__).parent / "ready"
DEFAULT_MODEL = "tomato"

_CLASSES = {
    "compact": ("compact", "Compact"),
    "sam3": ("sam3", "Sam3"),
    "deeplabv3plus": ("baselines", "DeepLabV3Plus"),
    "fpn": ("baselines", "Fpn"),
    "segformer": ("baselines", "SegFormer"),
    "eomt": ("baselines", "Eomt"),
}


@dataclass(frozen=True)
class ModelSource:
    """A model that is found but not yet loaded."""

    name: str  # for reports; never a whole path
    record: ModelRecord
    folder: Path | None = None  # None before any training of ours

    def build(self, **changes: object) -> "Segmenter":
        """Load it on the CPU, with `changes` to its record."""
        require_extra("train", "torch", "torchvision", "transformers", "peft")
        module, name = _CLASSES[self.record.family]
        family = getattr(import_module(f"tomatoforge.segmentation.{module}"), name)
        return family(self.record.but(**changes), self.folder).eval()

    def require_usable(self) -> None:
        if self.folder is None and self.record.family != "sam3":
            raise TomatoforgeError(
                f"{self.name} finds nothing until it is trained; run `tomatoforge train` and give its folder"
            )

    def digest(self) -> str:
        """Changes when the weights or the record do."""
        digest = hashlib.blake2b(self.record.model_dump_json().encode(), digest_size=8)
        for name in self.record.files:
            if self.folder and name.endswith(".safetensors"):
                with (self.folder / name).open("rb") as file:
                    digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()


def find_model(model: str | Path) -> ModelSource:
    """A family, a ready model, a model's folder or Hub id, or a folder of SAM 3 in transformers' format."""
    name, folder = str(model), Path(model).expanduser()
    if isinstance(model, str) and (ours := _by_name(name)):
        # Defaults are such words too, and a model that lies in the working folder must not replace one.
        if (folder / RECORD_FILE).is_file() and read_description(folder).get("kind") == "model":
            raise TomatoforgeError(
                f"'{name}' is both a model of ours and a model's folder here; "
                f"give ./{name} for the folder, or rename it to use ours"
            )
        if ours.record.family != "sam3" or not (folder / "config.json").is_file():  # else a download of it
            return ours
    if not folder.is_dir():
        folder = resolve_folder(name, "model")
        return ModelSource(Path(name).name, read_record(folder), folder)
    folder = folder.resolve()
    if (folder / RECORD_FILE).is_file():
        return ModelSource(folder.name, read_record(folder), folder)
    if (folder / "config.json").is_file():
        config = read_description(folder, "config.json")
        if config.get("model_type") in ("sam3", "sam3_video"):
            vision = config.get("detector_config", config).get("vision_config", {})
            side = vision.get("backbone_config", {}).get("image_size", UNTRAINED["sam3"].window)
            return ModelSource(
                folder.name, UNTRAINED["sam3"].but(base=str(folder), short_side=side, window=side)
            )
    if (folder / "training.json").is_file():
        raise TomatoforgeError(f"the training in {folder} is unfinished; run its command again to resume")
    raise TomatoforgeError(f"{folder} is not a model: it has no {RECORD_FILE}")


def _by_name(name: str) -> ModelSource | None:
    if name in UNTRAINED or name == UNTRAINED["sam3"].base:
        return ModelSource(Path(name).name, UNTRAINED[Path(name).name])
    if name.isidentifier() and (READY_MODELS / name).is_dir():
        return ModelSource(name, read_record(READY_MODELS / name), READY_MODELS / name)
    return None


def load_predictor(
    model: "str | Path | ModelSource" = DEFAULT_MODEL,
    settings: InferenceSettings | None = None,
    phrases: Sequence[str] = (),
) -> "Predictor":
    """A callable from an (H, W, 3) uint8 photo to its `Prediction`, on the GPU if there is one."""
    source = model if isinstance(model, ModelSource) else find_model(model)
    source.require_usable()
    settings = settings or InferenceSettings()
    changes: dict[str, object] = {}
    if settings.window:
        if source.record.family == "eomt" and settings.window != source.record.window:
            raise TomatoforgeError(f"window: this eomt model is built for {source.record.window} pixels")
        changes["window"] = settings.window
    if settings.presence_gating is not None and source.record.family == "sam3":
        changes["presence_gating"] = settings.presence_gating
    segmenter = source.build(**changes)
    segmenter.merge_adapter()

    from tomatoforge.segmentation.devices import best_device
    from tomatoforge.segmentation.predictor import Predictor

    return Predictor(segmenter.to(best_device()), settings, phrases)

"""Self-training: the model labels photos whole and clean, then learns those labels from altered crops."""

import logging
from collections.abc import Collection
from pathlib import Path

import numpy as np
from PIL import Image

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.files import atomic_path
from tomatoforge.datasets import LABEL_IMAGES, Dataset, Frame, read_label_image, read_photo
from tomatoforge.segmentation.prediction import class_map, resized
from tomatoforge.segmentation.predictor import Predictor
from tomatoforge.segmentation.record import ModelRecord
from tomatoforge.training.samples import UNKNOWN

_log = logging.getLogger(__name__)


def label_photo(predictor: Predictor, photos: Dataset, index: int, folder: Path, confidence: float) -> None:
    """Keep the photo at the model's scale, with the mean prediction for it and its mirror image."""
    try:
        photo = photos.read(index, ()).image
        photo = resized(photo, *predictor.working_size(photo, photos.ids[index]))
    except TomatoforgeError as error:
        _log.warning("left out: %s", error)
        return
    plain, mirrored = predictor.predict([photo, np.ascontiguousarray(photo[:, ::-1])])
    probabilities = (plain.probabilities + mirrored.probabilities[..., ::-1]) / 2
    semantic = class_map(probabilities, [plain.classes.index(name) for name in plain.found], *photo.shape[:2])
    semantic[np.abs(probabilities.max(0) - 0.5) < confidence - 0.5] = UNKNOWN
    with atomic_path(folder / f"{index}.jpg") as path:
        Image.fromarray(photo).save(path, "JPEG", quality=95, subsampling=0)
    with atomic_path(folder / f"{index}.png") as path:
        Image.fromarray(semantic).save(path, "PNG", compress_level=1)


class ModelLabelled(Dataset):
    """What `label_photo` wrote."""

    def __init__(self, folder: Path, record: ModelRecord) -> None:
        self.folder, self.ids = folder, sorted(path.stem for path in folder.glob("*.png"))
        if not self.ids:
            raise TomatoforgeError("none of the unlabelled photos can be read")
        self.name, self.split, self.terms, self.synthetic = "model-labelled photos", None, None, False
        self.classes, self.labelled = record.classes, tuple(record.prompts)

    def read(self, index: int, labels: Collection[str] = LABEL_IMAGES) -> Frame:
        name = self.ids[index]
        semantic = read_label_image(self.folder / f"{name}.png").astype(np.uint8)
        return Frame(name, read_photo(self.folder / f"{name}.jpg"), semantic)

"""A folder of labelled photos as a dataset."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets.dataset import LABEL_IMAGES, Dataset
from tomatoforge.datasets.frame import Frame
from tomatoforge.datasets.photos import read_photo
from tomatoforge.datasets.real.annotations import Annotation, reading
from tomatoforge.datasets.real.drawing import Legend, draw_frame
from tomatoforge.datasets.real.splits import SPLIT_ORDER


@dataclass(frozen=True)
class LabelledPhoto:
    id: str
    path: Path
    annotation: Annotation


@dataclass(eq=False, repr=False)
class RealDataset(Dataset):
    name: str
    photos: Sequence[LabelledPhoto]
    legend: Legend
    labelled: tuple[str, ...]
    synthetic: bool
    terms: str | None
    notes: tuple[str, ...]
    split: str | None = None

    def __post_init__(self) -> None:
        self.classes, self.objects = self.legend.classes, self.legend.objects
        self.ids = [photo.id for photo in self.photos]

    @property
    def splits(self) -> tuple[str, ...]:
        present = {photo.annotation.split for photo in self.photos}
        return tuple(split for split in SPLIT_ORDER if split in present)

    def only(self, split: str | None) -> "RealDataset":
        photos = [photo for photo in self.photos if split in (None, photo.annotation.split)]
        return replace(self, photos=photos, split=split)

    def read(self, index: int, labels: Collection[str] = LABEL_IMAGES) -> Frame:
        photo = self.photos[index]
        image, annotation = read_photo(photo.path), photo.annotation
        if annotation.size and annotation.size != image.shape[1::-1]:
            raise TomatoforgeError(
                f"{photo.path} is {image.shape[1]}×{image.shape[0]} when upright, but its labels in "
                f"{annotation.source.name} were drawn on {annotation.size[0]}×{annotation.size[1]}"
            )
        with reading(annotation.source):
            frame = draw_frame(photo.id, image, annotation, self.legend)
        return replace(frame, **{name: None for name in LABEL_IMAGES if name not in labels})  # type: ignore[arg-type]

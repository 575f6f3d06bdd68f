"""Which frames a dataset's name stands for. No default lets test frames steer a model."""

import hashlib
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tomatoforge.core.classes import TOMATO_CLASSES
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.threads import ordered_map
from tomatoforge.datasets import LABEL_IMAGES, Dataset, Frame, read_photo
from tomatoforge.datasets.opening import open_preferred
from tomatoforge.datasets.real.layouts import NoLabelsError
from tomatoforge.segmentation.runs import own_photos

DatasetLike = str | Path | Dataset

FOR_TRAINING = ("train",)
FOR_CHOOSING = ("validation", "train")
FOR_REPORTING = ("test", "validation")
LABELS = ("semantic", "fruit_instance")


class Photos(Dataset):
    """A folder of photos without labels."""

    def __init__(self, folder: str | Path) -> None:
        folder = Path(folder)
        self.paths = own_photos(folder)
        self.ids = [
            path.name if path == folder else path.relative_to(folder).as_posix() for path in self.paths
        ]
        self.name, self.split, self.terms, self.synthetic = folder.resolve().name, None, None, False
        self.classes, self.labelled = TOMATO_CLASSES, ()

    def read(self, index: int, labels: Collection[str] = LABEL_IMAGES) -> Frame:
        return Frame(self.ids[index], read_photo(self.paths[index]))


class Subset(Dataset):
    def __init__(self, whole: Dataset, indices: Sequence[int]) -> None:
        self.whole, self.indices, self.ids = whole, indices, [whole.ids[index] for index in indices]
        self.name, self.split, self.terms, self.synthetic = (
            whole.name,
            whole.split,
            whole.terms,
            whole.synthetic,
        )
        self.classes, self.labelled, self.objects = whole.classes, whole.labelled, whole.objects

    def read(self, index: int, labels: Collection[str] = LABEL_IMAGES) -> Frame:
        return self.whole.read(self.indices[index], labels)


def open_for(dataset: DatasetLike, preferred: Sequence[str]) -> Dataset:
    """As `open_preferred`, but it also takes an open dataset, or a folder of photos without labels."""
    if isinstance(dataset, Dataset):
        return dataset
    try:
        return open_preferred(dataset, preferred)
    except NoLabelsError:
        if not Path(dataset).is_dir():
            raise
        return Photos(dataset)


def limited(dataset: Dataset, frames: int | None) -> Dataset:
    """At most `frames`, spread evenly."""
    if frames is None or frames >= len(dataset):
        return dataset
    return Subset(dataset, [(2 * part + 1) * len(dataset) // (2 * frames) for part in range(frames)])


def title(dataset: Dataset) -> str:
    return f"{dataset.name}:{dataset.split}" if dataset.split else dataset.name


def distinct(names: list[str]) -> list[str]:
    return [f"{name} ({place})" if names.count(name) > 1 else name for place, name in enumerate(names, 1)]


def content_digest(described: object, *arrays: NDArray | None) -> bytes:
    state = hashlib.sha256(repr(described).encode())
    for array in arrays:
        state.update(b"" if array is None else np.ascontiguousarray(array).data)
    return state.digest()


def digest(dataset: Dataset, frames: int | None = None) -> str:
    """Changes with the frames' ids, and with the pictures and labels of all or `frames` of them."""
    sample = limited(dataset, frames)

    def of_frame(index: int) -> bytes:
        try:
            frame = sample.read(index, LABELS)
        except TomatoforgeError:
            if frames is None or dataset.labelled:
                raise
            return b""  # self-training leaves it out, and says so
        return content_digest(frame.fruit, frame.image, frame.semantic, frame.fruit_instance)

    described = repr((list(dataset.ids), dataset.classes, dataset.labelled, dataset.objects)).encode()
    return hashlib.sha256(described + b"".join(ordered_map(of_frame, range(len(sample))))).hexdigest()[:16]

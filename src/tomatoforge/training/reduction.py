"""Smaller copies of large photos. Decoding a 12-megapixel photo for one crop costs more than learning it."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from tomatoforge.core.pictures import at_size, shrink
from tomatoforge.datasets import LABEL_IMAGES, Dataset, Frame
from tomatoforge.datasets.manifest import Manifest
from tomatoforge.datasets.store.reading import ParquetDataset
from tomatoforge.datasets.store.shards import Shard, write_shard
from tomatoforge.evaluation.data import LABELS


class Reduced(Dataset):
    """`whole` for training alone: the copies keep class masks, fruit masks and each fruit's ripeness."""

    def __init__(self, whole: Dataset, folder: Path, short_side: int) -> None:
        self.whole, self.folder, self.short_side, self.ids = whole, folder, short_side, whole.ids
        self.name, self.classes, self.labelled = whole.name, whole.classes, whole.labelled

    def prepare(self, index: int) -> None:
        """Read the photo, which shows any fault in it, and keep a copy if it is large."""
        if (path := self.folder / Shard("train", index).name).is_file():
            return
        frame = self.whole.read(index, LABELS)
        if (scale := self.short_side / min(frame.image.shape[:2])) < 1:
            image = shrink(frame.image, round(scale * max(frame.image.shape[:2])))
            labels: dict[str, Any] = {
                name: at_size(values, *image.shape[:2])
                for name in LABELS
                if (values := getattr(frame, name)) is not None
            }
            fruit = tuple(replace(label, amodal=None) for label in frame.fruit)
            write_shard(path, [Frame(frame.id, image, fruit=fruit, **labels)], 1)

    def read(self, index: int, labels: Collection[str] = LABEL_IMAGES) -> Frame:
        if not (self.folder / (shard := Shard("train", index)).name).is_file():
            return self.whole.read(index, labels)
        manifest = Manifest(classes=self.classes, labelled=self.labelled, frames=1, shards=1)
        return ParquetDataset(self.folder, manifest, [shard], None).read(0, labels)

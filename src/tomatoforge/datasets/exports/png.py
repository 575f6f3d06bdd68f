"""Folders of PNG files with JSON: `<split>/<image or label>/<frame>.png` and `<split>/json/<frame>.json`."""

import json
from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from tomatoforge.datasets.dataset import LABEL_IMAGES, Dataset
from tomatoforge.datasets.encoding import (
    as_stored,
    encode_classes,
    encode_label_image,
    encode_picture,
    frame_record,
    record_frame,
)
from tomatoforge.datasets.exports.entries import UNDIVIDED, Entry, map_entries, save
from tomatoforge.datasets.frame import Frame
from tomatoforge.datasets.manifest import Manifest
from tomatoforge.datasets.photos import read_label_image, read_photo
from tomatoforge.datasets.real.annotations import read_json, reading
from tomatoforge.datasets.stored import StoredDataset


def export_png(parts: Sequence[Dataset], folder: Path) -> tuple[str, ...]:
    """Returns the growth stages, which are the values from 1 of the `growth_stage` images."""
    stages, lock = list(parts[0].stages), Lock()

    def convert(entry: Entry) -> None:
        frame, split = entry.frame, folder / (entry.dataset.split or UNDIVIDED)
        files = {"image": encode_picture(frame.image, lossless=True)}
        for name in LABEL_IMAGES:
            if (values := getattr(frame, name)) is not None:
                files[name] = encode_label_image(name, values)
        if frame.plant_instance is not None and entry.dataset.synthetic:
            staged = {plant.instance: plant.stage for plant in frame.plants if plant.stage}
            with lock:
                stages.extend(sorted({*staged.values()} - {*stages}))
            by_instance = np.zeros(2**16, np.uint8)
            by_instance[list(staged)] = [stages.index(stage) + 1 for stage in staged.values()]
            files["growth_stage"] = encode_classes(by_instance[frame.plant_instance])
        for name, data in files.items():
            save(split / name / f"{entry.stem}.png", data)
        record = frame_record(frame) | {"images": list(files)}
        save(split / "json" / f"{entry.stem}.json", json.dumps(record).encode())

    for part in parts:
        list(map_entries(part, convert))
    return tuple(stages)


class PngDataset(StoredDataset):
    def __init__(self, folder: Path, manifest: Manifest, split: str | None) -> None:
        super().__init__(folder, manifest, split)
        splits = (split,) if split else manifest.splits or (UNDIVIDED,)
        self._records = [
            path for name in splits for path in sorted((self.folder / name).glob("json/[!.]*.json"))
        ]

    @cached_property
    def ids(self) -> Sequence[str]:  # type: ignore[override]
        ids = []
        for path in self._records:
            with reading(path):
                ids.append(str(read_json(path)["id"]))
        return ids

    def __len__(self) -> int:
        return len(self._records)

    def read(self, index: int, labels: Collection[str] = LABEL_IMAGES) -> Frame:
        path = self._records[index]
        record = read_json(path)
        with reading(path):
            files = {
                name: path.parents[1] / name / f"{path.stem}.png"
                for name in ("image", *({*LABEL_IMAGES} & {*labels} & {*record["images"]}))
            }
            images: dict[str, NDArray] = {"image": read_photo(files.pop("image"))}
            for name, file in files.items():
                images[name] = as_stored(name, read_label_image(file, images["image"].shape[:2]), str(file))
            return record_frame(record, images)

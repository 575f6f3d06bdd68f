"""An HDF5 file for each split, with a group for each frame, since photos differ in size."""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import h5py

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets.dataset import LABEL_IMAGES, Dataset
from tomatoforge.datasets.encoding import frame_record, record_frame
from tomatoforge.datasets.exports.entries import UNDIVIDED, map_entries
from tomatoforge.datasets.frame import Frame
from tomatoforge.datasets.manifest import Manifest
from tomatoforge.datasets.stored import StoredDataset


def export_hdf5(parts: Sequence[Dataset], folder: Path) -> None:
    for part in parts:
        with h5py.File(folder / f"{part.split or UNDIVIDED}.h5", "w") as file:
            file.attrs.update(classes=part.classes, depth_unit="mm", terms=part.terms or "")
            file["ids"] = list(part.ids)
            for index, frame in enumerate(map_entries(part, lambda entry: entry.frame)):
                group = file.create_group(f"frames/{index:08d}")
                group["record"] = json.dumps(frame_record(frame))
                # Gzip gains little on photos and would take most of the time.
                group.create_dataset("image", data=frame.image, chunks=frame.image.shape, fletcher32=True)
                for name in LABEL_IMAGES:
                    if (values := getattr(frame, name)) is not None:
                        group.create_dataset(
                            name, data=values, chunks=values.shape, compression=1, shuffle=True
                        )


class Hdf5Dataset(StoredDataset):
    def __init__(self, folder: Path, manifest: Manifest, split: str | None) -> None:
        super().__init__(folder, manifest, split)
        self.ids = []
        self._places: list[tuple[str, int]] = []
        for name in (split,) if split else manifest.splits or (UNDIVIDED,):
            with self._open(name) as file:
                ids = file["ids"].asstr()[()].tolist()
            self.ids += ids
            self._places += ((name, index) for index in range(len(ids)))

    def read(self, index: int, labels: Collection[str] = LABEL_IMAGES) -> Frame:
        split, number = self._places[index]
        with self._open(split) as file:
            group = file[f"frames/{number:08d}"]
            names = ["image", *(name for name in LABEL_IMAGES if name in labels and name in group)]
            return record_frame(
                json.loads(group["record"][()]), {name: group[name][()] for name in names}, typed=True
            )

    @contextmanager
    def _open(self, split: str) -> Iterator[h5py.File]:
        path = self.folder / f"{split}.h5"
        try:
            with h5py.File(path) as file:
                yield file
        except (OSError, KeyError, ValueError) as error:
            raise TomatoforgeError(f"{path} is missing or damaged: {error}") from None

"""A dataset's frames as every export takes them: streamed, each with a safe file name."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from tomatoforge.core.progress import progress
from tomatoforge.core.threads import ordered_map
from tomatoforge.datasets.dataset import Dataset
from tomatoforge.datasets.encoding import encode_picture, picture_suffix
from tomatoforge.datasets.frame import Frame
from tomatoforge.datasets.photos import PHOTO_SUFFIXES

UNDIVIDED = "all"  # stands for the split in the file names of a dataset that has none
Result = TypeVar("Result")
_WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


@dataclass(frozen=True)
class Entry:
    dataset: Dataset
    index: int
    stem: str
    frame: Frame

    def save_image(self, folder: Path, lossless: bool) -> str:
        """Write the picture, as it is stored if that can be had, and return its name."""
        data = self.dataset.stored_image(self.index) or encode_picture(self.frame.image, lossless)
        save(folder / (name := self.stem + picture_suffix(data)), data)
        return name


def map_entries(dataset: Dataset, work: Callable[[Entry], Result]) -> Iterator[Result]:
    """Read and work on the frames in threads, in order, behind a progress bar."""

    def run(item: tuple[int, str]) -> Result:
        return work(Entry(dataset, *item, dataset.read(item[0])))

    with progress(f"Exporting {dataset.split or dataset.name}", len(dataset)) as advance:
        for result in ordered_map(run, enumerate(_stems(dataset))):
            yield result
            advance(1)


def save(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


def _stems(dataset: Dataset) -> Iterator[str]:
    """Ids as file names that are distinct and harmless on every system."""
    taken, copies = {"classes"}, Counter[str]()  # YOLO's classes.txt holds names, not labels
    for frame_id in dataset.ids:
        base, dot, suffix = frame_id.rpartition(".")
        base = base if dot and f".{suffix.lower()}" in PHOTO_SUFFIXES else frame_id
        base = re.sub(r"[^\w .+()-]|^[. ]|[. ]$", "_", base[-60:]) or "_"
        stem = base = f"_{base}" if _WINDOWS_DEVICES.match(base) else base
        while stem.casefold() in taken:
            copies[base.casefold()] += 1
            stem = f"{base}-{copies[base.casefold()] + 1}"
        taken.add(stem.casefold())
        yield stem

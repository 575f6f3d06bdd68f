"""Storing any frames in our format."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path

from tomatoforge.core.classes import TOMATO_CLASSES, ClassTable
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.settings import suggestion
from tomatoforge.datasets.frame import Frame
from tomatoforge.datasets.manifest import Manifest
from tomatoforge.datasets.staging import staged_folder
from tomatoforge.datasets.store.card import write_card
from tomatoforge.datasets.store.shards import Shard, write_shard


def write_dataset(
    folder: str | Path,
    frames_by_split: Mapping[str, Iterable[Frame]],
    classes: ClassTable = TOMATO_CLASSES,
    *,
    labelled: Sequence[str] | None = None,
    objects: Sequence[str] | None = None,
    stages: Sequence[str] = (),
    synthetic: bool = True,
    terms: str | None = None,
    lossless: bool = False,
    frames_per_shard: int = 32,
) -> Path:
    """Stream frames into a new or empty folder, and return it.

    `labelled`, `objects` and `stages` are as in `Dataset`. The first two default to every class if the
    frames have masks, and to the objects seen. `lossless` stores the pictures as PNG instead of JPEG.
    """
    for split in frames_by_split:
        if not re.fullmatch(r"\w+", split) or split == "all":  # the rule of `load_dataset`
            raise TomatoforgeError(f"'{split}' cannot name a split; use letters, digits and _, and not 'all'")
    if frames_per_shard < 1:
        raise TomatoforgeError("frames_per_shard must be 1 or more")
    if unknown := [name for name in labelled or () if name not in classes[1:]]:
        raise TomatoforgeError(f"'{unknown[0]}' cannot be labelled{suggestion(unknown[0], classes[1:])}")
    seen: set[str] = set()

    def noting_labels(frames: Iterable[Frame]) -> Iterator[Frame]:
        for frame in frames:
            if frame.semantic is not None:
                seen.add("semantic")
                if frame.semantic.max() >= len(classes):
                    raise TomatoforgeError(f"frame {frame.id} has a class value beyond {', '.join(classes)}")
            if frame.fruit or frame.fruit_instance is not None:
                seen.add("fruit")
            if frame.plants or frame.plant_instance is not None:
                seen.add("plant")
            yield frame

    with staged_folder(Path(folder)) as staging:
        total = shards = 0
        for split, source in frames_by_split.items():
            frames = noting_labels(source)
            for first in frames:
                shard = chain([first], islice(frames, frames_per_shard - 1))
                total += write_shard(staging / Shard(split, shards).name, shard, frames_per_shard, lossless)
                shards += 1
        if not total:
            raise TomatoforgeError("there are no frames to store")
        if labelled is None:
            labelled = classes[1:] if "semantic" in seen else ()
        Manifest(
            classes=classes,
            labelled=tuple(labelled),
            objects=tuple(sorted(seen - {"semantic"}) if objects is None else objects),
            stages=tuple(stages),
            synthetic=synthetic,
            terms=terms,
            lossless=lossless,
            frames=total,
            shards=shards,
        ).write(staging)
        write_card(staging)
    return Path(folder)

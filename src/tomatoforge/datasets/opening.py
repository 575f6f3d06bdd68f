"""Opening any dataset by name."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.settings import suggestion
from tomatoforge.datasets.dataset import Dataset
from tomatoforge.datasets.exports.hdf5 import Hdf5Dataset
from tomatoforge.datasets.exports.png import PngDataset
from tomatoforge.datasets.hub.fetching import resolve_folder
from tomatoforge.datasets.manifest import MANIFEST, read_manifest
from tomatoforge.datasets.real.loading import load_real
from tomatoforge.datasets.real.splits import standard_split
from tomatoforge.datasets.store.reading import ParquetDataset
from tomatoforge.datasets.store.shards import find_shards, split_names

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Location:
    path: Path
    split: str | None
    name: str | None  # the Hub id, where it came from there


def locate(name: str | Path) -> Location:
    """Where `FOLDER`, `FOLDER:split`, `OWNER/NAME` or `OWNER/NAME:split` is."""
    before, _, split = str(name).rpartition(":")
    # What follows a drive letter's colon, or the one in hf://, is a path and not a split.
    if Path(name).exists() or not before or not split.isidentifier() or Path(name).drive == f"{before}:":
        source, split = name, ""
    else:
        source = before if isinstance(name, str) else Path(before)
    path = resolve_folder(source, "dataset")
    return Location(path, split or None, None if path == Path(source) else str(source).removeprefix("hf://"))


def open_dataset(
    name: str | Path,
    split: str | None = None,
    *,
    names: Mapping[str, str] | None = None,
    instances: Literal["plant", "fruit"] | None = None,
) -> Dataset:
    """Open a dataset of ours or a folder of labelled photos; without a split, all its frames.

    `name` is a folder or a Hub id, and may end in `:split`. `names` says what unknown class names
    mean, and `instances` that each value in the label images is one plant or one fruit.
    """
    location = locate(name)
    if split and location.split and standard_split(split) != standard_split(location.split):
        raise TomatoforgeError(f"{name} names one split, but '{split}' was asked for")
    options = {key: value for key, value in {"names": names, "instances": instances}.items() if value}
    splits, select = _load(location.path, options)
    return _reported(_named(select(choose_split(location, split or location.split, splits)), location))


def dataset_splits(name: str | Path) -> tuple[str, ...]:
    """The splits that `name` covers: none if it is not divided, and only one if it ends in `:split`."""
    location = locate(name)
    splits, _ = _load(location.path, {})
    split = choose_split(location, location.split, splits)
    return (split,) if split else splits


def open_preferred(name: str | Path, preferred: Sequence[str]) -> Dataset:
    """The split that `name` gives; else the first of `preferred`; else an undivided dataset whole."""
    location = locate(name)
    splits, select = _load(location.path, {})
    split = choose_split(location, location.split, splits) or next(
        filter(splits.__contains__, preferred), None
    )
    if splits and not split:
        raise TomatoforgeError(
            f"{name} has no {' or '.join(preferred)} split; to use another, name it: {name}:{splits[0]}"
        )
    return _reported(_named(select(split), location))


def open_splits(location: Location) -> list[Dataset]:
    """A dataset for each split that `location` covers, or a single one if it is not divided."""
    splits, select = _load(location.path, {})
    chosen = choose_split(location, location.split, splits)
    parts = [_named(select(split), location) for split in ((chosen,) if chosen or not splits else splits)]
    return [_reported(parts[0]), *parts[1:]]


def choose_split(location: Location, asked: str | None, splits: tuple[str, ...]) -> str | None:
    if asked is None or asked in splits:
        return asked
    if standard_split(asked) in splits:
        return standard_split(asked)
    choices = suggestion(asked, splits) if splits else "; it is not divided into splits"
    raise TomatoforgeError(f"{location.name or location.path} has no split '{asked}'{choices}")


def _load(path: Path, options: Mapping[str, Any]) -> tuple[tuple[str, ...], Callable[[str | None], Dataset]]:
    """The splits, and a function that opens one of them."""
    manifest = read_manifest(path) if (path / MANIFEST).is_file() else None
    if manifest and manifest.layout == "parquet":
        if not (shards := find_shards(path)):
            raise TomatoforgeError(f"{path} holds no frames yet; run the command that makes it again")
        return split_names(shards), lambda split: ParquetDataset(path, manifest, shards, split)
    if manifest and manifest.layout in ("png", "hdf5"):
        reader = PngDataset if manifest.layout == "png" else Hdf5Dataset
        return manifest.splits, lambda split: reader(path, manifest, split)
    real = load_real(path, options, manifest)
    return real.splits, real.only


def _named(dataset: Dataset, location: Location) -> Dataset:
    dataset.name = location.name or dataset.name
    return dataset


def _reported(dataset: Dataset) -> Dataset:
    for note in dataset.notes:
        _log.warning("%s: %s", dataset.name, note)
    return dataset

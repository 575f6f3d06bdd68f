"""Finding what other programs made for each photo, by the photo's name."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from typing import Generic, TypeVar

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets.photos import PHOTO_SUFFIXES, find_files, folded

Item = TypeVar("Item")

LABEL_SUFFIXES = (".png", ".tif", ".tiff", ".bmp")
_ENDING = re.compile(r"[-_ ](masks?|labels?|trunks?|depth)$")


class ByPhoto(Generic[Item]):
    """Items by a photo's name, whatever its case, slashes and suffix. Folders decide where names repeat."""

    def __init__(self, items: Iterable[tuple[str, Item]], source: Path) -> None:
        self.source = source
        self._by_stem: dict[str, list[tuple[set[str], Item]]] = defaultdict(list)
        self._folders: set[str] = set()
        for name, item in items:
            *folders, stem = _parts(name)
            self._folders.update(folders)
            for key in {stem, _ENDING.sub("", stem)}:
                self._by_stem[key].append(({*folders}, item))

    def get(self, photo: str) -> Item | None:
        *folders, stem = _parts(photo)
        # Where the photo's own folder has entries but none for it, another folder's is another photo's.
        needed = self._folders.intersection(folders)
        entries = self._by_stem.get(stem, ())
        fitting = [each for each in entries if needed <= each[0]] or [each for each in entries if not each[0]]
        fewest = min((len(own) for own, _ in fitting), default=0)
        best = [item for own, item in fitting if len(own) == fewest]
        if len(best) > 1:
            raise TomatoforgeError(f"{self.source} has several entries that could be for {photo}; keep one")
        return best[0] if best else None

    def __getitem__(self, photo: str) -> Item:
        if (item := self.get(photo)) is None:
            raise TomatoforgeError(f"{self.source} has nothing for {photo}")
        return item


def _parts(name: str) -> list[str]:
    path = PureWindowsPath(folded(name))
    return [*path.parts[:-1], path.stem if path.suffix in (*PHOTO_SUFFIXES, ".txt") else path.name]


def files_of(source: Path) -> list[Path]:
    if not source.exists():
        raise TomatoforgeError(f"{source} does not exist")
    return [source] if source.is_file() else find_files(source)


def stamp_of(source: Path) -> str:
    """Changes when any of its files does."""
    stamps = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files_of(source)]
    return hashlib.sha256(repr(stamps).encode()).hexdigest()[:16]


def files_by_photo(paths: Iterable[Path], source: Path) -> ByPhoto[Path]:
    root = source.parent if source.is_file() else source
    return ByPhoto(((path.relative_to(root).as_posix(), path) for path in paths), source)


def label_images(source: Path) -> ByPhoto[Path]:
    paths = [path for path in files_of(source) if path.suffix.lower() in LABEL_SUFFIXES]
    if not paths:
        raise TomatoforgeError(f"{source} holds no PNG or TIFF images")
    return files_by_photo(paths, source)

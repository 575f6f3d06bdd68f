"""What other programs made for each photo: masks, COCO or YOLO files, and depth images."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets.masks import decode_rle
from tomatoforge.datasets.photos import PHOTO_SUFFIXES, find_files, read_label_image
from tomatoforge.datasets.real import coco, yolo
from tomatoforge.datasets.real.annotations import Annotation, Shape, read_json, reading
from tomatoforge.datasets.real.drawing import shape_box, shape_rle
from tomatoforge.segmentation.trees.trunks import Mask

Item = TypeVar("Item")

_LABEL_SUFFIXES = (".png", ".tif", ".tiff", ".bmp")
_ENDING = re.compile(r"[-_ ](masks?|labels?|trunks?|depth)$")
_MOST_VALUES = 255


class ByPhoto(Generic[Item]):
    """Items by a photo's name, whatever its case, slashes and suffix. Folders decide where names repeat."""

    def __init__(self, items: Mapping[str, Item], source: Path) -> None:
        self.source = source
        self._by_stem: dict[str, list[tuple[list[str], Item]]] = defaultdict(list)
        for name, item in items.items():
            *folders, stem = _parts(name)
            self._by_stem[stem].append((folders, item))
        for stem, found in list(self._by_stem.items()):
            self._by_stem.setdefault(_ENDING.sub("", stem), found)

    def get(self, photo: str) -> Item | None:
        *folders, stem = _parts(photo)
        ranked = [
            ((len({*folders} & {*own}), -len({*folders} ^ {*own})), item)
            for own, item in self._by_stem.get(stem, ())
        ]
        best = [item for fit, item in ranked if fit == max(other for other, _ in ranked)]
        if len(best) > 1:
            raise TomatoforgeError(f"{self.source} has several entries that could be for {photo}; keep one")
        return best[0] if best else None

    def __getitem__(self, photo: str) -> Item:
        if (item := self.get(photo)) is None:
            raise TomatoforgeError(f"{self.source} has nothing for {photo}")
        return item


def _parts(name: str) -> list[str]:
    path = PureWindowsPath(name.casefold())
    return [*path.parts[:-1], path.stem if path.suffix in (*PHOTO_SUFFIXES, ".txt") else path.name]


def files_of(source: Path) -> list[Path]:
    if not source.exists():
        raise TomatoforgeError(f"{source} does not exist")
    return [source] if source.is_file() else find_files(source)


def stamp_of(source: Path) -> str:
    """Changes when any of its files does."""
    stamps = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files_of(source)]
    return hashlib.sha256(repr(stamps).encode()).hexdigest()[:16]


def _relative(path: Path, source: Path) -> str:
    return path.name if path == source else path.relative_to(source).as_posix()


def label_images(source: Path) -> ByPhoto[Path]:
    paths = [path for path in files_of(source) if path.suffix.lower() in _LABEL_SUFFIXES]
    if not paths:
        raise TomatoforgeError(f"{source} holds no PNG or TIFF images")
    return ByPhoto({_relative(path, source): path for path in paths}, source)


def read_fitting(path: Path, height: int, width: int) -> NDArray[np.integer]:
    values = read_label_image(path)
    if values.shape != (height, width):
        raise TomatoforgeError(
            f"{path} is {values.shape[1]}×{values.shape[0]}, but its photo is {width}×{height}"
        )
    return values


@dataclass(frozen=True, eq=False)
class Found:
    mask: Mask  # (H, W)
    score: float = 1.0


class MaskFiles:
    """A COCO file, or a folder of YOLO files or label images, that marks each `kind`: "trunk" or "tree"."""

    def __init__(self, source: Path, kind: str) -> None:
        own = source / {"tree": "masks", "trunk": "trunks"}[kind]  # as `trees` writes them
        source = own if own.is_dir() else source
        files = files_of(source)
        annotations: dict[str, Annotation] = {}
        for path in (path for path in files if path.suffix.lower() == ".json"):
            if coco.is_coco(content := read_json(path)):
                with reading(path):
                    annotations |= {each.photo: each for each in coco.read_coco(path, content, None)}
        self._lists_all = bool(annotations)
        if not annotations:
            names = yolo.class_names(files)
            texts = [
                path for path in files if path.suffix.lower() == ".txt" and path.name not in yolo.NAME_LISTS
            ]
            texts = [path for path in texts if yolo.starts_with_a_row(path) or not path.read_bytes().strip()]
            annotations = {_relative(path, source): yolo.read_yolo(path, names, None) for path in texts}
        self._annotations = ByPhoto(annotations, source)
        if not annotations and not any(path.suffix.lower() in _LABEL_SUFFIXES for path in files):
            raise TomatoforgeError(f"{source} holds no COCO file, YOLO files, or PNG or TIFF masks")
        self._images = None if annotations else label_images(source)
        self._names = _names_of(
            kind, {shape.name for each in annotations.values() for shape in each.shapes}, source
        )

    def read(self, photo: str, height: int, width: int) -> list[Found]:
        if self._images:
            values = read_fitting(path := self._images[photo], height, width)
            if len(present := np.setdiff1d(values, [0])) > _MOST_VALUES:
                raise TomatoforgeError(f"{path} has over {_MOST_VALUES} values, so it is no mask")
            return [Found(values == value) for value in present]
        # YOLO writes no file for a photo in which it found nothing.
        annotation = self._annotations[photo] if self._lists_all else self._annotations.get(photo)
        if annotation is None:
            return []
        with reading(annotation.source):
            if annotation.size not in (None, (width, height)):
                raise ValueError(f"it gives {photo} the size {annotation.size}, not {(width, height)}")
            shapes = [s for s in annotation.shapes if s.name in self._names and (s.has_mask or s.box)]
            return [Found(_drawn(s, annotation, height, width), s.details.get("score", 1.0)) for s in shapes]


def _names_of(kind: str, names: set[str], source: Path) -> set[str]:
    trunks = {name for name in names if "trunk" in name.casefold()}
    trees = {name for name in names - trunks if re.search("tree|plant", name.casefold())}
    wanted = trunks if kind == "trunk" else trees
    if not wanted and len(names) > 1:
        raise TomatoforgeError(
            f"{source} has the classes {', '.join(sorted(names))}, and none is named {kind}; "
            "for YOLO files, name the classes in a classes.txt beside them"
        )
    return wanted or names - trunks - trees


def _drawn(shape: Shape, annotation: Annotation, height: int, width: int) -> Mask:
    scale = np.array((width, height) if annotation.normalised else (1, 1))
    if shape.has_mask:
        return decode_rle(shape_rle(shape, scale, height, width))
    left, top, across, down = shape_box(shape, scale, height, width)
    x, y = np.arange(width) + 0.5, np.arange(height)[:, None] + 0.5
    return (left <= x) & (x < left + across) & (top <= y) & (y < top + down)

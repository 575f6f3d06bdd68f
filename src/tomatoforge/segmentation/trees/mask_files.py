"""Trunks or trees that another program marked: masks, COCO or YOLO files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets.masks import decode_rle, values_in
from tomatoforge.datasets.photos import read_label_image
from tomatoforge.datasets.real import coco, yolo
from tomatoforge.datasets.real.annotations import Annotation, Shape, read_json, reading
from tomatoforge.datasets.real.drawing import shape_box, shape_rle
from tomatoforge.segmentation.trees.by_photo import LABEL_SUFFIXES, ByPhoto, files_by_photo, files_of
from tomatoforge.segmentation.trees.trunks import Mask

_MOST_VALUES = 255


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
        images = [path for path in files if path.suffix.lower() in LABEL_SUFFIXES]
        texts = [p for p in files if p.suffix.lower() == ".txt" and p.name.lower() not in yolo.NAME_LISTS]
        annotations = _coco_annotations(files)
        self._listed = ByPhoto(((each.photo, each) for each in annotations), source) if annotations else None
        rows = [] if annotations else list(filter(yolo.starts_with_a_row, texts))
        if not (annotations or rows or images or any(not path.read_bytes().strip() for path in texts)):
            raise TomatoforgeError(f"{source} holds no COCO file, YOLO files, or PNG or TIFF masks")
        self._are_images = bool(images and not (annotations or rows))
        self._files = files_by_photo(images if self._are_images else texts, source)
        self._classes = yolo.class_names(files) if rows else {}
        annotations += (yolo.read_yolo(path, self._classes, None) for path in rows)
        self._names = _names_of(kind, {shape.name for each in annotations for shape in each.shapes}, source)

    def read(self, photo: str, height: int, width: int) -> Iterator[Found]:
        """One by one, since each mask has the photo's size."""
        if self._are_images:
            values = read_label_image(path := self._files[photo], (height, width))
            if len(present := values_in(values)) > _MOST_VALUES:
                raise TomatoforgeError(f"{path} has over {_MOST_VALUES} values, so it is no mask")
            yield from (Found(values == value) for value in present)
        elif annotation := self._annotation(photo):
            with reading(annotation.source):
                if annotation.size not in (None, (width, height)):
                    raise ValueError(f"it gives {photo} the size {annotation.size}, not {(width, height)}")
                for shape in annotation.shapes:
                    if shape.name in self._names and (shape.has_mask or shape.box):
                        yield Found(_drawn(shape, annotation, height, width), shape.details.get("score", 1.0))

    def _annotation(self, photo: str) -> Annotation | None:
        if self._listed:
            return self._listed[photo]
        path = self._files.get(photo)  # YOLO writes no file for a photo in which it found nothing
        return yolo.read_yolo(path, self._classes, None) if path else None


def _coco_annotations(files: list[Path]) -> list[Annotation]:
    annotations = []
    for path in files:
        if path.suffix.lower() == ".json" and coco.is_coco(content := read_json(path)):
            with reading(path):
                annotations += coco.read_coco(path, content, None)
    return annotations


def _names_of(kind: str, names: set[str], source: Path) -> set[str]:
    """Those that name `kind`, or the only one if it says nothing else."""
    trunks = {name for name in names if "trunk" in name.casefold()}
    trees = {name for name in names - trunks if re.search("tree|plant", name.casefold())}
    wanted = trunks if kind == "trunk" else trees
    if not wanted and (len(names) > 1 or trunks or trees):
        raise TomatoforgeError(
            f"{source} has the classes {', '.join(sorted(names))}, and none is named {kind}; "
            "for YOLO files, name the classes in a classes.txt beside them"
        )
    return wanted or names


def _drawn(shape: Shape, annotation: Annotation, height: int, width: int) -> Mask:
    scale = np.array((width, height) if annotation.normalised else (1, 1))
    if shape.has_mask:
        return decode_rle(shape_rle(shape, scale, height, width))
    left, top, across, down = shape_box(shape, scale, height, width)
    x, y = np.arange(width) + 0.5, np.arange(height)[:, None] + 0.5
    return (left <= x) & (x < left + across) & (top <= y) & (y < top + down)

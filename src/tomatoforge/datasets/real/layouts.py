"""Recognising how a folder is labelled."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets.photos import is_photo
from tomatoforge.datasets.real import coco, labelme, mask_folders, voc, yolo
from tomatoforge.datasets.real.annotations import Annotation, read_json, read_lines, reading
from tomatoforge.datasets.real.options import RealOptions
from tomatoforge.datasets.real.splits import SPLIT_ORDER, split_in, standard_split


class NoLabelsError(TomatoforgeError):
    """A folder has nothing that is a label, though it may hold photos."""


def read_annotations(root: Path, files: Sequence[Path], options: RealOptions) -> list[Annotation]:
    """The labels of the first format found.

    An annotation tool's own files come before what is converted from them, and VOC before YOLO,
    which has no place for boxes marked difficult.
    """

    def having(suffix: str) -> list[tuple[Path, str | None]]:
        found = (path for path in files if path.suffix.lower() == suffix)
        return [(path, split_in(path.relative_to(root).parts[:-1])) for path in found]

    per_photo: list[Annotation] = []
    per_set: list[Annotation] = []
    for path, split in having(".json") if options.format in (None, "labelme", "coco") else ():
        content = read_json(path)
        with reading(path):
            if coco.is_coco(content):
                per_set += coco.read_coco(path, content, split_in(path.relative_to(root).parts))
            elif labelme.is_labelme(content):
                per_photo.append(labelme.read_labelme(path, content, split))
            elif labelme.is_isat(content):
                per_photo.append(labelme.read_isat(path, content, split))

    def yolo_labels() -> list[Annotation]:
        texts = {path: split for path, split in having(".txt") if not _is_list(path)}
        rows = set(filter(yolo.starts_with_a_row, texts))
        if not rows and options.format is None:
            return []
        names, photos = yolo.class_names(files), {path.stem.casefold() for path in filter(is_photo, files)}
        labels = (path for path in texts if path in rows or path.stem.casefold() in photos)
        return [yolo.read_yolo(path, names, texts[path]) for path in labels]

    readers: dict[str, Callable[[], list[Annotation]]] = {
        "labelme": lambda: per_photo,
        "coco": lambda: per_set,
        "voc": lambda: [found for path, split in having(".xml") if (found := voc.read_voc(path, split))],
        "yolo": yolo_labels,
        "masks": lambda: mask_folders.read_mask_folders(root, files, options.instances or "semantic"),
    }
    for name, read in readers.items():
        if options.format in (None, name) and (annotations := read()):
            return annotations if name == "coco" else _with_listed_splits(annotations, files)
    raise (TomatoforgeError if options.format else NoLabelsError)(
        f"{root} is not a dataset: it has no {options.format or 'COCO, YOLO, VOC, LabelMe or mask'} labels"
    )


def _is_list(path: Path) -> bool:
    return path.name.lower() in yolo.NAME_LISTS or standard_split(path.stem) in SPLIT_ORDER


def _with_listed_splits(annotations: list[Annotation], files: Sequence[Path]) -> list[Annotation]:
    """Apply `train.txt` and the like, which list photos in VOC's and YOLO's layouts."""
    listed: dict[str, dict[str, None]] = {}
    for path in files:
        if path.suffix.lower() == ".txt" and (split := standard_split(path.stem)) in SPLIT_ORDER:
            for entry in map(PureWindowsPath, read_lines(path)):
                for stem in (entry.stem, entry.name):
                    listed.setdefault(stem.casefold(), {})[split] = None
    result = []
    for annotation in annotations:
        splits = () if annotation.split else listed.get(PureWindowsPath(annotation.photo).stem.casefold(), ())
        result += [replace(annotation, split=split) for split in splits] or [annotation]
    return result

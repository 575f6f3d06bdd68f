"""Recognising how a folder is labelled."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path, PurePath, PureWindowsPath

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets.photos import folded, is_photo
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
        names, photos = yolo.class_names(files), {folded(path.stem) for path in filter(is_photo, files)}
        labels = (path for path in texts if path in rows or folded(path.stem) in photos)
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
    if standard_split(path.stem) in SPLIT_ORDER:  # or the labels of a photo such as test.jpg
        return path.stat().st_size > 0 and not yolo.starts_with_a_row(path)
    return path.name.lower() in yolo.NAME_LISTS


def _with_listed_splits(annotations: list[Annotation], files: Sequence[Path]) -> list[Annotation]:
    """Apply `train.txt` and the like, which list photos in VOC's and YOLO's layouts.

    Where a name repeats, the folders in which its label files differ tell the entries apart.
    """
    lists = [
        path for path in files if path.suffix.lower() == ".txt" and standard_split(path.stem) in SPLIT_ORDER
    ]
    if not lists:
        return annotations
    stems = [folded(PureWindowsPath(annotation.photo).stem) for annotation in annotations]
    places = defaultdict(list)
    for stem, annotation in zip(stems, annotations, strict=True):
        places[stem].append(_folders(annotation.source))
    telling = {stem: frozenset.union(*own) - frozenset.intersection(*own) for stem, own in places.items()}
    listed: dict[tuple[str, frozenset[str]], dict[str, None]] = defaultdict(dict)
    for path in lists:
        for entry in map(PureWindowsPath, read_lines(path)):
            for stem in {folded(entry.stem), folded(entry.name)} & telling.keys():
                listed[stem, _folders(entry) & telling[stem]][standard_split(path.stem)] = None
    result = []
    for stem, annotation in zip(stems, annotations, strict=True):
        own = listed[stem, _folders(annotation.source) & telling[stem]] or listed[stem, frozenset()]
        result += [replace(annotation, split=split) for split in own if not annotation.split] or [annotation]
    return result


def _folders(path: PurePath) -> frozenset[str]:
    return frozenset(folded(part) for part in path.parts[:-1])

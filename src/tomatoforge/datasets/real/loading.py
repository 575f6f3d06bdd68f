"""Opening a folder of labelled photos: its options, its labels, their meaning and their photos."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any
from unicodedata import normalize

from tomatoforge.core.classes import TOMATO_CLASSES, TREE_CLASSES
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.files import is_our_record
from tomatoforge.core.settings import merged, suggestion, validate
from tomatoforge.datasets.manifest import Manifest
from tomatoforge.datasets.photos import SEGMENTATION_FILE, find_files, find_photos, folded
from tomatoforge.datasets.real.annotations import Annotation, read_table, reading
from tomatoforge.datasets.real.dataset import LabelledPhoto, RealDataset
from tomatoforge.datasets.real.drawing import Legend
from tomatoforge.datasets.real.layouts import read_annotations
from tomatoforge.datasets.real.mask_folders import value_names
from tomatoforge.datasets.real.matching import PhotoIndex
from tomatoforge.datasets.real.names import interpret
from tomatoforge.datasets.real.options import OPTIONS_FILE, RealOptions, read_options
from tomatoforge.datasets.real.sources import known_terms
from tomatoforge.datasets.real.splits import UNASSIGNED

Pairs = list[tuple[Path, Annotation]]


def load_real(path: Path, given: Mapping[str, Any], manifest: Manifest | None = None) -> RealDataset:
    """`path` is a folder, one COCO file, or an options file. An export of ours also has a `manifest`."""
    root, options, files = _locate(path.absolute())
    if is_our_record(root / SEGMENTATION_FILE):
        raise TomatoforgeError(f"{root} holds a model's results and tinted overlays, not labelled photos")
    layout = {"format": manifest.layout} if manifest else {}
    options = validate(RealOptions, merged(options.model_dump() | layout, given))
    annotations = [
        replace(annotation, shapes=[shape for shape in annotation.shapes if shape.has_mask or shape.box])
        for annotation in read_annotations(root, files, options)
    ]
    index = PhotoIndex(root, files, annotations)
    pairs, missing = index.pair()
    if not pairs:
        raise TomatoforgeError(
            f"{root} has labels but none of their photos, such as that of {missing[0]} in "
            f"{annotations[0].source.name}"
        )
    unlabelled = index.splits.keys() - {photo for photo, _ in pairs}
    legend = _legend(root, [annotation for _, annotation in pairs], files, options, manifest)
    partial = {photo for photo, annotation in pairs if not _complete(annotation, legend)}
    if all(photo in partial for photo, _ in pairs):
        raise TomatoforgeError(
            f"{root} has no photo with all its masks; {pairs[0][1].source.name}, for one, has only some"
        )
    pairs = [pair for pair in pairs if pair[0] not in partial]
    labelled = tuple(name for name in legend.classes[1:] if name in legend.masked)
    for name in options.labelled or ():
        if name not in labelled:
            raise TomatoforgeError(
                f"{root} has no masks of '{name}' to call labelled{suggestion(name, labelled)}"
            )
    terms = manifest.terms if manifest else known_terms(legend.names, [photo.name for photo, _ in pairs])
    return RealDataset(
        name=root.resolve().name,
        photos=_labelled_photos(root, pairs, _read_sites(root / "sites.csv")),
        legend=legend,
        labelled=labelled if options.labelled is None else options.labelled,
        synthetic=bool(manifest and manifest.synthetic),
        terms=options.terms or terms,
        notes=(
            *_left_out("labels without a photo", missing),
            *_left_out("photos without labels", [photo.name for photo in unlabelled]),
            *_left_out("photos that lack masks which the others have", [photo.name for photo in partial]),
        ),
    )


def _locate(path: Path) -> tuple[Path, RealOptions, list[Path]]:
    if path.is_file() and path.suffix.lower() == ".json":
        beside_photos = find_photos(path.parent) or "annot" not in path.parent.name.lower()
        root = path.parent if beside_photos else path.parent.parent
        return root, read_options(root / OPTIONS_FILE), [path, *find_photos(root)]
    if path.is_file() and path.suffix.lower() not in (".yaml", ".yml"):
        raise TomatoforgeError(f"{path} is not a dataset; give a folder, a COCO file or an options file")
    if path.is_file() and path.stem in ("data", "dataset"):  # YOLO's own description
        path = path.parent
    file = path if path.is_file() else path / OPTIONS_FILE
    options = read_options(file)
    if not (root := file.parent / options.folder).is_dir():
        raise TomatoforgeError(f"{file} names the folder {root}, which does not exist")
    if not path.is_file() and not root.resolve().is_relative_to(path.resolve()):
        raise TomatoforgeError(
            f"{file} leads outside its folder; to follow it, give that file as the dataset"
        )
    return root, options, find_files(root)


def _legend(
    root: Path,
    annotations: list[Annotation],
    files: list[Path],
    options: RealOptions,
    manifest: Manifest | None,
) -> Legend:
    shapes = [shape for annotation in annotations for shape in annotation.shapes]
    images = {kind for annotation in annotations for kind in annotation.masks}
    values = _mask_values(root, files, options) if "semantic" in images else {}
    table = manifest.classes if manifest else TREE_CLASSES
    used = dict.fromkeys(values.values(), "its masks' values")
    used |= {shape.name: each.source.name for each in annotations for shape in each.shapes}
    names = interpret(used, options.names, str(root), table)
    with_mask = Counter(names[shape.name].kind for shape in shapes if shape.has_mask)
    with_box = Counter(names[shape.name].kind for shape in shapes if not shape.has_mask)
    masked = {kind for kind in with_mask if with_mask[kind] >= with_box[kind]}
    masked |= images | {names[name].kind for name in values.values()}
    objects = {*with_mask, *with_box, *images}
    if manifest and manifest.layout == "coco":  # it may label what happens to appear in none of its frames
        masked |= {*manifest.labelled}
        objects = {*manifest.objects}
    return Legend(
        classes=table if manifest or "trunk" in masked else TOMATO_CLASSES,
        names=names,
        values={value: names[name] for value, name in values.items()},
        masked=tuple(sorted(masked & {*table[1:], "plant"})),
        objects=tuple(sorted(objects & {"fruit", "plant"})),
    )


def _mask_values(root: Path, files: list[Path], options: RealOptions) -> dict[int, str]:
    with reading(root / OPTIONS_FILE):
        own = {int(key.replace("#", "0x"), 0): name for key, name in options.values.items()}
    if values := own or value_names(files):
        return values
    raise TomatoforgeError(
        f"{root} has label images, but nothing says what their values are. Say it in a file {OPTIONS_FILE} "
        "in that folder: `values: {1: leaf, 255: fruit}` for classes, or `instances: plant` (or fruit) "
        "where each value is one object"
    )


def _complete(annotation: Annotation, legend: Legend) -> bool:
    """Whether it has every mask that it should. What it lacked would be taken for background."""
    if annotation.masks:
        return {*legend.objects, *(["semantic"] if legend.values else [])} <= annotation.masks.keys()
    return all(
        shape.has_mask or legend.names[shape.name].kind not in legend.masked for shape in annotation.shapes
    )


def _labelled_photos(root: Path, pairs: Pairs, sites: Mapping[str, str]) -> list[LabelledPhoto]:
    has_splits = any(annotation.split for _, annotation in pairs)
    stems = Counter(photo.stem for photo in {photo for photo, _ in pairs})
    photos = []
    for photo, annotation in pairs:
        relative = photo.relative_to(root).as_posix()
        listed = (
            sites[key] for key in (folded(relative), folded(photo.name), folded(photo.stem)) if key in sites
        )
        annotation = replace(
            annotation,
            split=annotation.split or (UNASSIGNED if has_splits else None),
            site=next(listed, None) or annotation.site,
        )
        photos.append(LabelledPhoto(photo.stem if stems[photo.stem] == 1 else relative, photo, annotation))
    return photos


def _read_sites(path: Path) -> dict[str, str]:
    if not path.is_file():
        return {}
    rows = read_table(path, "photo", "site")
    return {folded(PureWindowsPath(row["photo"]).as_posix()): normalize("NFC", row["site"]) for row in rows}


def _left_out(what: str, names: Collection[str]) -> Sequence[str]:
    return [f"left out {what}: {len(names)}, such as {min(names)}"] if names else []

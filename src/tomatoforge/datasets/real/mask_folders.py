"""Label images, in a folder of their own or beside the photos."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets.photos import is_photo
from tomatoforge.datasets.real.annotations import Annotation, agreed_names, read_lines, read_names, reading
from tomatoforge.datasets.real.splits import split_in

# What a folder's label images hold, by its name. "" leaves that to the dataset's options.
MASK_FOLDERS = {
    **dict.fromkeys(("masks", "mask", "labels", "label", "annotations"), ""),
    **dict.fromkeys(("semantic", "segmentationclass"), "semantic"),
    **dict.fromkeys(("plant_instance", "tree_instance", "plant_labels", "tree_labels"), "plant"),
    **dict.fromkeys(("fruit_instance", "fruit_labels"), "fruit"),
}
_NAME_LISTS = ("classes.txt", "class_names.txt")
_BESIDE_PHOTO = re.compile(r"[-_ ](masks?|labels?)$", re.IGNORECASE)


def _mask_kind(relative: Path) -> str | None:
    """None unless the file, given relative to the dataset's folder, is a label image."""
    if not is_photo(relative):
        return None
    kinds = [MASK_FOLDERS[part.lower()] for part in relative.parts[:-1] if part.lower() in MASK_FOLDERS]
    return kinds[-1] if kinds else "" if _BESIDE_PHOTO.search(relative.stem) else None


def read_mask_folders(root: Path, files: Sequence[Path], default_kind: str) -> list[Annotation]:
    masks: dict[str, dict[str, Path]] = defaultdict(dict)
    for path in files:
        relative = path.relative_to(root)
        if (kind := _mask_kind(relative)) is not None:
            if path.suffix.lower() in (".jpg", ".jpeg"):
                raise TomatoforgeError(
                    f"{path} is a JPEG, which alters label values; save masks as PNG or TIFF"
                )
            folders = [part for part in relative.parts[:-1] if part.lower() not in MASK_FOLDERS]
            photo = "/".join([*folders, _BESIDE_PHOTO.sub("", path.stem) + ".mask"])
            if (other := masks[photo].setdefault(kind or default_kind, path)) != path:
                raise TomatoforgeError(f"{other} and {path} label the same photo; keep one")
    return [
        Annotation(next(iter(found.values())), photo, masks=found, split=split_in(Path(photo).parts[:-1]))
        for photo, found in masks.items()
    ]


def value_names(files: Sequence[Path]) -> dict[int, str]:
    """What mask values mean, from `classes.txt` (a name to a line, from 0) or CVAT's `labelmap.txt`."""
    for path in files:
        if path.name.lower() in _NAME_LISTS:
            return agreed_names(
                {each: read_names(each) for each in files if each.name.lower() in _NAME_LISTS}
            )
        if path.name.lower() == "labelmap.txt":
            return agreed_names({each: _labelmap(each) for each in files if each.name == path.name})
    return {}


def _labelmap(path: Path) -> dict[int, str]:
    with reading(path):
        rows = [line.split(":") for line in read_lines(path) if line and not line.startswith("#")]
        for row in rows:
            if len(row) < 2 or not re.fullmatch(r"( *\d+ *,){2} *\d+ *", row[1]):
                raise ValueError(f"'{':'.join(row)[:60]}' is not of the form name:red,green,blue")
        colours = {int.from_bytes(map(int, row[1].split(","))): row[0] for row in rows}
        return dict(enumerate(row[0] for row in rows)) | colours

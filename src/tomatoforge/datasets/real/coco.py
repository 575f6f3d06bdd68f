"""COCO files: polygons, both forms of RLE, or boxes alone."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from tomatoforge.datasets.real.annotations import (
    Annotation,
    Shape,
    box_between,
    declared_size,
    polygons_of,
    score_of,
)


def is_coco(content: Any) -> bool:
    return isinstance(content, dict) and {"images", "annotations", "categories"} <= content.keys()


def read_coco(path: Path, content: dict[str, Any], split: str | None) -> list[Annotation]:
    names = _category_names(content["categories"])
    ours = isinstance(content.get("info"), dict) and "tomatoforge" in content["info"]
    shapes = defaultdict(list)
    for entry in content["annotations"]:
        if (category := str(entry["category_id"])) not in names:
            raise ValueError(f"an annotation has the category {category}, which the file does not list")
        shapes[str(entry["image_id"])].append(_shape(entry, names[category], ours))
    images = {str(image["id"]): image for image in content["images"]}
    if len(images) < len(content["images"]):
        raise ValueError("two images share an id, so their annotations cannot be told apart")
    if strays := shapes.keys() - images.keys():
        raise ValueError(f"an annotation has the image {min(strays)}, which the file does not list")
    return [
        Annotation(
            path,
            str(image["file_name"]),
            shapes[key],
            declared_size(image.get("width"), image.get("height")),
            split=split,
            site=None if image.get("site") is None else str(image["site"]),
        )
        for key, image in images.items()
    ]


def _category_names(categories: Any) -> dict[str, str]:
    names: dict[str, str] = {}
    for category in [categories] if isinstance(categories, dict) else categories:
        if isinstance(category["name"], list):  # tomatOD's test file holds all its names in one record
            own = {category["id"] + i: name for i, name in enumerate(category["name"])}
        else:
            own = {category["id"]: category["name"]}
        for key, name in own.items():
            if names.setdefault(str(key), str(name)) != str(name):
                raise ValueError(f"the categories '{names[str(key)]}' and '{name}' share an id")
    return names


def _shape(entry: dict[str, Any], name: str, ours: bool) -> Shape:
    segmentation, box = entry.get("segmentation") or [], None
    if segmentation in ([], [[]]):  # both stand for a box alone
        left, top, width, height = map(float, entry["bbox"])
        box = box_between(left, top, left + width, top + height)
    details = dict(entry.get("attributes") or {}) if ours else {}
    if entry.get("score") is not None:
        details["score"] = score_of(entry["score"])
    crowd = bool(int(entry.get("iscrowd") or 0))
    if isinstance(segmentation, dict):
        return Shape(name, rle=segmentation, crowd=crowd, details=details)
    if segmentation and not isinstance(segmentation[0], list):  # Rob2Pheno leaves out the outer list
        segmentation = [segmentation]
    return Shape(name, polygons_of(segmentation), box=box, crowd=crowd, details=details)

"""A JSON file for each photo, as LabelMe and ISAT save them."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from tomatoforge.datasets.real.annotations import (
    Annotation,
    Shape,
    box_between,
    declared_size,
    points_of,
    polygons_of,
)

_CIRCLE = np.exp(2j * np.pi * np.arange(64) / 64).view(np.float64).reshape(-1, 2)


def is_labelme(content: Any) -> bool:
    return isinstance(content, dict) and "shapes" in content


def is_isat(content: Any) -> bool:
    return isinstance(content, dict) and "objects" in content and "info" in content


def read_labelme(path: Path, content: dict[str, Any], split: str | None) -> Annotation:
    shapes, outlines = [], []
    for entry in content["shapes"]:
        name, kind = str(entry["label"]), entry.get("shape_type") or "polygon"
        points = points_of(entry["points"])
        if kind in ("rectangle", "circle") and len(points) < 2:
            raise ValueError(f"a {kind} needs two points")
        if len(points) == 2 and not entry.get("shape_type"):
            raise ValueError("a shape of two points needs its shape_type")
        if kind == "rectangle":
            shapes.append(Shape(name, box=box_between(*points.min(axis=0), *points.max(axis=0))))
        elif kind == "circle":
            circle = points[0] + np.linalg.norm(points[1] - points[0]) * _CIRCLE
            outlines.append((name, entry.get("group_id"), False, circle))
        elif kind == "polygon":
            outlines.append((name, entry.get("group_id"), False, points))
        elif kind not in ("point", "points", "line", "linestrip"):  # these enclose nothing
            raise ValueError(f"shapes of the type '{kind}' are not supported; use polygons")
    size = declared_size(content.get("imageWidth"), content.get("imageHeight"))
    return Annotation(path, path.name, [*shapes, *_grouped(outlines)], size, split=split)


def read_isat(path: Path, content: dict[str, Any], split: str | None) -> Annotation:
    outlines = [
        (
            str(entry["category"]),
            entry.get("group") or None,
            bool(entry.get("iscrowd")),
            entry["segmentation"],
        )
        for entry in content["objects"]
    ]
    size = declared_size(content["info"].get("width"), content["info"].get("height"))
    return Annotation(path, path.name, _grouped(outlines), size, split=split)


def _grouped(outlines: list[tuple[str, Any, bool, Any]]) -> list[Shape]:
    """Outlines of one class and group are the pieces of one object."""
    pieces = defaultdict(list)
    for index, (name, group, crowd, points) in enumerate(outlines):
        pieces[name, crowd, index if group is None else str(group)].append(points)
    return [Shape(name, polygons_of(points), crowd=crowd) for (name, crowd, _), points in pieces.items()]

"""YOLO text files: a box or a polygon to a line."""

import re
from collections.abc import Sequence
from pathlib import Path

import yaml

from tomatoforge.datasets.real.annotations import (
    Annotation,
    Shape,
    agreed_names,
    box_between,
    polygons_of,
    read_lines,
    read_names,
    reading,
    score_of,
)

NAME_LISTS = ("classes.txt", "obj.names", "classes.names")


def class_names(files: Sequence[Path]) -> dict[int, str]:
    """From `data.yaml`, or else from lists of names. Without either, a class's name is its number."""
    described = {
        path: _described_names(path)
        for path in files
        if path.suffix.lower() in (".yaml", ".yml") and path.stem != "tomatoforge"
    }
    return agreed_names(described) or agreed_names(
        {path: read_names(path) for path in files if path.name.lower() in NAME_LISTS}
    )


def _described_names(path: Path) -> dict[int, str]:
    with reading(path):
        content = yaml.safe_load(path.read_bytes())
        if not isinstance(content, dict) or "folder" in content or not (names := content.get("names")):
            return {}
        if "kpt_shape" in content:
            raise ValueError("its rows hold pose keypoints, which would be taken for polygons")
        if not isinstance(names, list | dict):
            raise ValueError("names must be a list, as in [leaf, fruit]")
        pairs = names.items() if isinstance(names, dict) else enumerate(names)
        return {int(number): str(name) for number, name in pairs}


def starts_with_a_row(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(re.match(rb"(\xef\xbb\xbf)?\s*\d+(\.0*)?[ \t]+-?[\d.]", file.read(64)))


def read_yolo(path: Path, names: dict[int, str], split: str | None) -> Annotation:
    shapes = []
    with reading(path):
        for line in filter(None, read_lines(path)):
            number, *values = map(float, line.split())
            if number < 0 or not number.is_integer():
                raise ValueError(f"'{line[:60]}' does not start with a class's number")
            name = names.get(int(number), str(int(number)))
            # A detector's output ends each row with its confidence.
            details = {"score": score_of(values.pop())} if len(values) % 2 else {}
            if len(values) < 4 or not all(-0.5 <= value <= 1.5 for value in values):
                raise ValueError(f"'{line[:60]}' is not a box or a polygon with coordinates from 0 to 1")
            if len(values) == 4:
                x, y, width, height = values
                box = box_between(x - width / 2, y - height / 2, x + width / 2, y + height / 2)
                shapes.append(Shape(name, box=box, details=details))
            else:
                shapes.append(Shape(name, polygons_of([values]), details=details))
        if any(shape.details and shape.polygons for shape in shapes) and not all(s.details for s in shapes):
            raise ValueError("a polygon has an x without its y, or only some rows end with a confidence")
    return Annotation(path, path.name, shapes, normalised=True, split=split)

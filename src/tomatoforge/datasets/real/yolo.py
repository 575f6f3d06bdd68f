"""YOLO text files: a box or a polygon to a line."""

import re
from collections.abc import Sequence
from pathlib import Path

import yaml

from tomatoforge.datasets.real.annotations import (
    Annotation,
    Shape,
    box_between,
    polygons_of,
    read_lines,
    reading,
)

NAME_LISTS = ("classes.txt", "obj.names", "classes.names")


def class_names(files: Sequence[Path]) -> dict[int, str]:
    """From the first `data.yaml` or list of names. Without one, a class's name is its number."""
    for path in files:
        if path.suffix.lower() in (".yaml", ".yml") and path.stem != "tomatoforge":
            with reading(path):
                content = yaml.safe_load(path.read_bytes())
                names = (
                    content.get("names") if isinstance(content, dict) and "folder" not in content else None
                )
                if names and "kpt_shape" in content:
                    raise ValueError("its rows hold pose keypoints, which would be taken for polygons")
                if names:
                    pairs = names.items() if isinstance(names, dict) else enumerate(names)
                    return {int(number): str(name) for number, name in pairs}
    lists = [path for path in files if path.name.lower() in NAME_LISTS]
    return dict(enumerate(read_lines(lists[0]))) if lists else {}


def starts_with_a_row(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(re.match(rb"(\xef\xbb\xbf)?\s*\d+(\.0*)?[ \t]+-?[\d.]", file.read(64)))


def read_yolo(path: Path, names: dict[int, str], split: str | None) -> Annotation:
    shapes = []
    with reading(path):
        for line in filter(None, read_lines(path)):
            number, *values = map(float, line.split())
            name = names.get(int(number), str(int(number)))
            # A detector's output ends each row with its confidence.
            details = {"score": values.pop()} if len(values) % 2 else {}
            if len(values) < 4 or not all(-0.5 <= value <= 1.5 for value in values):
                raise ValueError(f"'{line[:60]}' is not a box or a polygon with coordinates from 0 to 1")
            if len(values) == 4:
                x, y, width, height = values
                box = box_between(x - width / 2, y - height / 2, x + width / 2, y + height / 2)
                shapes.append(Shape(name, box=box, details=details))
            else:
                shapes.append(Shape(name, polygons_of([values]), details=details))
    return Annotation(path, path.name, shapes, normalised=True, split=split)

"""What a label file says about a photo, whatever its format."""

import csv
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
import yaml
from numpy.typing import ArrayLike, NDArray

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets.frame import Box
from tomatoforge.datasets.masks import Rle


@dataclass(frozen=True, eq=False)
class Shape:
    """One labelled thing: polygons, a mask, or only a box."""

    name: str  # the source's own class name
    polygons: Sequence[NDArray[np.float64]] = ()  # each (N, 2), from the picture's corner
    rle: Rle | None = None
    box: Box | None = None
    crowd: bool = False
    details: Mapping[str, Any] = field(default_factory=dict)  # fields of its FruitLabel or PlantLabel

    @property
    def has_mask(self) -> bool:
        return bool(self.polygons) or self.rle is not None


@dataclass(frozen=True, eq=False)
class Annotation:
    source: Path  # the file that it comes from
    photo: str  # as that file names it; matched against the files found, and never opened as it stands
    shapes: Sequence[Shape] = ()
    size: tuple[int, int] | None = None  # the upright width and height that the labels were drawn on
    normalised: bool = False  # coordinates run from 0 to 1
    masks: Mapping[str, Path] = field(default_factory=dict)  # label images, by "semantic", "fruit" or "plant"
    split: str | None = None
    site: str | None = None


def polygons_of(outlines: Sequence[ArrayLike]) -> list[NDArray[np.float64]]:
    """Outlines as (N, 2) arrays, without those of under three points, which enclose nothing."""
    polygons = [np.asarray(outline, np.float64).reshape(-1, 2) for outline in outlines]
    if not all(np.isfinite(polygon).all() for polygon in polygons):
        raise ValueError("a polygon has a coordinate that is not a number")
    return [polygon for polygon in polygons if len(polygon) >= 3]


def box_between(left: Any, top: Any, right: Any, bottom: Any) -> Box:
    """The box with these opposite corners, in either order."""
    corners = np.array([[left, top], [right, bottom]], np.float64)
    if not np.isfinite(corners).all():
        raise ValueError("a box has a coordinate that is not a number")
    (x, y), (width, height) = corners.min(axis=0).tolist(), np.ptp(corners, axis=0).tolist()
    return x, y, width, height


def declared_size(width: Any, height: Any) -> tuple[int, int] | None:
    """Tools that do not know the size leave it empty or write 0."""
    size = int(float(width or 0)), int(float(height or 0))
    return size if all(size) else None


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report whatever is malformed in the block as a fault of the label file `path`."""
    try:
        yield
    except KeyError as error:
        raise TomatoforgeError(f"{path} cannot be read as labels: {error} is missing") from None
    except (
        ValueError,
        TypeError,
        IndexError,
        AttributeError,
        OverflowError,
        ParseError,
        yaml.YAMLError,
    ) as error:
        raise TomatoforgeError(f"{path} cannot be read as labels: {' '.join(str(error).split())}") from None


def read_json(path: Path) -> Any:
    with reading(path):
        return json.loads(path.read_bytes())


def read_lines(path: Path) -> list[str]:
    with reading(path):
        return [line.strip() for line in path.read_text("utf-8-sig").rstrip().splitlines()]


def read_table(path: Path, *needed: str) -> list[dict[str, str]]:
    """A CSV file's rows that are not blank, by its columns' names in lower case."""
    with reading(path):
        header, *lines = read_lines(path) or [""]
        delimiter = max(",;\t", key=header.count)
        columns = [name.strip(' "').casefold() for name in header.split(delimiter)]
        if not {*needed} <= {*columns}:
            raise ValueError(f"its first line must name the columns {' and '.join(needed)}")
        rows = csv.DictReader(lines, columns, restval="", delimiter=delimiter, skipinitialspace=True)
        return [{name: row[name].strip() for name in columns} for row in rows if any(row.values())]

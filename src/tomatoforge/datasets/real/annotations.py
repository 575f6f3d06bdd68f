"""What a label file says about a photo, whatever its format."""

import csv
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
import pydantic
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


def points_of(outline: ArrayLike) -> NDArray[np.float64]:
    """(N, 2) from pairs of x and y, or from one list in which they alternate."""
    points = np.asarray(outline, np.float64)
    if not np.isfinite(points).all():
        raise ValueError("an outline has a coordinate that is not a number")
    if points.shape[1:] not in ((), (2,)) or points.size % 2:
        raise ValueError("an outline's points must each have an x and a y")
    return points.reshape(-1, 2)


def polygons_of(outlines: Sequence[ArrayLike]) -> list[NDArray[np.float64]]:
    """Outlines as (N, 2) arrays, without those of under three points, which enclose nothing."""
    polygons = list(map(points_of, outlines))
    return [polygon for polygon in polygons if len(polygon) >= 3]


def box_between(left: Any, top: Any, right: Any, bottom: Any) -> Box:
    """The box with these opposite corners, in either order."""
    left, top, right, bottom = corners = tuple(map(float, (left, top, right, bottom)))
    if not all(map(math.isfinite, corners)):
        raise ValueError("a box has a coordinate that is not a number")
    return min(left, right), min(top, bottom), abs(right - left), abs(bottom - top)


def score_of(value: Any) -> float:
    if not math.isfinite(score := float(value)):
        raise ValueError("a score is not a number")
    return score


def declared_size(width: Any, height: Any) -> tuple[int, int] | None:
    """Tools that do not know the size leave it empty or write 0."""
    size = int(float(width or 0)), int(float(height or 0))
    return size if all(size) else None


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report whatever is malformed in the block as a fault of the label file `path`."""
    try:
        yield
    except pydantic.ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"]))
        raise TomatoforgeError(f"{path} cannot be read as labels: {where}: {fault['msg']}") from None
    except KeyError as error:
        raise TomatoforgeError(f"{path} cannot be read as labels: {error} is missing") from None
    except (
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        OverflowError,
        RecursionError,
        OSError,
        csv.Error,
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


def read_names(path: Path) -> dict[int, str]:
    """A class's name on each line, numbered from 0."""
    if "" in (names := read_lines(path)):
        raise TomatoforgeError(
            f"line {names.index('') + 1} of {path} is empty, so the classes' numbers are unclear; "
            "delete it, or write ignore on it"
        )
    return dict(enumerate(names))


def agreed_names(tables: Mapping[Path, Mapping[int, str]]) -> dict[int, str]:
    """One table from those of several files. Tools leave one in each folder, not always in one order."""
    names: dict[int, tuple[str, Path]] = {}
    for path, table in tables.items():
        for number, name in table.items():
            known, source = names.setdefault(number, (name, path))
            if known.casefold() != name.casefold():
                raise TomatoforgeError(
                    f"class {number} is '{known}' in {source} but '{name}' in {path}; "
                    "keep one of the files, or give each of their folders as a dataset"
                )
    return {number: name for number, (name, _) in names.items()}


def read_table(path: Path, *needed: str) -> list[dict[str, str]]:
    """A CSV file's rows that are not blank, by its columns' names in lower case."""
    with reading(path):
        header, *lines = read_lines(path) or [""]
        delimiter = max(",;\t", key=header.count)
        columns = [name.strip(' "').casefold() for name in header.split(delimiter)]
        if not {*needed} <= {*columns}:
            raise ValueError(f"its first line must name the columns {' and '.join(needed)}")
        rows = []
        for number, cells in enumerate(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 2):
            cells = [cell.strip() for cell in cells]
            if any(cells[len(columns) :]):
                raise ValueError(f"line {number} has more values than there are columns")
            if any(cells):
                rows.append(dict.fromkeys(columns, "") | dict(zip(columns, cells, strict=False)))
        return rows

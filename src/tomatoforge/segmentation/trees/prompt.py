"""What SAM is told about one tree, and prompts from a file of points."""

import csv
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tomatoforge.datasets.real.annotations import read_lines, reading
from tomatoforge.segmentation.trees.diamond import Points


def _no_points() -> Points:
    return np.empty((0, 2))


@dataclass(frozen=True, eq=False)
class Prompt:
    """Pixels, as (x, y)."""

    on: Points = field(default_factory=_no_points)  # (n, 2) on the tree
    off: Points = field(default_factory=_no_points)  # (m, 2) not on it
    box: Points = field(default_factory=_no_points)  # none, or its top left and bottom right corners

    def scaled(self, factors: Points | float) -> "Prompt":
        return Prompt(self.on * factors, self.off * factors, self.box * factors)


def read_points(path: Path) -> dict[str, list[Prompt]]:
    """By photo. Rows with the same `tree` are one prompt; without that column each row is a tree."""
    trees: dict[str, dict[str, tuple[list, list]]] = defaultdict(lambda: defaultdict(lambda: ([], [])))
    with reading(path):
        header, *lines = read_lines(path) or [""]
        delimiter = max(",;\t", key=header.count)
        columns = [name.strip(' "').casefold() for name in header.split(delimiter)]
        if not {"photo", "x", "y"} <= {*columns}:
            raise ValueError("its first line must name the columns photo, x and y")
        for line, row in enumerate(csv.DictReader(lines, columns, restval="", delimiter=delimiter)):
            if not any(row.values()):
                continue
            point = [float(row[name].replace(",", ".")) for name in "xy"]
            label = row.get("label", "").strip() or "1"
            if label not in ("0", "1") or not all(0 <= value < np.inf for value in point):
                raise ValueError(f"line {line + 2} needs x and y in pixels, and a label of 1 or 0")
            tree = row.get("tree", "").strip() or f"line {line}"
            trees[row["photo"].strip()][tree][label == "0"].append(point)
        if any(not on for found in trees.values() for on, _ in found.values()):
            raise ValueError("a point with the label 0 needs the tree of a point with the label 1")
    return {
        photo: [Prompt(np.reshape(on, (-1, 2)), np.reshape(off, (-1, 2))) for on, off in found.values()]
        for photo, found in trees.items()
    }

"""What SAM is told about one tree, and prompts from a file of points."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tomatoforge.datasets.real.annotations import read_table, reading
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
    rows = read_table(path, "photo", "x", "y")
    has_commas = any("," in row["x"] + row["y"] for row in rows)
    with reading(path):
        for number, row in enumerate(rows):
            if not row["photo"]:
                raise ValueError("each row must name its photo")
            label = row.get("label") or "1"
            if not re.fullmatch(r"[01]([.,]0+)?", label):
                raise ValueError(f"a label must be 1 or 0, not '{label}'")
            point = [_pixels(row[name], has_commas) for name in "xy"]
            trees[row["photo"]][row.get("tree") or f"row {number}"][label[0] == "0"].append(point)
        if any(not on for found in trees.values() for on, _ in found.values()):
            raise ValueError("a point with the label 0 needs the tree of a point with the label 1")
    return {
        photo: [Prompt(np.reshape(on, (-1, 2)), np.reshape(off, (-1, 2))) for on, off in found.values()]
        for photo, found in trees.items()
    }


def _pixels(text: str, has_commas: bool) -> float:
    if has_commas and re.fullmatch(r"[1-9]\d?[.,]\d{3}", text):
        raise ValueError(f"'{text}' could be thousands or decimals; write thousands without a separator")
    if not re.fullmatch(r"\d+([.,]\d*)?([eE][-+]?\d+)?", text):
        raise ValueError(f"x and y must be pixels from the top left corner, not '{text}'")
    return float(text.replace(",", "."))

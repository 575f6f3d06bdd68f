"""What can be scored on trees: `trees[:CONFIG][@SAM]`, `masks:PATH` and `trunks:PATH`."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tomatoforge.core.classes import ClassTable
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.settings import Overrides
from tomatoforge.datasets import Frame
from tomatoforge.segmentation.record import RECORD_FILE
from tomatoforge.segmentation.trees import TREE_PRESETS, TreeSeparator
from tomatoforge.segmentation.trees.by_photo import stamp_of
from tomatoforge.segmentation.trees.loading import Networks
from tomatoforge.segmentation.trees.mask_files import Found, MaskFiles
from tomatoforge.segmentation.trees.settings import TrunkSettings
from tomatoforge.segmentation.trees.trunks import Mask, separate_trunks

_PIPELINE = re.compile(r"trees(?::(?P<config>[^@]+))?(?:@(?P<sam>.+))?")
_FILES = re.compile(r"(?P<kind>masks|trunks):(?P<path>.+)")


@dataclass(frozen=True)
class Answer:
    """None where the contender does not look for them."""

    trees: list[Mask] | None = None
    trunks: list[Found] | None = None
    least_score: float = 0.0  # of the trunks that it keeps


@dataclass(frozen=True)
class TreeContender:
    identity: dict[str, Any]
    answer: Callable[[Frame, ClassTable], Answer]


def names_trees(model: str | Path) -> bool:
    is_ours = isinstance(model, str) and not (Path(model) / RECORD_FILE).is_file()
    return is_ours and any(pattern.fullmatch(str(model)) for pattern in (_PIPELINE, _FILES))


def short_name(model: str) -> str:
    """Without whole paths."""
    return "".join(Path(part).name or part for part in re.split(r"(^\w+:|@)", model))


def open_contender(
    model: str, config: str | Path | None, overrides: list[Overrides], networks: Networks
) -> TreeContender:
    if files := _FILES.fullmatch(model):
        return _made_elsewhere(Path(files["path"]).expanduser(), files["kind"] == "masks")
    if not (named := _PIPELINE.fullmatch(model)):
        raise TomatoforgeError(
            f"{model} finds organs, not single trees; score it in an evaluation of its own"
        )
    settings = TREE_PRESETS.load(named["config"] or config, overrides[0])
    for changes in (*overrides[1:], {"sam": named["sam"]} if named["sam"] else {}):
        settings = TREE_PRESETS.load(settings, changes)
    separator = TreeSeparator(settings, networks)

    def answer(frame: Frame, classes: ClassTable) -> Answer:
        row = separator.separate(frame, classes)
        trees = [row.trees == number for number in range(1, len(row.prompts) + 1)]
        if row.trunks is None or row.candidates is None:
            return Answer(trees)
        trunks = list(map(Found, row.candidates.masks(), row.candidates.scores))
        return Answer(trees, trunks, min(filter(None, row.trunks.scores), default=float("inf")))

    return TreeContender(separator.identity(), answer)


def _made_elsewhere(path: Path, are_trees: bool) -> TreeContender:
    files = MaskFiles(path, "tree" if are_trees else "trunk")

    def answer(frame: Frame, _: ClassTable) -> Answer:
        found = list(files.read(frame.id, *frame.image.shape[:2]))
        if are_trees:
            return Answer([each.mask for each in found])
        if len(found) == 1:  # one mask may mark all the trunks
            single = separate_trunks(found[0].mask.astype(np.float32), TrunkSettings().gap)
            found = [Found(mask, found[0].score) for mask in single.masks()]
        return Answer(trunks=found)

    return TreeContender({"trees" if are_trees else "trunks": stamp_of(path)}, answer)

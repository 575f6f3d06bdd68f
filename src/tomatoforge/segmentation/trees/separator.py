"""The pipeline for one photo: trunks, prompts, SAM, and a tree's number for each pixel."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tomatoforge.core.classes import TREE_CLASSES, ClassTable
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.pictures import Picture, at_size, shrink
from tomatoforge.datasets import Frame
from tomatoforge.segmentation.trees import diamond
from tomatoforge.segmentation.trees.by_photo import ByPhoto, stamp_of
from tomatoforge.segmentation.trees.finder import RowFinder
from tomatoforge.segmentation.trees.foliage import follow_foliage
from tomatoforge.segmentation.trees.loading import Networks, network_cache
from tomatoforge.segmentation.trees.prompt import Prompt, read_points
from tomatoforge.segmentation.trees.settings import MOST_TREES, TreeSettings
from tomatoforge.segmentation.trees.trunks import Map, Trunks, with_clahe

WORKING_SIDE = 1024  # SAM sees no more


@dataclass(frozen=True, eq=False)
class Row:
    """At the photo's size. Tree n has prompt n − 1, and is empty if nothing was found for it."""

    trees: NDArray[np.uint16]  # (H, W) numbered from the left, from 1
    prompts: tuple[Prompt, ...]
    trunks: Trunks | None  # one for each tree, empty if hidden; None where the strategy looks for none
    candidates: Trunks | None  # with those that scored too little


class TreeSeparator:
    """Call it on an (H, W, 3) uint8 photo. `name` finds the photo's entries in the settings' files."""

    def __init__(self, settings: TreeSettings | None = None, networks: Networks | None = None) -> None:
        self.settings = settings = settings or TreeSettings()
        self._network = networks or network_cache()
        from_trunks = settings.strategy in ("foliage", "diamond")
        self._finder = RowFinder(settings, self._network) if from_trunks else None
        self._points = (
            ByPhoto(read_points(settings.points).items(), settings.points) if settings.points else None
        )

    def identity(self) -> dict[str, Any]:
        """Everything that the results depend on, without whole paths."""
        described = self.settings.model_dump(mode="json")
        described["model"] = self._finder and self._finder.model and self._finder.model.digest()
        for group, key in (
            (described, "sam"),
            (described, "points"),
            (described["trunks"], "files"),
            (described["vegetation"], "depth"),
            (described["vegetation"], "depth_model"),
            (described["grounding"], "model"),
        ):
            if group[key] not in (None, "", "dataset") and (path := Path(group[key])).exists():
                group[key] = f"{path.resolve().name} ({stamp_of(path)})"
        return described

    def load(self) -> None:
        """Load every network now, so that a missing one is not taken for the fault of a photo."""
        self._sam()
        if self._finder:
            self._finder.load()
        elif self.settings.strategy == "boxes":
            self._network("Grounding", self.settings.grounding.model)

    def _sam(self) -> Callable[[Picture, list[Prompt]], Map]:
        settings = self.settings
        return self._network("Sam", settings.sam, settings.precision) if settings.sam else _no_opinion

    def __call__(self, photo: Picture, name: str = "the photo") -> Row:
        return self.separate(Frame(name, photo))

    def separate(self, frame: Frame, classes: ClassTable = TREE_CLASSES) -> Row:
        """A dataset's frame also has the labels and depth that some settings ask for."""
        photo, size = shrink(frame.image, WORKING_SIDE), frame.image.shape[:2]
        scale, finder, settings = photo.shape[1] / size[1], self._finder, self.settings
        found: list[Trunks | None] = [None, None]
        if finder is None:
            prompts = self._given_prompts(frame, photo, scale)
            trees = _strongest(self._sam()(photo, prompts))
        else:
            seen = with_clahe(photo) if settings.clahe else photo
            maps = finder.class_maps(seen)
            candidates = finder.trunks(frame, classes, seen, maps)
            kept = candidates.at_least(settings.trunks.least_score if settings.trunks.from_model else 0)
            _within_the_limit(len(kept), frame.id)
            trees, prompts, trunks = self._from_trunks(
                photo, kept, lambda: finder.vegetation(frame, photo, kept, maps), scale
            )
            found = [Trunks(at_size(each.ids, *size), each.scores) for each in (trunks, candidates)]
        return Row(at_size(trees, *size), tuple(prompt.scaled(1 / scale) for prompt in prompts), *found)

    def _from_trunks(
        self, photo: Picture, trunks: Trunks, vegetation: Callable[[], Map], scale: float
    ) -> tuple[NDArray[np.uint16], list[Prompt], Trunks]:
        if not len(trunks):
            return trunks.ids, [], trunks
        height = self.settings.height and self.settings.height * scale
        if self.settings.strategy == "foliage":
            hidden = self.settings.trunks.hidden and self.settings.trunks.from_model
            crowns = follow_foliage(photo, trunks, vegetation(), height, hidden)
            prompts = crowns.prompts()
            return crowns.divide(self._sam()(photo, prompts)), prompts, crowns.trunks
        axes = diamond.parallel_axes(trunks)
        tops = diamond.summits(axes, height or vegetation() > 0.5)
        prompts = [Prompt(points) for points in diamond.diamonds(axes, tops, photo.shape[1])]
        return _strongest(self._sam()(photo, prompts)), prompts, trunks

    def _given_prompts(self, frame: Frame, photo: Picture, scale: float) -> list[Prompt]:
        if self.settings.strategy == "unprompted":
            return [Prompt()]
        if self._points:
            given = self._points.get(frame.id) or []
            if any((np.vstack([each.on, each.off]) > frame.image.shape[1::-1]).any() for each in given):
                raise TomatoforgeError(f"{self._points.source} has a point outside {frame.id}")
            prompts = [prompt.scaled(scale) for prompt in given]
        else:
            grounding = self.settings.grounding
            boxes = self._network("Grounding", grounding.model)(
                photo, grounding.tree_phrase, grounding.threshold
            )
            prompts = [box for box, _ in boxes[:MOST_TREES]]
        _within_the_limit(len(prompts), frame.id)
        return sorted(prompts, key=lambda prompt: np.vstack([prompt.on, prompt.box])[:, 0].mean())


def _within_the_limit(trees: int, name: str) -> None:
    if trees > MOST_TREES:
        raise TomatoforgeError(f"{name} has {trees} trees to separate, past the limit of {MOST_TREES}")


def _no_opinion(photo: Picture, prompts: list[Prompt]) -> Map:
    return np.zeros((len(prompts), *photo.shape[:2]), np.float32)


def _strongest(logits: Map) -> NDArray[np.uint16]:
    """Where SAM's (trees, H, W) masks overlap, the surest wins."""
    return np.concatenate([np.zeros((1, *logits.shape[1:]), np.float32), logits]).argmax(0).astype(np.uint16)

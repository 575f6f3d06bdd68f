"""The pipeline for one photo: trunks, prompts, SAM, and a tree's number for each pixel."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
from numpy.typing import NDArray

from tomatoforge.core.classes import TREE_CLASSES, ClassTable
from tomatoforge.core.errors import TomatoforgeError, require_extra
from tomatoforge.core.pictures import Picture, shrink
from tomatoforge.datasets import Frame
from tomatoforge.segmentation.loading import find_model, load_predictor
from tomatoforge.segmentation.prediction import resized
from tomatoforge.segmentation.settings import InferenceSettings
from tomatoforge.segmentation.trees import by_photo, diamond
from tomatoforge.segmentation.trees.depth import row_from_depth
from tomatoforge.segmentation.trees.foliage import follow_foliage
from tomatoforge.segmentation.trees.nearest_row import nearest_trunks
from tomatoforge.segmentation.trees.prompt import Prompt, read_points
from tomatoforge.segmentation.trees.settings import TreeSettings
from tomatoforge.segmentation.trees.trunks import (
    Map,
    Trunks,
    likely_trunks,
    separate_trunks,
    stem_bases,
    with_clahe,
)

if TYPE_CHECKING:
    from tomatoforge.segmentation.predictor import Predictor

WORKING_SIDE = 1024  # SAM sees no more
MOST_TREES = 100
_SECOND_LOOK = 0.65  # of the model's scale; little but trunks is taken for one at both


@dataclass(frozen=True, eq=False)
class Row:
    """At the photo's size. Tree n has prompt n − 1, and is empty if nothing was found for it."""

    trees: NDArray[np.uint16]  # (H, W) numbered from the left, from 1
    prompts: tuple[Prompt, ...]
    trunks: Trunks | None  # one for each tree, empty if hidden; None where the strategy looks for none
    candidates: Trunks | None  # with those that scored too little


def _build(kind: str, *arguments: Any) -> Any:
    require_extra("train", "torch", "torchvision", "transformers", "peft")
    if kind == "Predictor":
        model, precision = arguments
        return load_predictor(model, InferenceSettings(single_fruit=False, precision=precision))
    from tomatoforge.segmentation.trees import networks

    return getattr(networks, kind)(*arguments)


def network_cache() -> Callable[..., Any]:
    """Separators that are given the same one share their networks, and so SAM's encoding of a photo."""
    return cache(_build)


class TreeSeparator:
    """Call it on an (H, W, 3) uint8 photo. `name` finds the photo's entries in the settings' files."""

    def __init__(
        self, settings: TreeSettings | None = None, networks: Callable[..., Any] | None = None
    ) -> None:
        self.settings = settings = settings or TreeSettings()
        self._network = networks or network_cache()
        trunks, vegetation = settings.trunks, settings.vegetation
        self._trunk_files = by_photo.MaskFiles(trunks.files, "trunk") if trunks.files else None
        self._depth_files = (
            by_photo.label_images(vegetation.depth) if isinstance(vegetation.depth, Path) else None
        )
        self._points = (
            by_photo.ByPhoto(read_points(settings.points), settings.points) if settings.points else None
        )
        self._from_trunks = settings.strategy in ("foliage", "diamond")
        self._needs_vegetation = settings.strategy == "foliage" or settings.height is None
        self._model_trunks = not (trunks.files or trunks.grounded or trunks.labelled)
        model_vegetation = self._needs_vegetation and not (vegetation.depth or vegetation.depth_model)
        self._model = None
        if self._from_trunks and (self._model_trunks or model_vegetation):
            self._model = find_model(settings.model)
            self._model.require_usable()
            known = self._model.record.prompts.keys()
            if self._model_trunks and not known & {"trunk", "stem"}:
                raise TomatoforgeError(f"{self._model.name} finds neither trunks nor stems")
            if model_vegetation and not known & {"crown", "leaf"}:
                raise TomatoforgeError(
                    f"{self._model.name} finds no foliage; give vegetation.depth, or a height and the diamond"
                )

    def identity(self) -> dict[str, Any]:
        """Everything that the results depend on, without whole paths."""
        settings = self.settings
        described = settings.model_dump(mode="json")
        described["model"] = self._model and self._model.digest()
        for group, key in (
            (described, "sam"),
            (described, "points"),
            (described["trunks"], "files"),
            (described["vegetation"], "depth"),
            (described["vegetation"], "depth_model"),
            (described["grounding"], "model"),
        ):
            if group[key] and (path := Path(group[key])).exists():
                group[key] = f"{path.resolve().name} ({by_photo.stamp_of(path)})"
        return described

    def load(self) -> None:
        """Load every network now, so that a missing one is not taken for the fault of a photo."""
        settings = self.settings
        self._sam()
        if self._model:
            self._predictor()
        if settings.strategy == "boxes" or (self._from_trunks and settings.trunks.grounded):
            self._network("Grounding", settings.grounding.model)
        if self._from_trunks and self._needs_vegetation and settings.vegetation.depth_model:
            self._network("DepthEstimator", settings.vegetation.depth_model)

    def _sam(self) -> Callable[[Picture, list[Prompt]], Map]:
        settings = self.settings
        return self._network("Sam", settings.sam, settings.precision) if settings.sam else _no_opinion

    def _predictor(self) -> "Predictor":
        settings = self.settings
        return self._network("Predictor", settings.model, settings.precision)

    def __call__(self, photo: Picture, name: str = "the photo") -> Row:
        return self.separate(Frame(name, photo))

    def separate(self, frame: Frame, classes: ClassTable = TREE_CLASSES) -> Row:
        """A dataset's frame also has the labels and depth that some settings ask for."""
        photo, (height, width) = shrink(frame.image, WORKING_SIDE), frame.image.shape[:2]
        scale = photo.shape[1] / width
        found: Sequence[Trunks | None] = (None, None)
        if not self._from_trunks:
            prompts = self._given_prompts(frame, photo, scale)
            trees = _strongest(self._sam()(photo, prompts))
        else:
            seen = with_clahe(photo) if self.settings.clahe else photo
            maps = self._model_maps(seen)
            candidates = self._trunks(frame, classes, seen, maps)
            trunks = candidates.at_least(self.settings.trunks.least_score * self._model_trunks)
            _within_the_limit(len(trunks), frame.id)
            trees, prompts, trunks = self._from(trunks, frame, photo, maps, scale)
            found = [Trunks(_at_size(each.ids, height, width), each.scores) for each in (trunks, candidates)]
        return Row(_at_size(trees, height, width), tuple(p.scaled(1 / scale) for p in prompts), *found)

    def _from(
        self, trunks: Trunks, frame: Frame, photo: Picture, maps: dict[str, Map], scale: float
    ) -> tuple[NDArray[np.uint16], list[Prompt], Trunks]:
        if not len(trunks):
            return trunks.ids, [], trunks
        height = self.settings.height and self.settings.height * scale
        if self.settings.strategy == "foliage":
            hidden = self.settings.trunks.hidden and self._model_trunks
            crowns = follow_foliage(
                photo, trunks, self._vegetation(frame, photo, trunks, maps), height, hidden
            )
            prompts = crowns.prompts()
            return crowns.divide(self._sam()(photo, prompts)), prompts, crowns.trunks
        axes = diamond.parallel_axes(trunks)
        tops = diamond.summits(axes, height or self._vegetation(frame, photo, trunks, maps) > 0.5)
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
            prompts = [box for box, _ in self._boxes(photo, self.settings.grounding.tree_phrase)]
        _within_the_limit(len(prompts), frame.id)
        return sorted(prompts, key=lambda prompt: np.vstack([prompt.on, prompt.box])[:, 0].mean())

    def _boxes(self, photo: Picture, phrase: str) -> list[tuple[Prompt, float]]:
        grounding = self.settings.grounding
        return self._network("Grounding", grounding.model)(photo, phrase, grounding.threshold)[:MOST_TREES]

    def _model_maps(self, photo: Picture, scale: float = 1) -> dict[str, Map]:
        """Each class's probability, at the photo's size."""
        if self._model is None:
            return {}
        predictor = copy(self._predictor())
        predictor.short_side = round(scale * (self.settings.short_side or self._model.record.short_side))
        found = predictor(photo)
        maps = (resized(each, *photo.shape[:2]) for each in found.probabilities)
        return dict(zip(found.found, maps, strict=True))

    def _trunks(self, frame: Frame, classes: ClassTable, photo: Picture, maps: dict[str, Map]) -> Trunks:
        settings, confidence = self.settings.trunks, np.zeros(photo.shape[:2], np.float32)
        found = []
        if self._trunk_files:
            found = self._trunk_files.read(frame.id, *frame.image.shape[:2])
        elif settings.labelled:
            if frame.semantic is None:
                raise TomatoforgeError(f"trunks.labelled: {frame.id} comes with no labels of trunks")
            found = [by_photo.Found(nearest_trunks(frame, classes))]
        elif settings.grounded:
            boxes = self._boxes(photo, self.settings.grounding.trunk_phrase)
            logits = self._sam()(photo, [box for box, _ in boxes])
            found = [by_photo.Found(each > 0, score) for each, (_, score) in zip(logits, boxes, strict=True)]
        elif "trunk" in maps:
            again = self._model_maps(photo, _SECOND_LOOK)["trunk"]
            return likely_trunks(np.sqrt(maps["trunk"] * again), settings.gap)
        else:
            return likely_trunks(maps["stem"] * stem_bases(maps["stem"] > 0.3), settings.gap)
        for each in found:
            covered = resized(each.mask.astype(np.float32), *photo.shape[:2]) > 0.25
            np.maximum(confidence, covered * np.float32(max(each.score, 1e-6)), out=confidence)
        return separate_trunks(confidence, settings.gap)

    def _vegetation(self, frame: Frame, photo: Picture, trunks: Trunks, maps: dict[str, Map]) -> Map:
        """The probability that a pixel shows a tree of the nearest row."""
        settings = self.settings.vegetation
        if settings.depth_model:
            nearness = self._network("DepthEstimator", settings.depth_model)(photo)
        elif settings.depth:
            depth = frame.depth if self._depth_files is None else self._depth_of(frame, self._depth_files)
            if depth is None:
                raise TomatoforgeError(f"vegetation.depth: {frame.id} comes with no depth; give a folder")
            metres = _at_size(depth.astype(np.float32), *photo.shape[:2])
            nearness = np.divide(1, metres, np.zeros_like(metres), where=metres > 0)
        else:
            return np.minimum(np.sum(list(maps.values()), axis=0), 1)
        return row_from_depth(nearness, trunks.ids > 0).astype(np.float32)

    def _depth_of(self, frame: Frame, files: by_photo.ByPhoto[Path]) -> NDArray[np.integer]:
        return by_photo.read_fitting(files[frame.id], *frame.image.shape[:2])


def _within_the_limit(trees: int, name: str) -> None:
    if trees > MOST_TREES:
        raise TomatoforgeError(f"{name} has {trees} trees to separate, past the limit of {MOST_TREES}")


def _no_opinion(photo: Picture, prompts: list[Prompt]) -> Map:
    return np.zeros((len(prompts), *photo.shape[:2]), np.float32)


def _strongest(logits: Map) -> NDArray[np.uint16]:
    """Where SAM's (trees, H, W) masks overlap, the surest wins."""
    return np.concatenate([np.zeros((1, *logits.shape[1:]), np.float32), logits]).argmax(0).astype(np.uint16)


def _at_size(values: NDArray, height: int, width: int) -> NDArray:
    return cv2.resize(values, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)

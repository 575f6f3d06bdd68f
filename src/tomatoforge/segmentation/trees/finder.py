"""A photo's trunks and its nearest row's vegetation, from whichever source the settings name."""

from collections.abc import Iterable
from copy import copy
from pathlib import Path

import numpy as np

from tomatoforge.core.classes import ClassTable
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.pictures import Picture, at_size
from tomatoforge.datasets import Frame, read_label_image
from tomatoforge.segmentation.loading import ModelSource, find_model
from tomatoforge.segmentation.prediction import resized
from tomatoforge.segmentation.trees.by_photo import label_images
from tomatoforge.segmentation.trees.depth import inverse, row_from_depth
from tomatoforge.segmentation.trees.loading import Networks
from tomatoforge.segmentation.trees.mask_files import Found, MaskFiles
from tomatoforge.segmentation.trees.nearest_row import nearest_trunks
from tomatoforge.segmentation.trees.settings import MOST_TREES, TreeSettings
from tomatoforge.segmentation.trees.trunks import (
    Map,
    Trunks,
    likely_trunks,
    separate_trunks,
    stem_bases,
)

_SECOND_LOOK = 0.65  # of the model's scale; little but trunks is taken for one at both


class RowFinder:
    """`photo` is always the frame's picture at the working size, and so are the results."""

    def __init__(self, settings: TreeSettings, networks: Networks) -> None:
        self.settings, self._network = settings, networks
        trunks, vegetation = settings.trunks, settings.vegetation
        self._trunk_files = MaskFiles(trunks.files, "trunk") if trunks.files else None
        self._depth_files = label_images(vegetation.depth) if isinstance(vegetation.depth, Path) else None
        self._needs_vegetation = settings.strategy == "foliage" or settings.height is None
        for_vegetation = self._needs_vegetation and not (vegetation.depth or vegetation.depth_model)
        self.model = _able_model(settings.model, trunks.from_model, for_vegetation)

    def load(self) -> None:
        settings = self.settings
        if self.model:
            self._network("Predictor", settings.model, settings.precision)
        if settings.trunks.grounded:
            self._network("Grounding", settings.grounding.model)
        if self._needs_vegetation and settings.vegetation.depth_model:
            self._network("DepthEstimator", settings.vegetation.depth_model)

    def class_maps(self, photo: Picture, scale: float = 1) -> dict[str, Map]:
        """Each class's probability; none where no model is needed."""
        if self.model is None:
            return {}
        predictor = copy(self._network("Predictor", self.settings.model, self.settings.precision))
        predictor.short_side = round(scale * (self.settings.short_side or self.model.record.short_side))
        found = predictor(photo)
        maps = (resized(each, *photo.shape[:2]) for each in found.probabilities)
        return dict(zip(found.found, maps, strict=True))

    def trunks(self, frame: Frame, classes: ClassTable, photo: Picture, maps: dict[str, Map]) -> Trunks:
        """All candidates, whatever their scores."""
        gap = self.settings.trunks.gap
        if not self.settings.trunks.from_model:
            confidence = np.zeros(photo.shape[:2], np.float32)
            for each in self._marked_trunks(frame, classes, photo):
                covered = resized(each.mask.astype(np.float32), *photo.shape[:2]) > 0.25
                np.maximum(confidence, covered * np.float32(max(each.score, 1e-6)), out=confidence)
            return separate_trunks(confidence, gap)
        if "trunk" in maps:
            again = self.class_maps(photo, _SECOND_LOOK)["trunk"]
            return likely_trunks(np.sqrt(maps["trunk"] * again), gap)
        return likely_trunks(maps["stem"] * stem_bases(maps["stem"] > 0.3), gap)

    def _marked_trunks(self, frame: Frame, classes: ClassTable, photo: Picture) -> Iterable[Found]:
        settings, grounding = self.settings, self.settings.grounding
        if self._trunk_files:
            return self._trunk_files.read(frame.id, *frame.image.shape[:2])
        if settings.trunks.labelled:
            if frame.semantic is None:
                raise TomatoforgeError(f"trunks.labelled: {frame.id} comes with no labels of trunks")
            return [Found(nearest_trunks(frame, classes))]
        detector = self._network("Grounding", grounding.model)
        boxes = detector(photo, grounding.trunk_phrase, grounding.threshold)[:MOST_TREES]
        logits = self._network("Sam", settings.sam, settings.precision)(photo, [box for box, _ in boxes])
        return (Found(each > 0, score) for each, (_, score) in zip(logits, boxes, strict=True))

    def vegetation(self, frame: Frame, photo: Picture, trunks: Trunks, maps: dict[str, Map]) -> Map:
        """The probability that a pixel shows a tree of the nearest row."""
        settings, files = self.settings.vegetation, self._depth_files
        if settings.depth_model:
            nearness = self._network("DepthEstimator", settings.depth_model)(photo)
        elif settings.depth:
            depth = read_label_image(files[frame.id], frame.image.shape[:2]) if files else frame.depth
            if depth is None:
                raise TomatoforgeError(f"vegetation.depth: {frame.id} comes with no depth; give a folder")
            nearness = inverse(at_size(depth.astype(np.float32), *photo.shape[:2]))
        else:
            return np.minimum(np.sum(list(maps.values()), axis=0), 1)
        return row_from_depth(nearness, trunks.ids > 0).astype(np.float32)


def _able_model(name: str, for_trunks: bool, for_vegetation: bool) -> ModelSource | None:
    if not (for_trunks or for_vegetation):
        return None
    model = find_model(name)
    model.require_usable()
    known = model.record.prompts.keys()
    if for_trunks and not known & {"trunk", "stem"}:
        raise TomatoforgeError(f"{model.name} finds neither trunks nor stems")
    if for_vegetation and not known & {"crown", "leaf"}:
        raise TomatoforgeError(
            f"{model.name} finds no foliage; give vegetation.depth, or a height and the diamond"
        )
    return model

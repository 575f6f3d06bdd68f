"""Which of a frame's trees and trunks are scored."""

from dataclasses import dataclass

import numpy as np

from tomatoforge.datasets import Dataset, Frame
from tomatoforge.datasets.masks import values_in
from tomatoforge.evaluation.trees.metrics import Objects
from tomatoforge.segmentation.trees.nearest_row import nearest_trees, nearest_trunks
from tomatoforge.segmentation.trees.settings import TrunkSettings
from tomatoforge.segmentation.trees.trunks import separate_trunks

VISIBLE_TRUNK = 2e-4  # share of the frame: 61 pixels of 480×640


@dataclass(frozen=True)
class Truth:
    trees: Objects
    trunks: Objects | None  # None where the dataset does not label them


def truth_of(frame: Frame, dataset: Dataset) -> Truth:
    """All that a person chose to label counts. A render labels even slivers of trees, so there, as in the
    paper, those count whose trunk is in view.
    """
    trees, trunks = nearest_trees(frame), nearest_trunks(frame, dataset.classes)
    if any(plant.nearest_row is not None for plant in frame.plants):
        own = trees * trunks
        visible = np.bincount(own.ravel())[1:] >= VISIBLE_TRUNK * own.size
        scored = (np.flatnonzero(visible) + 1).tolist()
        return Truth(Objects(trees, scored), Objects(own, scored))
    labelled = Objects(trees, values_in(trees))
    if "trunk" not in dataset.labelled:
        return Truth(labelled, None)
    single = separate_trunks(trunks.astype(np.float32), TrunkSettings().gap)
    return Truth(labelled, Objects(single.ids, range(1, len(single) + 1)))

"""A labelled row of trees as the pipeline should see it: the nearest row alone."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from tomatoforge.core.classes import ClassTable
from tomatoforge.datasets import LABEL_IMAGES, Dataset, Frame
from tomatoforge.segmentation.trees.trunks import Mask, stem_bases

ROW_CLASSES: ClassTable = ("background", "crown", "trunk")


def nearest_trees(frame: Frame) -> NDArray[np.uint16]:
    """(H, W) its plant instances, without those of the rows behind. Real datasets label no others."""
    if frame.plant_instance is None:
        return np.zeros(frame.image.shape[:2], np.uint16)
    behind = [plant.instance for plant in frame.plants if plant.nearest_row is False]
    return np.where(np.isin(frame.plant_instance, behind), np.uint16(0), frame.plant_instance)


def nearest_trunks(frame: Frame, classes: ClassTable) -> Mask:
    """(H, W) trunk pixels, or in a crop without trunks the feet of its stems."""
    name = "trunk" if "trunk" in classes else "stem"
    if frame.semantic is None or name not in classes:
        return np.zeros(frame.image.shape[:2], bool)
    marked = frame.semantic == classes.index(name)
    if frame.plant_instance is not None:
        marked &= nearest_trees(frame) == frame.plant_instance
    return marked if name == "trunk" else stem_bases(marked)


class NearestRow(Dataset):
    """What a trunk model learns from a dataset that labels trunks."""

    def __init__(self, whole: Dataset) -> None:
        self.whole, self.name, self.split, self.ids = whole, whole.name, whole.split, whole.ids
        self.terms, self.synthetic, self.classes = whole.terms, whole.synthetic, ROW_CLASSES
        has_crowns = len(whole) and whole.read(0, ("plant_instance",)).plant_instance is not None
        self.labelled = ROW_CLASSES[1:] if has_crowns else ("trunk",)

    def read(self, index: int, labels: Collection[str] = LABEL_IMAGES) -> Frame:
        frame = self.whole.read(index, ("semantic", "plant_instance"))
        semantic = (nearest_trees(frame) > 0).astype(np.uint8)
        semantic[nearest_trunks(frame, self.whole.classes)] = ROW_CLASSES.index("trunk")
        return Frame(frame.id, frame.image, semantic)

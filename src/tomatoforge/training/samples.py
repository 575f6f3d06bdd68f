"""Training crops. Crop n depends only on the seed and n, which is what makes resuming exact."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from tomatoforge.core.classes import ClassTable
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.ripeness import LABORO_STAGES
from tomatoforge.core.seeds import stream
from tomatoforge.datasets import NOT_SEPARATED, Dataset, Frame
from tomatoforge.evaluation.detection import true_stage
from tomatoforge.segmentation.record import ModelRecord
from tomatoforge.training.augmentation import photographed, random_framing
from tomatoforge.training.outlines import with_whole_fruit
from tomatoforge.training.settings import TrainingSettings

UNKNOWN = 255  # in `semantic` and `ripeness`: no loss here

Sample = dict[str, NDArray]


class Crops:
    """Each sample has, for a side of S pixels:

    - `image` (S, S, 3) uint8
    - `semantic` (S, S) uint8, in the model's class table
    - `supervised` (classes) bool: which classes this frame's dataset labels
    - with `fruit_fields`: `votes` (S, S, 3) as `instances` lays them out, `vote_weight` (S, S) and
      `ripeness` (S, S) uint8
    """

    def __init__(
        self,
        datasets: Sequence[Dataset],
        shares: Sequence[float],
        record: ModelRecord,
        side: int,
        fruit_fields: bool,
        settings: TrainingSettings,
    ) -> None:
        self.datasets, self.shares = datasets, np.array(shares) / sum(shares)
        self.record, self.side, self.fruit_fields, self.settings = record, side, fruit_fields, settings

    def __getitem__(self, number: int) -> Sample:
        rng = stream(self.settings.seed, "crop", number)
        which = rng.choice(len(self.datasets), p=self.shares)
        dataset = self.datasets[which]
        # A lone dataset is gone through in shuffled epochs; in a mixture, nearly so.
        epoch, place = divmod(int(number * self.shares[which]), len(dataset))
        index = _order(self.settings.seed, int(which), epoch, len(dataset))[place]
        if self.settings.whole_fruit:
            frame = dataset.read(int(index), ("semantic", "fruit_instance", "depth"))
            frame = with_whole_fruit(frame, dataset.classes)
        else:
            frame = dataset.read(int(index), ("semantic", "fruit_instance")[: 1 + self.fruit_fields])
        if frame.semantic is None:
            raise TomatoforgeError(f"frame {frame.id} of {dataset.name} has no mask")
        semantic = cv2.LUT(frame.semantic, _class_values(dataset.classes, self.record.classes))
        augmentation = self.settings.augmentation
        framing = random_framing(semantic, self.record.short_side, self.side, augmentation, rng)
        image, true_hues = photographed(framing.picture(frame.image), augmentation, rng)
        sample = {
            "image": image,
            "semantic": framing.labels(semantic, UNKNOWN),
            "supervised": np.array([name in dataset.labelled for name in self.record.classes]),
        }
        if not self.fruit_fields:
            return sample
        ids = np.zeros_like(sample["semantic"])
        if frame.fruit_instance is not None:
            ids = framing.labels(frame.fruit_instance, 0)
        return sample | fruit_targets(ids, _stages(frame) if true_hues else {})


@lru_cache(maxsize=16)
def _order(seed: int, dataset: int, epoch: int, frames: int) -> NDArray[np.int64]:
    return stream(seed, "order", dataset, epoch).permutation(frames)


def _class_values(source: ClassTable, target: ClassTable) -> NDArray[np.uint8]:
    table = np.full(256, UNKNOWN, np.uint8)
    table[: len(source)] = [0, *(target.index(name) for name in source[1:])]
    return table


def _stages(frame: Frame) -> dict[int, int]:
    return {
        label.instance: LABORO_STAGES.index(stage) for label in frame.fruit if (stage := true_stage(label))
    }


def fruit_targets(ids: NDArray[np.integer], stages: dict[int, int]) -> Sample:
    """Of the fruit as cropped, since a photo's rim cuts fruit in the same way."""
    votes, weight = np.zeros((*ids.shape, 3), np.float32), np.zeros(ids.shape, np.float32)
    ripeness = np.full(ids.shape, UNKNOWN, np.uint8)
    rows, columns = np.nonzero((ids > 0) & (ids != NOT_SEPARATED))
    values, owner, areas = np.unique(ids[rows, columns], return_inverse=True, return_counts=True)
    radii = np.sqrt(areas / np.pi)[owner]
    for axis, places in enumerate((columns, rows)):
        votes[rows, columns, axis] = ((np.bincount(owner, places) / areas)[owner] - places) / radii
    votes[rows, columns, 2] = np.log(radii)
    # A pixel counts for less in a large fruit, which has many, and in one too small to tell apart.
    weight[rows, columns] = 0.1 * np.minimum(radii / 12, np.sqrt(12 / radii))
    ripeness[rows, columns] = np.array([stages.get(value, UNKNOWN) for value in values], np.uint8)[owner]
    return {"votes": votes, "vote_weight": weight, "ripeness": ripeness}

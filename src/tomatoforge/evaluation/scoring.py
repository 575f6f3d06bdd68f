"""Running one model over one dataset, and keeping what the tables need of each frame."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.pages import picture_uri
from tomatoforge.core.progress import progress
from tomatoforge.core.threads import ordered_map
from tomatoforge.datasets import Dataset, Frame
from tomatoforge.evaluation import label_free
from tomatoforge.evaluation.data import LABELS, title
from tomatoforge.evaluation.detection import FruitScore, score_fruit
from tomatoforge.evaluation.overlap import dataset_counts, known_mean, scored_classes, summary
from tomatoforge.segmentation import Prediction, painted

if TYPE_CHECKING:
    from tomatoforge.segmentation.predictor import Predictor

PICTURE_SIDE = 360
EXAMPLES = 6
WORST_CASES = 4


@dataclass(frozen=True)
class FrameScore:
    id: str
    counts: list[list[int]] | None  # TP, FP and FN of each scored class
    measures: label_free.Ratios | None
    fruit: FruitScore | None

    def badness(self) -> float:
        """Wrong pixels; else miscounted fruit; else instability."""
        if self.counts:
            return float(known_mean([false + missed for _, false, missed in self.counts]))
        if self.fruit:
            return abs(self.fruit.counted - self.fruit.true_count)
        agreed, pixels = (self.measures or {}).get("TTA agreement", (1, 1))
        return 1 - agreed / pixels


@dataclass(frozen=True)
class Run:
    settings: dict[str, Any]  # as resolved for this model
    frames: list[FrameScore]
    pictures: dict[str, str]  # overlays of the examples and worst cases, by frame index
    worst: list[int]

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Run":
        frames = [
            FrameScore(**frame | {"fruit": frame["fruit"] and FruitScore(**frame["fruit"])})
            for frame in values["frames"]
        ]
        return cls(values["settings"], frames, values["pictures"], values["worst"])


def example_indices(frames: int) -> list[int]:
    return sorted({(2 * part + 1) * frames // (2 * EXAMPLES) for part in range(EXAMPLES)})


def predictions(predictor: "Predictor", dataset: Dataset) -> Iterator[tuple[Frame, Prediction]]:
    def read(start: int) -> list[Frame]:
        return [dataset.read(index, LABELS) for index in range(len(dataset))[start : start + predictor.batch]]

    for frames in ordered_map(read, range(0, len(dataset), predictor.batch)):
        yield from zip(frames, predictor.predict([frame.image for frame in frames]), strict=True)


def score(name: str, predictor: "Predictor", dataset: Dataset, with_label_free: bool) -> Run:
    # Single fruit cost SAM 3 a second pass, so they are looked for only where they can be scored.
    predictor = predictor.with_single_fruit(predictor.settings.single_fruit and "fruit" in dataset.objects)
    without_fruit = predictor.with_single_fruit(False)
    examples, frames, pictures = example_indices(len(dataset)), [], {}
    worst: list[int] = []
    with progress(f"{name} on {title(dataset)}", len(dataset)) as advance:
        for index, (frame, found) in enumerate(predictions(predictor, dataset)):
            counts = measures = None
            if dataset.labelled:
                if frame.semantic is None:
                    raise TomatoforgeError(f"{frame.id} in {title(dataset)} lacks the masks that others have")
                counts = dataset_counts(found.semantic, found.classes, frame.semantic, dataset).tolist()
            if with_label_free or not (dataset.labelled or "fruit" in dataset.objects):
                views = label_free.other_views(frame.image, found, without_fruit.predict)
                measures = label_free.measures(found, views)
            fruit = None if found.fruit is None else score_fruit(found.fruit, frame)
            frames.append(FrameScore(frame.id, counts, measures, fruit))
            worst = sorted([*worst, index], key=lambda i: -frames[i].badness())[:WORST_CASES]
            if index in examples or index in worst:
                pictures[index] = picture_uri(painted(frame.image, found, PICTURE_SIDE))
            advance(1)
    kept = {str(index): pictures[index] for index in (*examples, *worst)}
    settings = predictor.resolved_settings().model_dump(mode="json") | {"classes": list(predictor.classes)}
    return Run(settings, frames, kept, worst)


def pooled_counts(predictor: "Predictor", dataset: Dataset) -> NDArray[np.int64]:
    """(scored classes, 3): TP, FP and FN over the whole dataset."""
    total = np.zeros((len(scored_classes(dataset)), 3), np.int64)
    for frame, found in predictions(predictor.with_single_fruit(False), dataset):
        if frame.semantic is not None:
            total += dataset_counts(found.semantic, found.classes, frame.semantic, dataset)
    return total


def plain_scores(counts: NDArray[np.int64], dataset: Dataset) -> dict[str, float]:
    """Each class's IoU, mFG and mIoU, where they are defined."""
    scores = summary(counts, scored_classes(dataset))
    return {name: round(float(value), 4) for name, value in scores.items() if np.isfinite(value)}

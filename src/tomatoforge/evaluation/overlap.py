"""IoU = TP / (TP + FP + FN), pooled over a dataset's pixels, and the paper's averages of it."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from tomatoforge.core.classes import ClassTable
from tomatoforge.datasets import Dataset


def scored_classes(dataset: Dataset) -> tuple[str, ...]:
    """The labelled classes, after the background if that holds none of the others."""
    complete = set(dataset.labelled) >= set(dataset.classes[1:])
    return (dataset.classes[0], *dataset.labelled) if complete else tuple(dataset.labelled)


def translated(semantic: NDArray[np.uint8], source: ClassTable, target: ClassTable) -> NDArray[np.uint8]:
    """Class values in another table, by name. A class that it lacks becomes background."""
    table = np.zeros(256, np.uint8)
    table[: len(source)] = [target.index(name) if name in target else 0 for name in source]
    return cv2.LUT(semantic, table)


def pixel_counts(
    predicted: NDArray[np.uint8], truth: NDArray[np.uint8], values: Sequence[int]
) -> NDArray[np.int64]:
    """(values, 3): TP, FP and FN of each class value."""
    counts = []
    for value in values:
        found, real = predicted == value, truth == value
        both = np.count_nonzero(found & real)
        counts.append((both, np.count_nonzero(found) - both, np.count_nonzero(real) - both))
    return np.array(counts, np.int64).reshape(-1, 3)


def dataset_counts(
    predicted: NDArray[np.uint8], classes: ClassTable, truth: NDArray[np.uint8], dataset: Dataset
) -> NDArray[np.int64]:
    """`pixel_counts` of the dataset's `scored_classes`, for a prediction in the table `classes`."""
    values = [dataset.classes.index(name) for name in scored_classes(dataset)]
    return pixel_counts(translated(predicted, classes, dataset.classes), truth, values)


def iou(counts: ArrayLike) -> NDArray[np.float64]:
    """(..., 3) counts to (...) IoU; NaN where a class is neither present nor predicted."""
    counts = np.asarray(counts, np.float64)
    with np.errstate(invalid="ignore"):
        return counts[..., 0] / counts.sum(-1)


def known_mean(values: ArrayLike, axis: int = -1) -> NDArray[np.float64]:
    """The mean of what is not NaN; NaN if nothing is."""
    values = np.asarray(values, np.float64)
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis) / np.isfinite(values).sum(axis)


def summary(counts: ArrayLike, classes: Sequence[str]) -> dict[str, NDArray[np.float64]]:
    """From (..., classes, 3) pooled counts: each class's IoU, mFG and, given a background, mIoU."""
    ious = iou(counts)
    scores = {name: ious[..., index] for index, name in enumerate(classes)}
    foreground = [index for index, name in enumerate(classes) if name != "background"]
    scores["mFG"] = known_mean(ious[..., foreground])
    if "background" in classes:
        scores["mIoU"] = known_mean(ious)
    return scores


def dataset_averages(ious: Iterable[ArrayLike], images: Sequence[int]) -> dict[str, NDArray[np.float64]]:
    """One IoU for each dataset, averaged plainly and by the datasets' sizes."""
    stacked = np.array(list(ious), np.float64)
    return {"macro": stacked.mean(0), "image-weighted": np.average(stacked, 0, images)}

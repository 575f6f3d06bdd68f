"""Single fruit: COCO's average precision with fruit as one class, count error and ripeness accuracy.

The matching is done here, a frame at a time, so that frames can be resampled; COCOeval pools them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco_mask

from tomatoforge.core.ripeness import laboro_stage
from tomatoforge.datasets import NOT_SEPARATED, Frame, FruitLabel
from tomatoforge.datasets.masks import instance_rles, rle_box
from tomatoforge.segmentation import Fruit
from tomatoforge.segmentation.instances import COUNTED_SCORE

THRESHOLDS = np.linspace(0.5, 0.95, 10)
MOST_DETECTIONS = 100  # in a frame, as in COCO
MISSED, IGNORED = -1, -2
_RECALLS = np.linspace(0, 1, 101)


@dataclass(frozen=True)
class FruitScore:
    """One frame's fruit. A match is a true fruit's index, MISSED or IGNORED."""

    true_count: int
    counted: int
    scores: list[float]
    matches: dict[str, list[list[int]]]  # by "mask" and "box": (thresholds, detections)
    ripeness: list[int]  # how many were right, and how many were judged


def score_fruit(found: Sequence[Fruit], frame: Frame) -> FruitScore:
    """`found` is sorted by falling score."""
    height, width = frame.image.shape[:2]
    ranked, labels = found[:MOST_DETECTIONS], list(frame.fruit)
    overlaps: dict[str, tuple[list, list]] = {}
    if frame.fruit_instance is None:
        boxes = [*(label.box for label in labels), *frame.crowd_boxes]
    else:
        rles = instance_rles(frame.fruit_instance)  # by rising value, so a crowd comes last
        masks, described = list(rles.values()), {label.instance: label for label in labels}
        boxes = [rle_box(mask) for mask in masks]
        labels = [described.get(v, FruitLabel(v, v, (0, 0, 0, 0))) for v in rles if v != NOT_SEPARATED]
        overlaps["mask"] = [fruit.rle(height, width) for fruit in ranked], masks
    overlaps["box"] = [list(map(float, fruit.box)) for fruit in ranked], [list(map(float, b)) for b in boxes]
    is_crowd = [0] * len(labels) + [1] * (len(boxes) - len(labels))
    matches = {
        kind: _matches(np.reshape(coco_mask.iou(ours, true, is_crowd), (len(ours), len(true))), len(labels))
        for kind, (ours, true) in overlaps.items()
    }
    pairs = zip(ranked, matches.get("mask", matches["box"])[0], strict=True)
    stages = [(fruit.ripeness, true_stage(labels[match])) for fruit, match in pairs if match >= 0]
    right = [ours == true for ours, true in stages if true]
    counted = sum(fruit.score >= COUNTED_SCORE for fruit in found)
    return FruitScore(
        len(labels), counted, [fruit.score for fruit in ranked], matches, [sum(right), len(right)]
    )


def true_stage(label: FruitLabel) -> str | None:
    return label.ripeness_class or (None if label.ripeness is None else laboro_stage(label.ripeness))


def _matches(ious: NDArray[np.float64], singles: int) -> list[list[int]]:
    """Each detection takes the best free fruit. Columns after `singles` are crowds, which excuse a miss."""
    choices: list[list[tuple[int, float]]] = [[] for _ in ious]  # each detection's, the best first
    rows, columns = np.nonzero(ious[:, :singles] >= THRESHOLDS[0])
    for index in np.argsort(-ious[rows, columns], kind="stable"):
        choices[rows[index]].append((int(columns[index]), float(ious[rows[index], columns[index]])))
    in_a_crowd = ious[:, singles:].max(axis=1, initial=0)
    table = []
    for threshold in THRESHOLDS.tolist():
        row, taken = np.where(in_a_crowd >= threshold, IGNORED, MISSED).tolist(), set()
        for detection, own in enumerate(choices):
            for fruit, overlap in own:
                if overlap >= threshold and fruit not in taken:
                    row[detection] = fruit
                    taken.add(fruit)
                    break
        table.append(row)
    return table


def summary(frames: Sequence[FruitScore], weights: NDArray[np.float64]) -> dict[str, NDArray[np.float64]]:
    """Each measure for each row of the (resamples, frames) `weights`."""
    scores: dict[str, NDArray[np.float64]] = {}
    for kind in ("mask", "box"):
        if all(kind in frame.matches for frame in frames):
            precision = _average_precision(frames, kind, weights)
            scores |= {f"{kind} AP": precision.mean(1), f"{kind} AP50": precision[:, 0]}
    errors = np.array([frame.counted - frame.true_count for frame in frames])
    right, judged = (weights @ np.array([frame.ripeness for frame in frames])).T
    with np.errstate(invalid="ignore"):
        return scores | {
            "count error": weights @ np.abs(errors) / len(frames),
            "count bias": weights @ errors / len(frames),
            "ripeness accuracy": right / judged,
        }


def _average_precision(
    frames: Sequence[FruitScore], kind: str, weights: NDArray[np.float64]
) -> NDArray[np.float64]:
    """(resamples, thresholds), from 101 recall levels. `weights` are whole numbers."""
    order = np.argsort(-np.concatenate([frame.scores for frame in frames]), kind="stable")
    owner = np.repeat(np.arange(len(frames)), [len(frame.scores) for frame in frames])[order]
    matches = np.concatenate([frame.matches[kind] for frame in frames], 1)[:, order]
    # Two bits for each threshold, so that a resample is drawn for all of them in one pass.
    hit_bits = 1 << np.arange(len(THRESHOLDS), dtype=np.int32)
    ignored_bits = hit_bits << len(THRESHOLDS)
    outcomes = hit_bits @ (matches >= 0) | ignored_bits @ (matches == IGNORED)
    has_ignored = (matches == IGNORED).any(axis=1)
    truths = weights @ [frame.true_count for frame in frames]
    result = np.full((len(weights), len(THRESHOLDS)), np.nan)
    for row in np.flatnonzero(truths):
        drawn = outcomes.repeat(weights[row].astype(np.intp)[owner])
        hits = np.arange(1, truths[row] + 1)
        levels = (hits / truths[row]).searchsorted(_RECALLS)  # the hit that reaches each
        best = np.zeros((len(THRESHOLDS), len(levels)))  # precision, from one level to the next
        for index, bit in enumerate(hit_bits):
            tried = drawn[drawn & ignored_bits[index] == 0] if has_ignored[index] else drawn
            ranks = np.flatnonzero(tried & bit != 0) + 1.0  # precision peaks only at hits
            reached = levels[levels < len(ranks)]
            best[index, : len(reached)] = np.maximum.reduceat(hits[: len(ranks)] / ranks, reached)
        result[row] = np.maximum.accumulate(best[:, ::-1], 1)[:, ::-1].copy().mean(1)
    return result

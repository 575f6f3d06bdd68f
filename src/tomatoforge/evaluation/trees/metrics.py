"""One frame's scores, and average precision over frames. Masks are (H, W)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from tomatoforge.segmentation.trees.mask_files import Found
from tomatoforge.segmentation.trees.trunks import Mask

TRUNK_DICE = 0.1  # above which a trunk counts as detected
TREE_MEASURES = ("Dice", "precision", "recall", "mean error", "extra trees")


@dataclass(frozen=True, eq=False)
class Objects:
    ids: NDArray[np.integer]  # (H, W) 0 for none
    scored: Sequence[int]  # the others are excused: finding one is neither right nor wrong


def _overlaps(truth: Objects, masks: Sequence[Mask]) -> tuple[NDArray, NDArray, NDArray, NDArray]:
    """Shared pixels and Dice (values, masks), then the pixels of each value and of each mask."""
    areas = np.bincount(truth.ids.ravel())
    shared = np.array([np.bincount(truth.ids[mask], minlength=len(areas)) for mask in masks])
    shared = shared.reshape(len(masks), len(areas)).T
    sizes = shared.sum(0)
    dice = 2 * shared / np.maximum(areas[:, None] + sizes, 1)
    dice[0] = 0
    return shared, dice, areas, sizes


def tree_scores(truth: Objects, masks: Sequence[Mask]) -> dict[str, float | None]:
    """Means over the true trees, each paired with its own mask. A tree without one has Dice and recall 0.

    The mean error is that of the paired masks' union against the trees', as a share of the frame.
    """
    if not truth.scored:
        return dict.fromkeys(TREE_MEASURES)
    shared, dice, areas, sizes = _overlaps(truth, masks)
    scored = np.array(truth.scored)
    rows, found = linear_sum_assignment(dice[scored], maximize=True)
    touching = dice[scored[rows], found] > 0
    trees, found = scored[rows[touching]], found[touching]
    union = np.zeros(truth.ids.shape, bool)
    for number in found:
        union |= masks[number]
    excused = np.delete(dice, scored, axis=0).max(axis=0) > TRUNK_DICE
    return {
        "Dice": float(dice[trees, found].sum() / len(scored)),
        "precision": float(np.mean(shared[trees, found] / sizes[found])) if len(found) else None,
        "recall": float((shared[trees, found] / areas[trees]).sum() / len(scored)),
        "mean error": float((union.sum() - areas[scored].sum()) / union.size),
        "extra trees": float(np.delete((sizes > 0) & ~excused, found).sum()),
    }


@dataclass(frozen=True)
class TrunkScores:
    dice: float | None  # of all kept trunk pixels; None if there are none, found or true
    truths: int
    detections: list[tuple[float, bool, bool]]  # score, whether it is a true trunk, and whether it was kept


def trunk_scores(truth: Objects, found: Sequence[Found], least_score: float) -> TrunkScores:
    """The surest detection takes the free trunk that it fits best, if their Dice is above TRUNK_DICE."""
    found = sorted(found, key=lambda each: -each.score)
    _, dice, _, _ = _overlaps(truth, [each.mask for each in found])
    free, detections, kept = list(truth.scored), [], np.zeros(truth.ids.shape, bool)
    excused = np.delete(dice, free, axis=0).max(axis=0) > TRUNK_DICE
    for each, fits, is_excused in zip(found, dice.T, excused, strict=True):
        best = max(free, key=fits.__getitem__, default=0)
        if hit := bool(fits[best] > TRUNK_DICE):
            free.remove(best)
        if hit or not is_excused:
            detections.append((each.score, hit, each.score >= least_score))
        if each.score >= least_score:
            kept |= each.mask
    total = np.count_nonzero(kept) + np.count_nonzero(truth.ids)
    overlap = 2 * np.count_nonzero(truth.ids[kept]) / total if total else None
    return TrunkScores(overlap, len(truth.scored), detections)


def trunk_detection(frames: Sequence[TrunkScores], weights: NDArray) -> dict[str, NDArray[np.float64]]:
    """For each row of (resamples, frames) `weights`: AP as the area under the precision's envelope, and
    the precision and recall of the kept trunks. Equal scores are taken together.
    """
    rows = [(number, *each) for number, frame in enumerate(frames) for each in frame.detections]
    number, score, hit, kept = np.array(sorted(rows, key=lambda row: -row[1]), float).reshape(-1, 4).T
    owner, ends = number.astype(int), np.flatnonzero(np.diff(score, append=-np.inf))
    areas = []
    for drawn in weights:  # one at a time, or memory would grow with resamples × detections
        counted = drawn[owner]
        hits, seen = (counted * hit).cumsum()[ends], counted.cumsum()[ends]
        envelope = np.maximum.accumulate((hits / np.maximum(seen, 1))[::-1])[::-1]
        areas.append((np.diff(hits, prepend=0) * envelope).sum())
    right, given = (weights @ np.bincount(owner, each, len(frames)) for each in (hit * kept, kept))
    truths = weights @ [frame.truths for frame in frames]
    with np.errstate(invalid="ignore"):
        return {"AP": np.array(areas) / truths, "precision": right / given, "recall": right / truths}

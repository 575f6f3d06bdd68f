"""Single fruit.

A fruit's pixels each vote for its centroid. The fields are: the step to the centroid in radii (x, y),
the logarithm of the radius in pixels, and a logit for each ripeness stage. The radius is that of a
disc with the fruit's visible area.
"""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.special import softmax

from tomatoforge.core.ripeness import LABORO_STAGES, laboro_stage
from tomatoforge.datasets.masks import window_rle

STEP, LOG_RADIUS, RIPENESS = slice(0, 2), 2, slice(3, 3 + len(LABORO_STAGES))
FIELD_COUNT = RIPENESS.stop

# Fruit below this score are listed for ranking, but not counted.
COUNTED_SCORE = 0.5

_STAGE_RIPENESS = np.array([0, 0.6, 1])  # typical of each of LABORO_STAGES
_LEAST_AREA = 24  # pixels, as the model sees them
_DOUBTFUL_AREA = 100  # pixels at which a fruit's score is halved
_VOTER_SPACING = 3  # pixels
_MOST_VOTERS = 12_000
_AGREEMENT = 0.35  # radii within which two votes agree
_SEPARATION = 1.2  # radii within which there is no second centre, unless that of a much smaller fruit
_LEAST_SUPPORT = 0.2  # share of a fruit's expected votes that a centre needs


@dataclass(frozen=True, eq=False)
class Fruit:
    left: int
    top: int
    mask: NDArray[np.bool_]  # (h, w), cut to its box
    score: float
    ripeness: str  # one of LABORO_STAGES

    @property
    def box(self) -> tuple[int, int, int, int]:
        return self.left, self.top, self.mask.shape[1], self.mask.shape[0]

    @property
    def area(self) -> int:
        return int(np.count_nonzero(self.mask))

    def rle(self, height: int, width: int) -> dict[str, Any]:
        return window_rle(self.mask, self.left, self.top, height, width)


@dataclass(frozen=True, eq=False)
class FruitMap:
    """Fruit at the size at which the model saw them."""

    ids: NDArray[np.int32]  # (h, w): 0 for none, else 1 + an index of the lists
    scores: NDArray[np.floating]
    ripeness: NDArray[np.floating] | None = None  # from 0 to 1; None leaves it to be judged by hue alone


def fruit_from_votes(
    mask: NDArray[np.bool_], probability: NDArray[np.float32], fields: NDArray[np.floating], ripeness: bool
) -> FruitMap:
    """Give each pixel of the (h, w) fruit `mask` to the centre nearest its vote."""
    ids = np.zeros(mask.shape, np.int32)
    rows, columns = np.nonzero(mask)
    numbers = np.zeros(mask.shape, np.int32)
    numbers[rows, columns] = np.arange(len(rows))
    at_fruit = fields[:, rows, columns].astype(np.float32)
    radii = np.exp(at_fruit[LOG_RADIUS].clip(0, 8))
    votes = np.stack([columns, rows], 1) + (at_fruit[STEP] * radii).T
    # Votes fall short in large fruit. One that lands on fruit takes up the vote there, nearer the centre.
    x, y = np.clip(votes.round().astype(int), 0, np.array(mask.shape[::-1]) - 1).T
    relayed = np.where(mask[y, x], numbers[y, x], numbers[rows, columns])
    votes, radii = votes[relayed], radii[relayed]
    spacing = max(_VOTER_SPACING, int(np.sqrt(len(rows) / _MOST_VOTERS)) + 1)
    voters = (rows % spacing == 0) & (columns % spacing == 0)
    centres, sizes = _centres(votes[voters], radii[voters], spacing**2)
    if not len(centres):
        return FruitMap(ids, np.zeros(0))
    # Of the few nearest centres, take the nearest in its own radii: large fruit scatter their votes more.
    distances, near = KDTree(centres).query(votes, k=range(1, min(3, len(centres)) + 1))
    misses = distances / sizes[near]
    best = misses.argmin(1)[:, None]
    miss, owner = (np.take_along_axis(values, best, 1)[:, 0] for values in (misses, near))
    owner = np.where(miss < 1.5, owner + 1, 0)
    ids[rows, columns] = owner

    def totals(values: NDArray[Any] | None) -> NDArray[np.float64]:
        return np.bincount(owner, values, len(centres) + 1)[1:].astype(float)

    areas = np.maximum(totals(None), 1)
    sureness = totals(probability[rows, columns]) / areas
    agreement = totals(np.exp(-np.square(miss / 0.7))) / areas
    completeness = np.minimum(1, areas / (np.pi * sizes**2))
    visibility = (areas >= _LEAST_AREA) * areas / (areas + _DOUBTFUL_AREA)
    scores = sureness**2 * agreement * np.sqrt(completeness) * visibility
    chances = softmax([totals(logits) / areas for logits in at_fruit[RIPENESS]], axis=0)
    return FruitMap(ids, scores, _STAGE_RIPENESS @ chances if ripeness else None)


def _centres(
    votes: NDArray[np.floating], radii: NDArray[np.float32], voter_area: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """(N, 2) peaks of the votes, best supported first, and (N,) radii."""
    centres, sizes = [], []
    if len(votes):
        tree = KDTree(votes)
        agreeing = tree.query_ball_point(votes, _AGREEMENT * radii, return_length=True)
        supported = agreeing * voter_area >= np.maximum(_LEAST_SUPPORT * np.pi * radii**2, _LEAST_AREA / 2)
        for voter in np.argsort(-agreeing, kind="stable"):
            if supported[voter]:
                friends = tree.query_ball_point(votes[voter], _AGREEMENT * radii[voter])
                centres.append(votes[friends].mean(0))
                sizes.append(np.median(radii[friends]))
                reach = _SEPARATION * np.minimum(sizes[-1], 2 * radii)
                supported &= np.hypot(*(votes - centres[-1]).T) > reach
    return np.array(centres), np.array(sizes)


def fruit_from_regions(mask: NDArray[np.bool_], probability: NDArray[np.float32]) -> FruitMap:
    """One fruit for each connected region, for models that cannot tell touching fruit apart."""
    ids, count = ndimage.label(mask)
    areas = np.bincount(ids[mask], minlength=count + 1)[1:]
    totals = np.bincount(ids[mask], probability[mask], count + 1)[1:]
    return FruitMap(ids, np.where(areas >= _LEAST_AREA, totals / np.maximum(areas, 1), 0))


def fruit_from_masks(masks: NDArray[np.bool_], scores: NDArray[np.float32]) -> FruitMap:
    """Paint (N, h, w) detections, best first. One that is mostly painted over is a duplicate."""
    ids = np.zeros(masks.shape[1:], np.int32)
    for index in np.argsort(-scores, kind="stable"):
        free = masks[index] & (ids == 0)
        if np.count_nonzero(free) > np.count_nonzero(masks[index]) / 2:
            ids[free] = index + 1
    return FruitMap(ids, scores)


def cut_out(found: FruitMap, photo: NDArray[np.uint8]) -> tuple[Fruit, ...]:
    """The fruit at the photo's size, best first."""
    height, width = photo.shape[:2]
    across, down = found.ids.shape[1] / width, found.ids.shape[0] / height
    fruit = []
    for index, area in enumerate(ndimage.find_objects(found.ids)):
        if area is None or found.scores[index] <= 0:
            continue
        rows, columns = (slice(max(span.start - 1, 0), span.stop + 1) for span in area)
        small = (found.ids[rows, columns] == index + 1).astype(np.uint8) * 255
        top, left = int(rows.start / down), int(columns.start / across)
        size = (min(round(columns.stop / across), width) - left, min(round(rows.stop / down), height) - top)
        if min(size) < 1:
            continue
        x, y = (left + 0.5) * across - 0.5 - columns.start, (top + 0.5) * down - 0.5 - rows.start
        to_small = np.array([[across, 0, x], [0, down, y]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        mask = cv2.warpAffine(small, to_small, size, flags=flags, borderMode=cv2.BORDER_REPLICATE) >= 128
        if not mask.any():
            continue
        x, y, w, h = cv2.boundingRect(mask.view(np.uint8))
        mask, left, top = mask[y : y + h, x : x + w], left + x, top + y
        ripeness = _ripeness_by_hue(photo[top:, left:][:h, :w][mask])
        if found.ripeness is not None:
            # They err in opposite ways: the model knows ripe orange fruit, and hue wants pure red.
            ripeness = (ripeness + float(found.ripeness[index])) / 2
        fruit.append(Fruit(left, top, mask, float(found.scores[index]), laboro_stage(ripeness)))
    return tuple(sorted(fruit, key=lambda one: -one.score))


def _ripeness_by_hue(skin: NDArray[np.uint8]) -> float:
    """The share of (N, 3) sRGB pixels, highlights aside, that are nearer to red than to green."""
    hue, saturation, _ = cv2.cvtColor(skin[None], cv2.COLOR_RGB2HSV)[0].T
    degrees = (2 * hue[saturation > 60].astype(np.float32) + 90) % 360 - 90
    return float(np.clip((60 - degrees) / 45, 0, 1).mean()) if len(degrees) else 0.0

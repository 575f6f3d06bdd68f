"""Our strategy. Foliage goes to the axis that is nearest by way of other foliage, and SAM then has its say.

A lopsided tree so gets lopsided prompts, where a diamond would put a point on its neighbour.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from tomatoforge.segmentation.prediction import resized
from tomatoforge.segmentation.trees.diamond import Axis, Points, fit_axis
from tomatoforge.segmentation.trees.prompt import Prompt
from tomatoforge.segmentation.trees.trunks import Map, Trunks

_CELLS = 160  # along the longer side
_TRUNKS_PER_SPACING = 15  # trunk widths between trees, where only one is in view
_BANDS = 3  # of a tree's height, each with a point to the left of its axis and one to the right

# Chosen on rendered views that are not those of the reported scores.
_GAP_COST = 3.0  # of a step through air, over and above one through foliage
_OWN_ANGLE = 0.3  # a trunk's own share in the angle of its axis; the rest is the row's
_NEARNESS = 12.0  # logits for each tree spacing by which an axis is nearer
_SAM_ON_TREE = 0.3  # weight of SAM's logits in which tree a pixel is
_SAM_ON_FOREGROUND = 0.2  # and in whether it is a tree at all
_SAM_LIMIT = 4.0


@dataclass(frozen=True, eq=False)
class Crowns:
    """The trees with a trunk come first. The others stand where the row's rhythm expects one."""

    trunks: Trunks
    vegetation: Map  # (H, W) probability of the nearest row
    axes: Sequence[Axis]
    distances: Map  # (trees, h, w) from each axis, in tree spacings

    def prompts(self) -> list[Prompt]:
        """For the trees with a trunk."""
        height, width = self.distances.shape[1:]
        is_foliage, owner = resized(self.vegetation, height, width) > 0.5, self.distances.argmin(0)
        scale = np.divide(self.vegetation.shape[::-1], (width, height))
        on = [
            (_deep_points(is_foliage & (owner == number), axis, scale) + 0.5) * scale - 0.5
            for number, axis in enumerate(self.axes)
        ]
        order = np.argsort([axis.x for axis in self.axes]).tolist()
        prompts = []
        for number, axis in enumerate(self.axes[: len(self.trunks)]):
            place = order.index(number)
            beside = [on[other] for other in order[max(place - 1, 0) : place + 2] if other != number]
            prompts.append(
                Prompt(np.vstack([axis.at(axis.y), on[number]]), np.vstack([np.empty((0, 2)), *beside]))
            )
        return prompts

    def divide(self, logits: Map) -> NDArray[np.uint16]:
        """(H, W) tree numbers, given SAM's (trunks, H, W) logits."""
        count, sure = len(self.trunks), np.clip(logits, -_SAM_LIMIT, _SAM_LIMIT)
        claims = np.stack([resized(each, *self.vegetation.shape) for each in -_NEARNESS * self.distances])
        claims[:count] += _SAM_ON_TREE * sure
        owner = claims.argmax(0) + 1
        odds = np.log((self.vegetation + 0.01) / (1.01 - self.vegetation)) + _SAM_ON_FOREGROUND * sure.max(0)
        trees = np.where((odds > 0) & (owner <= count), owner, 0)
        return np.where(self.trunks.ids > 0, self.trunks.ids, trees).astype(np.uint16)


def follow_foliage(trunks: Trunks, vegetation: Map, height: float | None = None) -> Crowns:
    """Needs at least one trunk. `height` is the trees', in pixels, if it is known."""
    axes = _upright_axes(trunks)
    spacing = _spacing(axes, trunks)
    axes += _unseen(axes, spacing)
    cell = max(max(vegetation.shape) / _CELLS, 1)
    rows, columns = (max(round(side / cell), 1) for side in vegetation.shape)
    # Trees outside the picture reach into it, so the grid goes on sideways.
    margin = int(spacing / cell) + 2
    cover = np.pad(resized(vegetation, rows, columns), ((0, 0), (margin, margin)), mode="edge")
    steps, distances = _steps(1 + _GAP_COST * (1 - cover)), []
    for axis in axes:
        y = np.arange(min(int(axis.bottom / cell) + 1, rows))
        x = (axis.at((y + 0.5) * cell)[:, 0] / cell + margin).astype(int).clip(0, cover.shape[1] - 1)
        top = _summit(cover[y, x], axis.top / cell) if height is None else (axis.bottom - height) / cell
        sources = np.ravel_multi_index((y, x), cover.shape)[max(min(int(top), len(y) - 1), 0) :]
        reached = dijkstra(steps, directed=False, indices=sources, min_only=True).reshape(cover.shape)
        distances.append(reached[:, margin:-margin] * cell / spacing)
    return Crowns(trunks, vegetation, axes, np.array(distances, np.float32))


def _upright_axes(trunks: Trunks) -> list[Axis]:
    """A short piece of trunk says little about its angle, so the long ones decide."""
    axes = [fit_axis(mask) for mask in trunks.masks()]
    weights = np.array([(axis.bottom - axis.top) / max(trunks.ids.shape) for axis in axes]) ** 2
    doubt = 0.1**2
    common = weights @ [axis.angle for axis in axes] / (weights.sum() + doubt)
    return [
        replace(axis, angle=float(common + _OWN_ANGLE * weight / (weight + doubt) * (axis.angle - common)))
        for axis, weight in zip(axes, weights, strict=True)
    ]


def _spacing(axes: Sequence[Axis], trunks: Trunks) -> float:
    side = max(trunks.ids.shape)
    if len(axes) > 1:
        spacing = np.median(np.diff([axis.x for axis in axes]))
    else:
        widths = np.count_nonzero(trunks.ids, axis=1)
        spacing = max(_TRUNKS_PER_SPACING * np.percentile(widths[widths > 0], 75), 0.4 * side)
    return float(np.clip(spacing, 0.05 * side, side))


def _unseen(axes: Sequence[Axis], spacing: float) -> list[Axis]:
    """The next tree beyond each end, and one in each gap that is wide enough to hide one."""
    first, last = axes[0], axes[-1]
    unseen = [replace(first, x=first.x - spacing), replace(last, x=last.x + spacing)]
    return unseen + [
        replace(left, x=(left.x + right.x) / 2)
        for left, right in pairwise(axes)
        if right.x - left.x > 1.75 * spacing
    ]


def _summit(cover: Map, trunk_top: float) -> int:
    """The row that best parts the air above from the foliage below, in `cover` along an axis."""
    above = cover[: int(trunk_top) + 1]
    return int(np.argmax(np.cumsum(above[::-1] - 0.3)[::-1]))


def _steps(cost: Map) -> sparse.csr_array:
    """The graph of a grid's cells and their eight neighbours."""
    index = np.arange(cost.size).reshape(cost.shape)
    pairs = [
        (index[:, :-1], index[:, 1:], 1.0),
        (index[:-1], index[1:], 1.0),
        (index[:-1, :-1], index[1:, 1:], 2**0.5),
        (index[:-1, 1:], index[1:, :-1], 2**0.5),
    ]
    starts, ends = (np.concatenate([pair[side].ravel() for pair in pairs]) for side in (0, 1))
    lengths = np.concatenate([np.full(start.size, length) for start, _, length in pairs])
    weights = lengths * (cost.ravel()[starts] + cost.ravel()[ends]) / 2
    return sparse.csr_array((weights, (starts, ends)), (cost.size, cost.size))


def _deep_points(region: NDArray[np.bool_], axis: Axis, scale: Points) -> Points:
    """(n, 2) cells: in each band and on each side of the axis, the one farthest from the region's edge."""
    depth = cv2.distanceTransform(np.pad(region, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    y, x = np.nonzero(depth > 1.5)
    if not len(y):
        return np.empty((0, 2))
    band = (y - y.min()) * _BANDS // (np.ptp(y) + 1)
    offset = x * scale[0] - axis.at(y * scale[1])[:, 0]
    # Leaning outwards keeps the two sides' points from meeting at the axis.
    merit = depth[y, x] + 0.7 * np.abs(offset) / scale[0]
    parts = 2 * band + (offset > 0)
    best = [np.argmax(np.where(parts == part, merit, -1)) for part in np.unique(parts)]
    return np.column_stack([x[best], y[best]]).astype(np.float64)

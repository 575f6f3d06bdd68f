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
from scipy.ndimage import gaussian_filter
from scipy.sparse.csgraph import dijkstra

from tomatoforge.core.pictures import Picture
from tomatoforge.segmentation.prediction import resized
from tomatoforge.segmentation.trees.diamond import Axis, Points, fit_axis
from tomatoforge.segmentation.trees.prompt import Prompt
from tomatoforge.segmentation.trees.trunks import Map, Mask, Trunks

_CELLS = 160  # along the longer side
_TRUNKS_PER_SPACING = 15  # trunk widths between trees, where only one is in view
_LEAST_CROWN = 0.3  # of the others' foliage, for a tree whose trunk is hidden

# Chosen on rendered views that are not those of the reported scores.
_GAP_COST = 8.0  # of a step through air, over and above one through foliage
_OWN_ANGLE = 0.5  # a trunk's own share in the angle of its axis; the rest is the row's
_NEARNESS = 12.0  # logits for each tree spacing by which an axis is nearer
_SAM_ON_TREE = 0.4  # weight of SAM's logits in which tree a pixel is
_SAM_ON_FOREGROUND = 0.2  # and in whether it is a tree at all
_SAM_LIMIT = 4.0
_COLOUR_ON_FOREGROUND = 1.2


@dataclass(frozen=True, eq=False)
class Crowns:
    """Axes run from left to right, and include those where the row's rhythm expects a tree."""

    photo: Picture
    trunks: Trunks  # one for each tree; a hidden one is empty and scores 0
    vegetation: Map  # (H, W) probability of the nearest row
    axes: Sequence[Axis]
    trees: Sequence[int]  # which axes are trees of this photo; the others only keep their foliage away
    distances: Map  # (axes, h, w) from each axis, in tree spacings

    def prompts(self) -> list[Prompt]:
        """A box around each tree's foliage, points on its trunk and its heart, and its neighbours' hearts."""
        regions = _regions(self.distances, self.vegetation)
        scale = np.divide(self.vegetation.shape, regions[0].shape)[::-1]
        hearts = [(_heart(region) + 0.5) * scale - 0.5 for region in regions]
        prompts = []
        for index, score in zip(self.trees, self.trunks.scores, strict=True):
            axis, cells = self.axes[index], np.argwhere(regions[index])[:, ::-1]
            trunk = axis.at([axis.y] if score else [])
            spread = np.percentile((cells + 0.5) * scale, (0.5, 99.5), axis=0) if len(cells) else trunk
            corners = np.vstack([spread, axis.at([axis.bottom])])
            box = np.array([corners.min(0), corners.max(0)]).clip(0, self.vegetation.shape[::-1])
            beside = np.vstack([hearts[index - 1], hearts[index + 1]])
            prompts.append(Prompt(np.vstack([trunk, hearts[index]]), beside, box))
        return prompts

    def divide(self, logits: Map) -> NDArray[np.uint16]:
        """(H, W) tree numbers, given SAM's (trees, H, W) logits."""
        sure, cover = np.clip(logits, -_SAM_LIMIT, _SAM_LIMIT), self.vegetation
        odds = np.log((cover + 0.01) / (1.01 - cover)) + _SAM_ON_FOREGROUND * sure.max(0)
        odds += _COLOUR_ON_FOREGROUND * _odds_by_colour(self.photo, cover)
        claims = np.stack([resized(each, *cover.shape) for each in -_NEARNESS * self.distances])
        claims[list(self.trees)] += _SAM_ON_TREE * sure
        numbers = np.zeros(len(claims), np.uint16)
        numbers[list(self.trees)] = np.arange(1, len(self.trees) + 1)
        return np.where(self.trunks.ids > 0, self.trunks.ids, numbers[claims.argmax(0)] * (odds > 0))


def _odds_by_colour(photo: Picture, cover: Map) -> Map:
    """(H, W) log odds of foliage, from the colours along its edge. They find the sky between leaves."""
    bins = (photo >> 4).astype(np.intp) @ (256, 16, 1)
    blurred = cv2.blur(cover, (max(cover.shape) // 25 + 1,) * 2)
    at_the_edge = 4 * blurred * (1 - blurred) + 0.02
    inside, outside = (
        gaussian_filter(
            np.bincount(bins.ravel(), (at_the_edge * side).ravel(), 16**3).reshape(16, 16, 16), 0.5
        )
        for side in (cover, 1 - cover)
    )
    return np.log((inside + 1) / (outside + 1)).astype(np.float32).take(bins)


def follow_foliage(
    photo: Picture, trunks: Trunks, vegetation: Map, height: float | None = None, hidden: bool = True
) -> Crowns:
    """Needs at least one trunk. `height` is the trees', in pixels, if it is known.

    With `hidden`, a crown where the row's rhythm expects a tree is one, though its trunk was not found.
    """
    seen = _upright_axes(trunks)
    spacing = _spacing(seen, trunks)
    axes = sorted([*seen, *_expected(seen, spacing, photo.shape[1])], key=lambda axis: axis.x)
    distances = _distances(axes, vegetation, spacing, height)

    found = [axes.index(axis) for axis in seen]  # in the trunks' order, which need not be the axes'
    areas = np.array([region.sum() for region in _regions(distances, vegetation)])
    has_crown = hidden & (areas > _LEAST_CROWN * np.median(areas[found]))
    trees = [
        i for i, axis in enumerate(axes) if i in found or (has_crown[i] and 0 < axis.x < photo.shape[1] - 1)
    ]
    numbers = np.array([0, *(trees.index(index) + 1 for index in found)], np.uint16)
    scores = dict(zip(found, trunks.scores, strict=True))
    with_hidden = Trunks(numbers[trunks.ids], tuple(scores.get(index, 0.0) for index in trees))
    return Crowns(photo, with_hidden, vegetation, axes, trees, distances)


def _distances(axes: Sequence[Axis], vegetation: Map, spacing: float, height: float | None) -> Map:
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
    return np.array(distances, np.float32)


def _regions(distances: Map, vegetation: Map) -> list[Mask]:
    """(h, w) each axis's foliage."""
    is_foliage, owner = resized(vegetation, *distances.shape[1:]) > 0.5, distances.argmin(0)
    return [is_foliage & (owner == index) for index in range(len(distances))]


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


def _expected(axes: Sequence[Axis], spacing: float, width: int) -> list[Axis]:
    """Trees beyond each end, up to the first outside the photo, and in each gap wide enough to hide one."""
    first, last = axes[0], axes[-1]
    unseen = [replace(first, x=x) for x in np.arange(first.x - spacing, -spacing - 1, -spacing).tolist()]
    unseen += [replace(last, x=x) for x in np.arange(last.x + spacing, width + spacing, spacing).tolist()]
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
    starts = np.concatenate([start.ravel() for start, _, _ in pairs])
    ends = np.concatenate([end.ravel() for _, end, _ in pairs])
    lengths = np.concatenate([np.full(start.size, length) for start, _, length in pairs])
    weights = lengths * (cost.ravel()[starts] + cost.ravel()[ends]) / 2
    return sparse.csr_array((weights, (starts, ends)), (cost.size, cost.size))


def _heart(region: Mask) -> Points:
    """(1, 2) the cell farthest from the region's edge, or (0, 2) if it is only a fringe."""
    depth = cv2.distanceTransform(np.pad(region, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    return np.argwhere((depth == depth.max()) & (depth > 1.5))[:1, ::-1].astype(np.float64)

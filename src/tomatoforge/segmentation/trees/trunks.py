"""From a map of trunk pixels to single trunks."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from tomatoforge.core.errors import require_extra
from tomatoforge.core.pictures import Picture

Mask = NDArray[np.bool_]
Map = NDArray[np.float32]

_CELLS = 256  # along the longer side, for DBSCAN
_UPWARD_REACH = 12  # leaves cut a trunk into pieces that lie above each other
_FAINTEST, _SHARE_OF_PEAK = 0.01, 0.3
_EVEN_ODDS = 0.02  # the length of certain trunk that scores 0.5, as a share of the longer side
_BASE_HEIGHT = 0.1  # share of the photo's longer side


@dataclass(frozen=True, eq=False)
class Trunks:
    ids: NDArray[np.uint16]  # (H, W) numbered from the left, from 1
    scores: tuple[float, ...]

    def __len__(self) -> int:
        return len(self.scores)

    def masks(self) -> list[Mask]:
        return [self.ids == number for number in range(1, len(self) + 1)]

    def at_least(self, score: float) -> "Trunks":
        kept = np.array([False, *(own >= score for own in self.scores)])
        numbers = (np.cumsum(kept) * kept).astype(np.uint16)
        return Trunks(numbers[self.ids], tuple(own for own in self.scores if own >= score))


def with_clahe(photo: Picture) -> Picture:
    lab = cv2.cvtColor(photo, cv2.COLOR_RGB2LAB)
    lab[..., 0] = cv2.createCLAHE(2.0, (8, 8)).apply(np.ascontiguousarray(lab[..., 0]))
    return cv2.cvtColor(lab, cv2.COLOR_LAB2RGB)


def separate_trunks(confidence: Map, gap: float) -> Trunks:
    """Cluster the pixels whose `confidence` (H, W) is above 0. A trunk's score is its highest.

    `gap` is a share of the longer side.
    """
    require_extra("train", "sklearn")
    from sklearn.cluster import DBSCAN

    ids, (rows, columns) = np.zeros(confidence.shape, np.uint16), np.nonzero(confidence)
    if not len(rows):
        return Trunks(ids, ())
    cell = max(confidence.shape) / _CELLS
    across, down = (columns / cell).astype(int), (rows / cell / _UPWARD_REACH).astype(int)
    cells, cell_of_pixel, pixels = np.unique(down * _CELLS + across, return_inverse=True, return_counts=True)
    clustering = DBSCAN(eps=max(gap * _CELLS, 1.5), min_samples=max(round(cell**2), 2))
    clusters = clustering.fit_predict(np.column_stack(divmod(cells, _CELLS)), sample_weight=pixels)
    clusters, scores = clusters[cell_of_pixel], []
    members = [clusters == cluster for cluster in range(clusters.max() + 1)]
    for number, own in enumerate(sorted(members, key=lambda own: columns[own].mean()), 1):
        ids[rows[own], columns[own]] = number
        scores.append(float(confidence[rows[own], columns[own]].max()))
    return Trunks(ids, tuple(scores))


def likely_trunks(probability: Map, gap: float) -> Trunks:
    """From a model's (H, W) map. A trunk behind leaves shows only faintly, but over much of its height,
    so a trunk is scored by the length of its trace, and keeps the pixels that are likeliest for it.
    """
    traces = separate_trunks(probability * (probability > _FAINTEST), gap)
    ids, scores = np.zeros_like(traces.ids), []
    for number, (trace, peak) in enumerate(zip(traces.masks(), traces.scores, strict=True), 1):
        own = probability * trace
        ids[own > _SHARE_OF_PEAK * peak] = number
        length = np.sqrt(own.max(axis=1)).sum() / max(own.shape)
        scores.append(float(length / (length + _EVEN_ODDS)))
    return Trunks(ids, tuple(scores))


def stem_bases(stems: Mask) -> Mask:
    """The feet of upright stems, which stand in for trunks in a row of tomatoes."""
    height = max(round(_BASE_HEIGHT * max(stems.shape)), 4)
    widened = cv2.dilate(stems.astype(np.uint8), np.ones((1, 3), np.uint8))
    upright = (cv2.morphologyEx(widened, cv2.MORPH_OPEN, np.ones((height // 4, 1), np.uint8)) > 0) & stems
    rows = np.flatnonzero(upright.any(axis=1))
    return upright & (np.arange(len(stems)) > (rows[-1] - 2 * height if len(rows) else 0))[:, None]

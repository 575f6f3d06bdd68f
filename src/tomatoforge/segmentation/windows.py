"""Sliding windows whose overlaps are blended."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

THRESHOLD = 0.5


@dataclass(frozen=True, eq=False)
class Window:
    rows: slice
    columns: slice
    row_weights: NDArray[np.float32]
    column_weights: NDArray[np.float32]

    @property
    def weights(self) -> NDArray[np.float32]:
        """(h, w). Over all windows they add up to 1 at every pixel."""
        return np.outer(self.row_weights, self.column_weights)


def windows(height: int, width: int, side: int, overlap: float) -> list[Window]:
    """The fewest evenly spaced windows of at most `side` pixels that cover the picture."""
    return [
        Window(rows, columns, row_weights, column_weights)
        for rows, row_weights in _spans(height, side, overlap)
        for columns, column_weights in _spans(width, side, overlap)
    ]


def _spans(length: int, side: int, overlap: float) -> Iterator[tuple[slice, NDArray[np.float32]]]:
    side = min(side, length)
    count = 1 + math.ceil((length - side) / (side * (1 - overlap)))
    spans = [slice(start, start + side) for start in np.linspace(0, length - side, count).round().astype(int)]
    # A window is trusted least at its rim, where it sees least context.
    tent = np.minimum(np.arange(1, side + 1), np.arange(side, 0, -1)).astype(np.float32)
    total = np.zeros(length, np.float32)
    for span in spans:
        total[span] += tent
    return ((span, tent / total[span]) for span in spans)


def winners(probabilities: NDArray[np.float32]) -> NDArray[np.uint8]:
    """(G, h, w) to (h, w): 1 + the likeliest group where it reaches the threshold, else 0."""
    return np.where(probabilities.max(0) >= THRESHOLD, probabilities.argmax(0) + 1, 0).astype(np.uint8)


class Mosaic:
    """Gathers the windows of one picture."""

    def __init__(self, groups: int, height: int, width: int) -> None:
        self.probabilities = np.zeros((groups, height, width), np.float32)
        self.fields: NDArray[np.floating] | None = None
        self._winners = np.zeros((height, width), np.uint8)
        self._visits = np.zeros((height, width), np.uint8)
        self._conflicts = np.zeros((height, width), bool)

    def add(
        self, window: Window, probabilities: NDArray[np.float32], fields: NDArray[np.float32] | None
    ) -> None:
        if probabilities.shape == self.probabilities.shape:
            self.probabilities, self.fields = probabilities, fields
            return
        area, weights = (window.rows, window.columns), window.weights
        self.probabilities[:, *area] += probabilities * weights
        if fields is not None:
            if self.fields is None:
                self.fields = np.zeros((len(fields), *self._visits.shape), np.float16)
            self.fields[:, *area] += fields * weights
        labels = winners(probabilities)
        self._conflicts[area] |= (self._visits[area] > 0) & (self._winners[area] != labels)
        self._winners[area] = labels
        self._visits[area] += 1

    @property
    def disagreement(self) -> float | None:
        """Of the pixels that several windows cover, the share to which they give different labels."""
        shared = np.count_nonzero(self._visits > 1)
        return np.count_nonzero(self._conflicts) / shared if shared else None

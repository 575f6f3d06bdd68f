"""Move hanging fruit apart until none passes through another, through a stalk or into the ground."""

import numpy as np
from scipy.spatial import KDTree

from tomatoforge.lsystem.surfaces import Array, dot, norm, unit
from tomatoforge.lsystem.tubes import Paths

_TOLERANCE = 0.015  # overlap that is left alone, in radii
_PUSHES = 20  # between two searches for neighbours


class Hanging:
    """Spheroids, each with a centre and a unit axis (n, 3) that points to its stalk."""

    def __init__(self, centres: Array, axes: Array, radii: Array, half_heights: Array) -> None:
        self.centres, self.axes = centres.astype(np.float32), axes
        self._radii, self._half_heights = radii, half_heights
        self._bound = np.maximum(radii, half_heights)

    def settle(self, pivots: Array, stalks: Paths, stems: Paths) -> None:
        """Swing from `pivots`, clear of all `stalks`. A fruit that jams among them gets clear of `stems`."""
        if not len(pivots):
            return
        tether = norm(pivots - self.centres)[:, None]
        for pull in (0.5, 0.0):
            self._separate(stalks, rounds=1)
            towards = unit(pivots - self.centres)
            self.axes = unit(self.axes + 0.45 * towards)
            self.centres += pull * (pivots - tether * towards - self.centres)
        if not self._separate(stalks, rounds=4):
            self._separate(stems, rounds=10)

    def _extent(self, fruit: Array, direction: Array) -> Array:
        upright = dot(self.axes[fruit], direction) ** 2
        return np.sqrt(self._radii[fruit] ** 2 * (1 - upright) + self._half_heights[fruit] ** 2 * upright)

    def _separate(self, obstacles: Paths, rounds: int) -> bool:
        """Whether every overlap was resolved."""
        centres, bound = self.centres, self._bound
        ends = np.flatnonzero(obstacles.places > 0)
        start, span = obstacles.points[ends - 1], obstacles.points[ends] - obstacles.points[ends - 1]
        girth = np.maximum(obstacles.radii[ends], obstacles.radii[ends - 1])
        segments, reach = KDTree(start + span / 2), norm(span) / 2 + girth
        for _ in range(rounds):
            tree = KDTree(centres)
            a, b = tree.query_pairs(3 * bound.max(), output_type="ndarray").T
            close = norm(centres[a] - centres[b]) < 1.5 * (bound[a] + bound[b])
            a, b = a[close], b[close]
            near = tree.sparse_distance_matrix(segments, 2 * bound.max() + reach.max(), output_type="ndarray")
            near = near[near["v"] < 2 * bound[near["i"]] + reach[near["j"]]]
            c, s = near["i"], near["j"]
            origin, line, share = start[s], span[s], bound[b] ** 2 / (bound[a] ** 2 + bound[b] ** 2)
            inverse = line / np.maximum(dot(line, line), 1e-12)[:, None]
            movers = np.concatenate([a, b, c])
            for push in range(_PUSHES):
                centres[:, 2] = np.maximum(centres[:, 2], bound)
                apart, off = centres[a] - centres[b], centres[c] - origin
                off -= line * np.clip(dot(off, inverse), 0, 1)[:, None]
                gap, clearance, apart, off = norm(apart), norm(off), unit(apart), unit(off)
                overlap = self._extent(a, apart) + self._extent(b, apart) - gap
                intrusion = self._extent(c, off) + girth[s] - clearance
                depth = np.maximum(np.concatenate([overlap * share, overlap * (1 - share), intrusion]), 0)
                if (depth < _TOLERANCE * self._radii[movers]).all():
                    if push == 0:
                        return True
                    break
                # Averaged, or the many segments of one stem would each throw the fruit the whole way.
                contacts = np.maximum(np.bincount(movers, depth > 0), 1)[movers]
                steps = np.concatenate([apart, -apart, off]) * (1.3 * depth / contacts**0.7)[:, None]
                np.add.at(centres, movers, steps.astype(np.float32))
        return False

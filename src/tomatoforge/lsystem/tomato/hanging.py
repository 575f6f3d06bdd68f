"""Move hanging fruit apart until none passes through another, through a stalk or into the ground."""

import numpy as np
from scipy.spatial import KDTree

from tomatoforge.lsystem.surfaces import Array, dot, norm, unit
from tomatoforge.lsystem.tubes import Paths

_TOLERANCE = 0.015  # overlap that is left alone, in radii
_ROUNDS, _PUSHES = 8, 25


def settle(
    centres: Array, axes: Array, pivots: Array, radii: Array, half_heights: Array, stalks: Paths
) -> tuple[Array, Array]:
    """New centres and axes (n, 3) of spheroids that swing from `pivots`. An axis points to the stalk."""
    ends = np.flatnonzero(stalks.places > 0)
    start, span = stalks.points[ends - 1], stalks.points[ends] - stalks.points[ends - 1]
    girth = np.maximum(stalks.radii[ends], stalks.radii[ends - 1])
    segments, reach = KDTree(start + span / 2), norm(span) / 2 + girth
    bound, tether = np.maximum(radii, half_heights), norm(pivots - centres)
    centres = centres.astype(float)

    def extent(fruit: Array, direction: Array) -> Array:
        upright = dot(axes[fruit], direction) ** 2
        return np.sqrt(radii[fruit] ** 2 * (1 - upright) + half_heights[fruit] ** 2 * upright)

    for round_ in range(_ROUNDS):
        if round_ in (1, 2):  # swing back towards the pedicel's own length, and turn to hang from it
            axes = unit(axes + 2 * unit(pivots - centres))
            centres += 0.5 * (pivots - tether[:, None] * unit(pivots - centres) - centres) * (round_ == 1)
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
            overlap = np.maximum(extent(a, apart) + extent(b, apart) - gap, 0)
            depth = np.concatenate(
                [overlap * share, overlap * (1 - share), extent(c, off) + girth[s] - clearance]
            )
            if (depth < _TOLERANCE * radii[movers]).all():
                if round_ > 2 and push == 0:
                    return centres.astype(np.float32), axes.astype(np.float32)
                break
            np.add.at(centres, movers, np.concatenate([apart, -apart, off]) * np.maximum(depth, 0)[:, None])
    return centres.astype(np.float32), axes.astype(np.float32)

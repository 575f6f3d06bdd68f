"""Build a plant's table of organs from the points that make them up."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from tomatoforge.lsystem.plant import Organs
from tomatoforge.lsystem.surfaces import Array


@dataclass(frozen=True, eq=False)
class OrganGroup:
    """Points (n, 3) with their organs' ids (n,), which may repeat. Other values broadcast to (n,)."""

    ids: Array
    kind: ArrayLike
    points: Array
    truss: ArrayLike = 0
    diameter: ArrayLike = np.nan
    ripeness: ArrayLike = np.nan


def organ_table(*groups: OrganGroup) -> Organs:
    """Rows are in order of id, so `id.searchsorted` finds them. An organ's centre is its points' mean."""
    ids, first, rows, counts = np.unique(
        np.concatenate([group.ids for group in groups]),
        return_index=True,
        return_inverse=True,
        return_counts=True,
    )
    points = np.concatenate([group.points for group in groups])
    centres = np.stack([np.bincount(rows, axis) / counts for axis in points.T], axis=1)

    def column(name: str, dtype: type) -> Array:
        values = [np.broadcast_to(getattr(group, name), len(group.ids)) for group in groups]
        return np.concatenate(values)[first].astype(dtype)

    return Organs(
        id=ids.astype(np.int64),
        kind=column("kind", np.uint8),
        centre=centres.astype(np.float32),
        truss=column("truss", np.int32),
        diameter=column("diameter", np.float32),
        ripeness=column("ripeness", np.float32),
    )

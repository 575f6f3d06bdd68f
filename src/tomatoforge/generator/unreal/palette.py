"""From the colours of the plugin's annotation layer to label indices."""

from collections.abc import Iterable
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from tomatoforge.core.pictures import Picture

# Up to this index, any two colours differ by 7 in some channel, which leaves room for rounding.
LAST_INDEX, _TOLERANCE = 10_647, 3
# The palette's own index 0 is white, which a missing material also gives, so here 0 stands for black.
UNKNOWN, BLACK, BACKGROUND_INDEX = -1, 0, 1


class Palette:
    def __init__(self, indices: Iterable[int]) -> None:
        used = list(indices)
        self._indices = np.array([*used, BLACK, UNKNOWN], np.int32)
        self._tree = KDTree(np.vstack([_plugin_colours()[used], (0, 0, 0)]))

    def decode(self, picture: Picture) -> NDArray[np.int32]:
        """(H, W) a label's index, BLACK, or UNKNOWN."""
        packed, which = np.unique(
            picture.reshape(-1, 3) @ np.array([65536, 256, 1], np.int32), return_inverse=True
        )
        colours = packed[:, None] >> np.array([16, 8, 0]) & 255
        nearest = self._tree.query(colours, p=np.inf, distance_upper_bound=_TOLERANCE + 0.5)[1]
        return self._indices[nearest][which].reshape(picture.shape[:2])


@cache
def _plugin_colours() -> NDArray[np.int64]:
    from cosysairsim.utils import load_colormap

    return load_colormap()[: LAST_INDEX + 1].astype(np.int64)

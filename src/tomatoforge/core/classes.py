"""Semantic classes and their colours.

Petioles, rachises, peduncles, pedicels, pruning stubs and a fruit's calyx are stem. A flower includes
its sepals. Twine, clips, structure, curtains and litter are background, and hide what is behind them.
The house's glazing is no surface at all: it filters the light, and every ray passes through it.
"""

import numpy as np
from numpy.typing import NDArray

BACKGROUND, LEAF, STEM, FLOWER, FRUIT, TRUNK = range(6)

# A class table lists names by class value. Each dataset and model carries its own.
ClassTable = tuple[str, ...]
TOMATO_CLASSES: ClassTable = ("background", "leaf", "stem", "flower", "fruit")
TREE_CLASSES: ClassTable = (*TOMATO_CLASSES, "trunk")

CLASS_COLOURS: NDArray[np.uint8] = np.array(
    [(0, 0, 0), (46, 160, 67), (66, 133, 244), (255, 214, 10), (234, 51, 55), (171, 102, 220)], np.uint8
)

"""Single trees in a row, from their trunks and SAM. torch loads only when a model does."""

from tomatoforge.segmentation.trees.loading import network_cache
from tomatoforge.segmentation.trees.nearest_row import NearestRow
from tomatoforge.segmentation.trees.photos import Separation, trees
from tomatoforge.segmentation.trees.prompt import Prompt
from tomatoforge.segmentation.trees.results import painted_trees
from tomatoforge.segmentation.trees.separator import Row, TreeSeparator
from tomatoforge.segmentation.trees.settings import TREE_PRESETS, TreeSettings

__all__ = [
    "TREE_PRESETS",
    "NearestRow",
    "Prompt",
    "Row",
    "Separation",
    "TreeSeparator",
    "TreeSettings",
    "network_cache",
    "painted_trees",
    "trees",
]

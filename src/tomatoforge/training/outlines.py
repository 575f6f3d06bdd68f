"""Fruit as people outline them: whole, with the calyx and the stalks that lie on them."""

from dataclasses import replace

import numpy as np

from tomatoforge.core.classes import ClassTable
from tomatoforge.datasets import Frame
from tomatoforge.datasets.masks import decode_window

_LEAST_AREA = 40  # pixels of a fruit's box
_LEAST_VISIBLE = 0.3  # below this share, nobody could guess the outline
_REACH_MM = 20  # in front of the nearest skin; a stem further off only passes by


def with_whole_fruit(frame: Frame, classes: ClassTable) -> Frame:
    """Give each fruit the stem pixels that lie on it. Frames without amodal masks and depth are unchanged."""
    if frame.semantic is None or frame.fruit_instance is None or frame.depth is None or "stem" not in classes:
        return frame
    partly_hidden = [
        (fruit.visible_fraction, fruit.instance, fruit.box, fruit.amodal)
        for fruit in frame.fruit
        if fruit.amodal and fruit.visible_fraction and _LEAST_VISIBLE <= fruit.visible_fraction < 1
        if fruit.box[2] * fruit.box[3] >= _LEAST_AREA
    ]
    semantic, instances = frame.semantic.copy(), frame.fruit_instance.copy()
    rows, columns = semantic.shape
    # Where outlines overlap, the fruit that is seen best is the one in front.
    for _, instance, box, amodal in sorted(partly_hidden, reverse=True):
        left, top, width, height = map(int, box)
        margin = max(width, height) // 3
        window = (
            slice(max(top - margin, 0), min(top + height + margin, rows)),
            slice(max(left - margin, 0), min(left + width + margin, columns)),
        )
        depth = frame.depth[window].astype(np.int32)
        on_it = decode_window({"size": [rows, columns], "counts": amodal}, window)
        on_it &= semantic[window] == classes.index("stem")
        on_it &= depth >= depth[instances[window] == instance].min() - _REACH_MM
        semantic[window][on_it], instances[window][on_it] = classes.index("fruit"), instance
    return replace(frame, semantic=semantic, fruit_instance=instances)

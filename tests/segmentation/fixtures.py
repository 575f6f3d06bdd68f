"""Fixtures that the tests of training, segmenting, evaluating and studies share."""

import functools
import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest

from tests.segmentation import tiny
from tomatoforge.core.classes import FRUIT
from tomatoforge.core.settings import merged
from tomatoforge.datasets import write_dataset
from tomatoforge.training import TRAINING_PRESETS, train


@dataclass(frozen=True)
class Kit:
    folder: Path

    @property
    def renders(self):
        return self.folder / "renders"

    @property
    def real(self):
        """Only its fruit are labelled."""
        return self.folder / "real"

    @property
    def sam3(self):
        return self.folder / "sam3"

    def recipe(self, preset, **changes):
        return TRAINING_PRESETS.load(preset, merged(tiny.recipes(self.folder)[preset], changes))

    def trained(self, preset):
        """A model that has been trained once for all tests; do not change its folder."""
        steps = {"compact-lora": 120, "compact-full": 70, "sam3-lora": 4, "sam3-full": 4}[preset]
        return train(self.renders, self.folder / preset, config=self.recipe(preset), steps=steps).folder


@functools.cache
def _build(folder):
    tiny.save_sam3(folder / "sam3")
    tiny.save_dinov2(folder / "dinov2")
    tiny.save_text_encoder(folder / "text")
    frames = [tiny.drawing(number) for number in range(12)]
    write_dataset(folder / "renders", {"train": frames[:4], "validation": frames[4:6]}, lossless=True)
    photos = [replace(frame, semantic=np.uint8(frame.semantic == FRUIT) * FRUIT) for frame in frames[6:]]
    splits = {"train": photos[:3], "test": photos[3:]}
    write_dataset(folder / "real", splits, labelled=["fruit"], synthetic=False, terms="Drawn for tests, CC0.")
    return Kit(folder)


@pytest.fixture
def kit(tmp_path_factory):
    return _build(tmp_path_factory.getbasetemp() / f"models-{os.getpid()}")

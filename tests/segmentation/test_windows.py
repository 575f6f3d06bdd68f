import tracemalloc

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.segmentation import InferenceSettings
from tomatoforge.segmentation.prediction import class_map
from tomatoforge.segmentation.predictor import Predictor
from tomatoforge.segmentation.record import ModelRecord
from tomatoforge.segmentation.segmenter import Maps, Segmenter
from tomatoforge.segmentation.windows import Mosaic, windows


class Channels(Segmenter):
    """Leaf is where a pixel is green and fruit where it is red, so any tiling has one right answer."""

    def __init__(self, short_side, window, fixed_window=False):
        prompts = {"leaf": ["leaf"], "fruit": ["fruit"]}
        super().__init__(ModelRecord(family="compact", prompts=prompts, short_side=short_side, window=window))
        self.unused, self.fixed_window, self.shapes = torch.nn.Linear(1, 1), fixed_window, []

    def forward(self, images, groups):
        self.shapes.append(tuple(images.shape[:3]))
        channels = [{"fruit": 0, "leaf": 1}[group[0]] for group in groups]
        return Maps((images[..., channels].permute(0, 3, 1, 2) - 127.5) / 32)

    def _write_weights(self, folder):
        raise NotImplementedError


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(1, 200), st.integers(1, 200), st.integers(28, 90), st.sampled_from([0, 0.25, 0.75]))
def test_weights_add_up_to_one_everywhere(height, width, side, overlap):
    total = np.zeros((height, width))
    for window in windows(height, width, side, overlap):
        assert window.weights.shape == (min(side, height), min(side, width))
        total[window.rows, window.columns] += window.weights
    np.testing.assert_allclose(total, 1, atol=1e-5)


@pytest.mark.parametrize(("shape", "fixed"), [((150, 211), False), ((40, 150), True)])
def test_windows_give_what_one_pass_gives(shape, fixed):
    photo = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    options = InferenceSettings(short_side="native", batch=3, single_fruit=False)
    whole, model = Predictor(Channels(64, 999), options)(photo), Channels(64, 64, fixed)
    tiled = Predictor(model, options)(photo)
    np.testing.assert_allclose(tiled.probabilities, whole.probabilities, atol=1e-5)
    assert (whole.tile_disagreement, tiled.tile_disagreement) == (None, 0)
    assert model.shapes[0] == (3, 64, 64)


def test_overlaps_fade_from_one_window_to_the_next_and_conflicts_are_counted():
    mosaic, (left, right) = Mosaic(1, 1, 6), windows(1, 6, 4, 0.5)
    mosaic.add(left, np.float32([[[1, 1, 1, 1]]]), None)
    mosaic.add(right, np.float32([[[0, 1, 0, 0]]]), None)
    np.testing.assert_allclose(mosaic.probabilities[0, 0], [1, 1, 2 / 3, 1, 0, 0], atol=1e-6)
    assert mosaic.disagreement == 0.5


def test_foreground_is_where_the_largest_sigmoid_reaches_a_half():
    probabilities = np.float32([[[0.5, 0.499, 0.6, 0.9]], [[0.1, 0.499, 0.7, 0.8]]])
    assert class_map(probabilities, [1, 4], 1, 4).tolist() == [[1, 0, 4, 1]]


def test_24_megapixels_go_through_unscaled_in_bounded_memory():
    photo = np.zeros((4000, 6000, 3), np.uint8)
    photo[1000:3000, 2500:4000, 0] = 255
    model = Channels(64, 1008)
    predictor = Predictor(model, InferenceSettings(short_side="native", single_fruit=False), ["fruit"])
    tracemalloc.start()
    semantic = predictor(photo).semantic
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(semantic == 4, photo[..., 0] > 0)
    assert set(model.shapes) == {(1, 1008, 1008)}
    assert peak < 25 * semantic.size


def test_a_strip_that_would_grow_past_the_limit_is_refused():
    with pytest.raises(TomatoforgeError, match="past the limit"):
        Predictor(Channels(448, 896), InferenceSettings())(np.zeros((2, 9000, 3), np.uint8))

"""Models behind one interface, sliding windows and single fruit. torch loads only when a model does."""

import os

from tomatoforge.segmentation.instances import Fruit
from tomatoforge.segmentation.loading import DEFAULT_MODEL, ModelSource, find_model, load_predictor
from tomatoforge.segmentation.meta_checkpoint import convert
from tomatoforge.segmentation.photos import Segmentation, segment
from tomatoforge.segmentation.prediction import Prediction
from tomatoforge.segmentation.results import PhotoResult, painted
from tomatoforge.segmentation.settings import INFERENCE_PRESETS, InferenceSettings

# By default torch's idle threads spin for milliseconds, which makes training many times slower whenever
# something else uses the cores. The limit is read when torch loads.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")

__all__ = [
    "DEFAULT_MODEL",
    "INFERENCE_PRESETS",
    "Fruit",
    "InferenceSettings",
    "ModelSource",
    "PhotoResult",
    "Prediction",
    "Segmentation",
    "convert",
    "find_model",
    "load_predictor",
    "painted",
    "segment",
]

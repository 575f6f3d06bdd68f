"""The pipeline's networks, each loaded when it is first needed."""

from collections.abc import Callable
from functools import cache
from typing import Any

from tomatoforge.core.errors import require_extra
from tomatoforge.segmentation.loading import load_predictor
from tomatoforge.segmentation.settings import InferenceSettings

# Takes "Predictor" or the name of a class in `networks`, and then its arguments.
Networks = Callable[..., Any]


def network_cache() -> Networks:
    """Separators that are given the same one share their networks, and so SAM's encoding of a photo."""
    return cache(_build)


def _build(kind: str, *arguments: Any) -> Any:
    require_extra("train", "torch", "torchvision", "transformers", "peft")
    if kind == "Predictor":
        model, precision = arguments
        return load_predictor(model, InferenceSettings(single_fruit=False, precision=precision))
    from tomatoforge.segmentation.trees import networks

    return getattr(networks, kind)(*arguments)

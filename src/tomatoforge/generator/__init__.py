"""Scenes, and the back ends that turn them into labelled frames."""

from tomatoforge.generator.jobs import estimate, generate
from tomatoforge.generator.portrait import portrait
from tomatoforge.generator.settings import SCENE_PRESETS, GeneratorSettings

__all__ = ["SCENE_PRESETS", "GeneratorSettings", "estimate", "generate", "portrait"]

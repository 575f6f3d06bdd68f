"""Scenes, and the back ends that turn them into labelled frames."""

from tomatoforge.generator.portrait import portrait

__all__ = ["portrait"]

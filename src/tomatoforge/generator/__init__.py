"""Scenes, and the back ends that turn them into labelled frames."""

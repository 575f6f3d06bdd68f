"""Procedural tomato greenhouses, labelled renders, and segmentation models trained on them."""

__version__ = "0.1.0"

"""Segmentation models behind one interface."""

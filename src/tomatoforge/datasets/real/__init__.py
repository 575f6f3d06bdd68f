"""Readers of photos labelled with other tools."""

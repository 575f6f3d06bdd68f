"""Meshes and plants written as files that other programs open."""

"""Procedural places: planted rows, what stands around them, and their light."""

"""Thin commands over the public functions, which they import only when run."""

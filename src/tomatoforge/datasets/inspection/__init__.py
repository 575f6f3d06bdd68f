"""Checking a dataset, and the page that shows it."""

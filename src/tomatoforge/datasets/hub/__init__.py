"""Fetching from the Hugging Face Hub and publishing to it."""

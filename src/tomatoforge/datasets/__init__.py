"""The labelled frame and its storage."""

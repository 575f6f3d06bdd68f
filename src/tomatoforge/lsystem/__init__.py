"""Plants grown by L-systems."""

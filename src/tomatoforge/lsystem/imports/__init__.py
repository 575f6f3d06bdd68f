"""Plants that come from outside: a user's mesh files or L-Py model."""

"""What the property-based tests share."""

import tempfile
from contextlib import contextmanager
from pathlib import Path

from hypothesis import HealthCheck, settings


def seeded(examples):
    return settings(
        derandomize=True, max_examples=examples, deadline=None, suppress_health_check=[HealthCheck.too_slow]
    )


@contextmanager
def fresh_folder():
    """`tmp_path` would be shared by all of a test's examples."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)

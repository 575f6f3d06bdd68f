"""Filling a folder completely or not at all."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tomatoforge.core.files import PARTIAL_SUFFIX, claim_folder


@contextmanager
def staged_folder(folder: Path) -> Iterator[Path]:
    """Yield a hidden folder whose contents move into `folder`, new or empty, if the block succeeds."""
    claim_folder(folder, marker="")
    with tempfile.TemporaryDirectory(PARTIAL_SUFFIX, ".", folder) as staging:
        yield Path(staging)
        claim_folder(folder, marker="")
        for entry in list(Path(staging).iterdir()):
            entry.rename(folder / entry.name)

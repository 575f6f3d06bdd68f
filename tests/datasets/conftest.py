import pytest

from tests.datasets.frames import drawn_frame
from tomatoforge.datasets import write_dataset


@pytest.fixture
def stored(tmp_path):
    """Five training frames in three shards, and two validation frames in a fourth."""
    splits = {
        "train": [drawn_frame(number, scene=0) for number in range(5)],
        "validation": [drawn_frame(number, scene=1) for number in (5, 6)],
    }
    return write_dataset(tmp_path / "données 1", splits, frames_per_shard=2)

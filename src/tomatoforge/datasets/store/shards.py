"""Shard files: `data/<split>/<number>.parquet`, each a scene, whole or absent."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.files import atomic_path
from tomatoforge.core.threads import ordered_map
from tomatoforge.datasets.dataset import LABEL_IMAGES
from tomatoforge.datasets.encoding import encode_label_image, encode_picture, frame_record
from tomatoforge.datasets.frame import Frame
from tomatoforge.datasets.store.schema import SCHEMA

# A shuffled read loads one row group and parses the footer, which grows with the number of groups.
_BEST_GROUPS, _MOST_ROWS_PER_GROUP = 32, 8
MAX_SHARDS = 10**6  # their names have six digits


@dataclass(frozen=True)
class Shard:
    split: str
    number: int

    @property
    def name(self) -> str:
        return f"data/{self.split}/{self.number:06d}.parquet"


def find_shards(folder: Path) -> list[Shard]:
    """The shards present, in order. Other files, such as a user's copy of one, do not count."""
    numbered = [path for path in folder.glob("data/*/*.parquet") if path.stem.isdecimal()]
    shards = {Shard(path.parent.name, int(path.stem)): path for path in numbered}
    ours = (shard for shard, path in shards.items() if folder / shard.name == path)
    return sorted(ours, key=lambda shard: (shard.number, shard.split))


def split_names(shards: Iterable[Shard]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(shard.split for shard in shards))


@contextmanager
def open_shard(path: Path) -> Iterator[pq.ParquetFile]:
    """Whatever fails to read in the block is reported as damage to this file."""
    try:
        with pq.ParquetFile(path, page_checksum_verification=True, pre_buffer=False) as file:
            yield file
    except (FileNotFoundError, PermissionError):
        raise
    except (pa.ArrowException, OSError, ValueError, LookupError, TypeError) as error:
        reason = str(error).strip().splitlines()[0]
        raise TomatoforgeError(
            f"{path} is damaged ({reason}); delete it and make or fetch it again"
        ) from None


def count_rows(path: Path) -> int:
    with open_shard(path) as file:
        if not file.schema_arrow.equals(SCHEMA):  # no checksum covers the footer, which names the columns
            raise ValueError("its columns are not those of a tomatoforge dataset")
        return file.metadata.num_rows


def write_shard(path: Path, frames: Iterable[Frame], most: int, lossless: bool = False) -> int:
    """Stream up to `most` frames into a shard, encoding beside their source, and return how many."""
    per_group = min(math.ceil(most / _BEST_GROUPS), _MOST_ROWS_PER_GROUP)
    rows, count = ordered_map(partial(_row, lossless=lossless), frames), 0
    options = {
        "compression": {"fruit.list.element.amodal": "zstd"},  # the images are compressed already
        "use_dictionary": False,
        "write_statistics": False,
        "write_page_index": True,
        "write_page_checksum": True,
    }
    with atomic_path(path) as hidden, pq.ParquetWriter(hidden, SCHEMA, **options) as writer:
        while group := list(islice(rows, per_group)):
            writer.write_table(pa.Table.from_pylist(group, SCHEMA))
            count += len(group)
    return count


def _row(frame: Frame, lossless: bool) -> dict[str, Any]:
    if frame.image.dtype != "uint8" or frame.image.shape[2:] != (3,):
        raise TomatoforgeError(f"the image of frame {frame.id} must be (H, W, 3) uint8")
    row = frame_record(frame) | {"image": {"bytes": encode_picture(frame.image, lossless)}}
    for name in LABEL_IMAGES:
        if (values := getattr(frame, name)) is not None:
            if values.shape != frame.image.shape[:2]:
                raise TomatoforgeError(f"the {name} of frame {frame.id} is not the size of its image")
            row[name] = {"bytes": encode_label_image(name, values)}
    return row

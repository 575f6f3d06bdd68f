"""Random access to the shards. No file stays open and nothing is cached, so memory stays flat."""

from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any

from tomatoforge.datasets.dataset import LABEL_IMAGES
from tomatoforge.datasets.encoding import decode_image, record_frame
from tomatoforge.datasets.frame import Frame
from tomatoforge.datasets.manifest import Manifest
from tomatoforge.datasets.store.schema import RECORD_COLUMNS
from tomatoforge.datasets.store.shards import Shard, count_rows, open_shard
from tomatoforge.datasets.stored import StoredDataset


class ParquetDataset(StoredDataset):
    def __init__(self, folder: Path, manifest: Manifest, shards: Sequence[Shard], split: str | None) -> None:
        super().__init__(folder, manifest, split)
        self.shards = [shard for shard in shards if split in (None, shard.split)]
        self.rows = [count_rows(folder / shard.name) for shard in self.shards]
        self._starts = [0, *accumulate(self.rows)]
        if len(shards) < manifest.shards:
            self.notes = (f"only {len(shards)} of its {manifest.shards} shards are there",)

    @cached_property
    def ids(self) -> Sequence[str]:  # type: ignore[override]
        ids = []
        for shard in self.shards:
            with open_shard(self.folder / shard.name) as file:
                ids += file.read(["id"], use_threads=False)["id"].to_pylist()
        return ids

    def __len__(self) -> int:
        return self._starts[-1]

    def read(self, index: int, labels: Collection[str] = LABEL_IMAGES) -> Frame:
        names = ["image", *(name for name in LABEL_IMAGES if name in labels)]
        with self._row(index, [*RECORD_COLUMNS, *names]) as row:
            images = {name: decode_image(name, row[name]["bytes"]) for name in names if row[name]}
            return record_frame(row, images, typed=True)

    def stored_image(self, index: int) -> bytes:
        with self._row(index, ["image"]) as row:
            return row["image"]["bytes"]

    @contextmanager
    def _row(self, index: int, columns: list[str]) -> Iterator[dict[str, Any]]:
        index = range(len(self))[index]
        shard = bisect_right(self._starts, index) - 1
        row, group = index - self._starts[shard], 0
        with open_shard(self.folder / self.shards[shard].name) as file:
            while row >= (rows := file.metadata.row_group(group).num_rows):
                row, group = row - rows, group + 1
            yield file.read_row_group(group, columns, use_threads=False).slice(row, 1).to_pylist()[0]

"""Shuffled reading of 640×480 frames with all their labels, beside Hugging Face's `datasets`.

    python benchmarks/reading.py [DATASET]

Without a generated DATASET, it renders eight frames first. Their shard is repeated to make datasets
of two sizes, so the files are in the system's cache and the disk's speed is not measured.
"""

import multiprocessing
import os
import shutil
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import psutil

from tomatoforge.datasets import LABEL_IMAGES, open_dataset, write_dataset
from tomatoforge.datasets.store.card import write_card
from tomatoforge.datasets.store.shards import Shard

WORKERS, READS = 2, 300
FRAMES_PER_SHARD = 32
SMALL, LARGE = 8, 2125  # shards; the second is the paper's 68,000 frames


def repeated(source: Path, folder: Path, shards: int) -> Path:
    shutil.copytree(source, folder)
    for number in range(1, shards):
        os.link(folder / Shard("train", 0).name, folder / Shard("train", number).name)
    return folder


def ours(folder: Path):
    dataset = open_dataset(folder)
    return dataset.read, len(dataset)


def hugging_face(folder: Path):
    os.environ.update(HF_HUB_OFFLINE="1", HF_DATASETS_DISABLE_PROGRESS_BARS="1")
    import datasets

    rows = datasets.load_dataset(str(folder), split="train", cache_dir=str(folder.parent / "cache"))

    def read(index):
        row = rows[index]
        return [np.asarray(row[name]) for name in ("image", *LABEL_IMAGES)]

    return read, len(rows)


def worker(reader, folder: Path, barrier, seed: int) -> tuple[float, ...]:
    """Seconds to open, seconds and CPU seconds to read, and megabytes resident."""
    started = time.perf_counter()
    read, count = reader(folder)
    opening = time.perf_counter() - started
    barrier.wait()
    started, cpu = time.perf_counter(), time.process_time()
    for index in np.random.default_rng(seed).integers(count, size=READS).tolist():
        read(index)
    reading, cpu = time.perf_counter() - started, time.process_time() - cpu
    return opening, reading, cpu, psutil.Process().memory_info().rss / 1e6


def measure(name: str, reader, folder: Path) -> float:
    spawn = multiprocessing.get_context("spawn")
    with spawn.Manager() as manager, ProcessPoolExecutor(WORKERS, spawn) as pool:
        results = list(pool.map(partial(worker, reader, folder, manager.Barrier(WORKERS)), range(WORKERS)))
    opening, reading, cpu, megabytes = np.max(results, axis=0)
    rate = WORKERS * READS / reading
    print(
        f"{name:28} {rate:5.0f} frames/s, {1000 * cpu / READS:4.1f} CPU ms a frame, "
        f"{megabytes:4.0f} MB a process, opens in {opening:.1f} s"
    )
    return rate


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        if len(sys.argv) > 1:
            source = sys.argv[1]
        else:
            from tomatoforge.generator.jobs import generate

            source = generate(out=root / "rendered", frames=8, size=(640, 480), quality="draft").folder
        frames = islice(cycle(open_dataset(source)), FRAMES_PER_SHARD)
        one = write_dataset(root / "one", {"train": frames}, frames_per_shard=FRAMES_PER_SHARD)
        small, large = repeated(one, root / "small", SMALL), repeated(one, root / "large", LARGE)
        write_card(small)
        rate = measure(f"tomatoforge, {SMALL * FRAMES_PER_SHARD} frames", ours, small)
        measure(f"tomatoforge, {LARGE * FRAMES_PER_SHARD} frames", ours, large)
        peer = measure(f"datasets, {SMALL * FRAMES_PER_SHARD} frames", hugging_face, small)
        print(f"ratio: {rate / peer:.2f}")


if __name__ == "__main__":
    main()

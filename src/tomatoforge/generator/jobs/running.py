"""The resumable loop over scenes, for any source of frames."""

import errno
import time
from collections.abc import Callable, Collection, Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.progress import progress
from tomatoforge.datasets.manifest import read_manifest
from tomatoforge.generator.jobs.cluster import Cluster
from tomatoforge.generator.jobs.folder import JobFolder
from tomatoforge.generator.jobs.job import Job, SceneTask, Share

_CARD_INTERVAL = 120  # seconds, at least
_CARD_SHARE = 0.05  # of the time, at most: the card takes longer to rebuild the more shards there are


@dataclass(frozen=True)
class Generated:
    folder: Path
    rendered: int  # frames that this call made
    frames: int  # frames in the folder, whoever made them
    wanted: int  # frames in the folder once every job has finished
    seconds: float


def run_job(
    job: Job,
    out: str | Path,
    *,
    shard: Share | None = None,
    scenes: Collection[int] | None = None,
    cluster: Cluster | None = None,
) -> Generated:
    """Add to `out` the job's scenes that it lacks, or only those in `shard` and in `scenes`."""
    started, folder = time.monotonic(), JobFolder(Path(out), job)
    tasks = [task for task in job.scenes(shard) if scenes is None or task.shard.number in scenes]
    folder.claim()
    pending = [task for task in tasks if not folder.has(task)]
    total, rendered = (sum(task.frames for task in group) for group in (tasks, pending))
    try:
        with progress("Rendering", total, total - rendered) as advance:
            work = cluster.write_scenes if cluster and pending else _write_here
            _follow(work(job, pending, folder, advance), folder)
    except BaseException as error:
        with suppress(TomatoforgeError, OSError):
            folder.update_card()
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise TomatoforgeError(
                f"there is no room left for {out}. Finished scenes are kept; free space and run this again"
            ) from None
        raise
    folder.update_card()
    wanted = read_manifest(folder.path).frames
    return Generated(folder.path, rendered, folder.frames(), wanted, time.monotonic() - started)


def _write_here(
    job: Job, tasks: Sequence[SceneTask], folder: JobFolder, advance: Callable[[int], None]
) -> Generator[SceneTask, None, None]:
    for task in tasks:
        job.write_scene(task, folder.path / task.shard.name, advance)
        yield task


def _follow(finished: Generator[SceneTask, None, None], folder: JobFolder) -> None:
    """Tidy up after each scene, and keep the card fresh enough to look at during a long run."""
    began, partials, card_due = time.time(), folder.partials(), 0.0
    with closing(finished):
        for task in finished:
            for partial in partials.get(task.shard.name, ()):
                with suppress(OSError):
                    if partial.stat().st_mtime < began:  # or else it is a live job's
                        partial.unlink()
            if (before := time.monotonic()) > card_due:
                with suppress(TomatoforgeError):  # a damaged shard may still await its turn
                    folder.update_card()
                card_due = before + max(_CARD_INTERVAL, (time.monotonic() - before) / _CARD_SHARE)

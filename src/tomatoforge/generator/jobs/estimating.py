"""A dry run: what a job would cost, from a few frames rendered into a temporary folder."""

import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from time import perf_counter

from tomatoforge.generator.jobs.folder import JobFolder
from tomatoforge.generator.jobs.job import Job, SceneTask, Share

_SAMPLE_FRAMES = 8  # enough to mix the camera's views


@dataclass(frozen=True)
class Estimate:
    frames: int  # still to render
    scenes: int
    seconds: float  # in one process on this machine
    bytes: int
    free_bytes: int


def estimate_job(job: Job, out: Path, shard: Share | None = None) -> Estimate:
    folder, tasks = JobFolder(out, job), job.scenes(shard)
    folder.check()
    pending = [task for task in tasks if not folder.has(task)]
    frames = sum(task.frames for task in pending)
    free = shutil.disk_usage(next(path for path in (out, *out.absolute().parents) if path.exists())).free
    if not pending:
        return Estimate(0, 0, 0.0, 0, free)
    if len(pending) > 1:  # imports and compiling are paid once, and must not be counted for every scene
        _sample(job, replace(pending[-1], frames=1))
    first, each, size = _sample(job, replace(pending[0], frames=min(pending[0].frames, _SAMPLE_FRAMES)))
    seconds = len(pending) * first + (frames - len(pending)) * each
    return Estimate(frames, len(pending), seconds, round(frames * size), free)


def _sample(job: Job, task: SceneTask) -> tuple[float, float, float]:
    """Seconds to a scene's first frame, seconds for each later one, and bytes for each."""
    times = [perf_counter()]
    with tempfile.TemporaryDirectory() as folder:
        job.write_scene(task, path := Path(folder, "sample.parquet"), lambda _: times.append(perf_counter()))
        size = path.stat().st_size / task.frames
    # A source that works ahead hands over its last frame at once, so that gap says nothing.
    steady = times[1:-1] if task.frames > 2 else times[1:]
    each = (steady[-1] - steady[0]) / max(len(steady) - 1, 1)
    return times[-1] - times[0] - (task.frames - 1) * each, each, size

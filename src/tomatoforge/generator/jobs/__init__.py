"""Turning settings into a dataset, a scene at a time: resumable, shardable, and on Ray."""

from tomatoforge.generator.jobs.estimating import Estimate
from tomatoforge.generator.jobs.generating import estimate, generate, resolve_settings
from tomatoforge.generator.jobs.job import FrameSource, Job, SceneTask
from tomatoforge.generator.jobs.running import Generated, run_job

__all__ = [
    "Estimate",
    "FrameSource",
    "Generated",
    "Job",
    "SceneTask",
    "estimate",
    "generate",
    "resolve_settings",
    "run_job",
]

"""`generate` and its dry run, on the embedded renderer."""

from collections.abc import Iterator
from pathlib import Path

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.settings import Overrides
from tomatoforge.datasets.frame import Frame
from tomatoforge.generator.jobs.cluster import Cluster
from tomatoforge.generator.jobs.estimating import Estimate, estimate_job
from tomatoforge.generator.jobs.job import Job, Share
from tomatoforge.generator.jobs.running import Generated, run_job
from tomatoforge.generator.settings import SCENE_PRESETS, GeneratorSettings

Config = GeneratorSettings | str | Path | None
Size = str | tuple[int, int]


def generate(
    config: Config = None,
    *,
    out: str | Path,
    frames: int | None = None,
    seed: int = 0,
    size: Size | None = None,
    quality: str | None = None,
    shard: Share | None = None,
    ray: str | None = None,
    ray_cpus: int | None = None,
    lossless: bool = False,
    overrides: Overrides = (),
) -> Generated:
    """Render a dataset into `out`. The same call resumes it, and more `frames` extend it.

    `config` is a preset's name, a YAML file or settings. `shard`, as "I/N", takes every Nth scene.
    `ray` is a cluster's address, and `ray_cpus` what each of its workers reserves.
    """
    if ray_cpus is not None and ray is None:
        raise TomatoforgeError("--ray-cpus needs --ray")
    job = Job(resolve_settings(config, overrides, frames, size, quality), seed, _render, lossless=lossless)
    return run_job(job, out, shard=shard, cluster=None if ray is None else Cluster(ray, ray_cpus))


def estimate(
    config: Config = None,
    *,
    out: str | Path,
    frames: int | None = None,
    seed: int = 0,
    size: Size | None = None,
    quality: str | None = None,
    shard: Share | None = None,
    lossless: bool = False,
    overrides: Overrides = (),
) -> Estimate:
    """The time and disk that `generate` would need with these arguments. Nothing is written to `out`."""
    job = Job(resolve_settings(config, overrides, frames, size, quality), seed, _render, lossless=lossless)
    return estimate_job(job, Path(out), shard)


def resolve_settings(
    config: Config = None,
    overrides: Overrides = (),
    frames: int | None = None,
    size: Size | None = None,
    quality: str | None = None,
) -> GeneratorSettings:
    """The settings after `overrides`, and then whichever of the rest are given. `size` may be "WxH"."""
    given = {"frames": frames, "size": size, "quality": quality}
    settings = SCENE_PRESETS.load(config, overrides)
    return SCENE_PRESETS.load(settings, {key: value for key, value in given.items() if value is not None})


def _render(settings: GeneratorSettings, seed: int, scene: int, count: int) -> Iterator[Frame]:
    # Importing the renderer claims a device, which a Ray driver or a finished job has no use for.
    from tomatoforge.generator.embedded.frames import render_scene

    return render_scene(settings, seed, scene, count)

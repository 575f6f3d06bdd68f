"""Scenes on a Ray cluster. Workers send their shards back, so they need no shared disk."""

import logging
import os
import secrets
import site
import socket
import tempfile
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from tomatoforge import __version__
from tomatoforge.core.errors import TomatoforgeError, require_extra
from tomatoforge.generator.jobs.folder import JobFolder
from tomatoforge.generator.jobs.job import Job, SceneTask

_RETRIES = 3  # of a scene whose worker dies
_CONNECT_SECONDS = 5
_LOCAL_TOKEN = secrets.token_hex()  # one for the process, since Ray remembers the first that it reads


@dataclass(frozen=True)
class Cluster:
    address: str  # HOST:PORT, ray://HOST:PORT, "auto", or "local" for a private Ray on this machine
    cpus: int | None = None  # for each worker; by default a GPU's share of a node, or a whole node

    def __post_init__(self) -> None:
        require_extra("ray", "ray")
        if self.cpus is not None and self.cpus < 1:
            raise TomatoforgeError(f"--ray-cpus must be at least 1, not {self.cpus}")
        if self.address not in ("local", "auto"):
            _check_reachable(self.address)

    def write_scenes(
        self, job: Job, tasks: Sequence[SceneTask], folder: JobFolder, advance: Callable[[int], None]
    ) -> Generator[SceneTask, None, None]:
        """Yield each task once its shard is in `folder`, in the order in which they finish."""
        with _connected(self.address) as ray:
            nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
            needs, workers = worker_resources(nodes, self.cpus)
            # Without max_calls=0, Ray would start a new process, and compile anew, for each scene on a GPU.
            remote = ray.remote(max_retries=_RETRIES, max_calls=0, **needs)(_shard_bytes)
            waiting = iter(tasks)
            running: dict[Any, SceneTask] = {}
            try:
                while True:
                    for task in islice(waiting, 2 * workers - len(running)):
                        running[remote.remote(job, task, __version__)] = task
                    if not running:
                        return
                    (done,), _ = ray.wait(list(running))
                    task = running.pop(done)
                    folder.store(task, _result(ray, done, task))
                    advance(task.frames)
                    yield task
            finally:
                for reference in running:
                    ray.cancel(reference, force=True)


def worker_resources(nodes: Sequence[Mapping[str, float]], cpus: int | None) -> tuple[dict[str, int], int]:
    """What a worker reserves, and how many fit: one to a GPU, or without any GPU, one to a node."""
    gpus = any(node.get("GPU", 0) >= 1 for node in nodes)
    places = [(int(node.get("CPU", 0)), int(node.get("GPU", 0))) for node in nodes]
    places = [(cores, cards) for cores, cards in places if cores and (cards or not gpus)]
    if not places:
        raise TomatoforgeError("the Ray cluster has no node with CPUs to render on")
    cpus = cpus or min(cores // max(cards, 1) for cores, cards in places)
    workers = sum(min(cards or cores, cores // cpus) if cpus else cards for cores, cards in places)
    if not workers:
        raise TomatoforgeError(f"no node of the Ray cluster has {cpus} CPUs; lower --ray-cpus")
    return {"num_cpus": cpus, "num_gpus": int(gpus)}, workers


def _shard_bytes(job: Job, task: SceneTask, version: str) -> bytes:
    if version != __version__:
        raise TomatoforgeError(f"a Ray worker has tomatoforge {__version__}, but this is {version}")
    with tempfile.TemporaryDirectory() as folder:
        job.write_scene(task, path := Path(folder, "scene.parquet"))
        return path.read_bytes()


def _result(ray: Any, reference: Any, task: SceneTask) -> bytes:
    try:
        return ray.get(reference)
    except ray.exceptions.RayError as error:
        cause = getattr(error, "cause", None) or error
        reason = str(cause).strip().partition("\n")[0]
        raise TomatoforgeError(
            f"scene {task.shard.number} failed on the Ray cluster ({type(cause).__name__}: {reason}). "
            "Finished scenes are kept"
        ) from None


def _check_reachable(address: str) -> None:
    """Ray itself tries a wrong address for minutes."""
    try:
        parts = urlsplit(address if "//" in address else f"//{address}")
        if not parts.hostname or not parts.port:
            raise ValueError("give HOST:PORT, auto or local")
        socket.create_connection((parts.hostname, parts.port), _CONNECT_SECONDS).close()
    except (OSError, ValueError) as error:
        raise TomatoforgeError(f"no Ray cluster answers at {address}: {error}") from None


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    """The `ray` module, connected. A connection that the caller has made is used, and left open."""
    with ExitStack() as stack:
        options = stack.enter_context(_private_ray()) if address == "local" else {}
        import ray

        if not ray.is_initialized():
            try:
                ray.init(address, logging_level=logging.ERROR, **options)
            except (ConnectionError, RuntimeError) as error:
                raise TomatoforgeError(
                    f"cannot join Ray at {address}: {' '.join(str(error).split())}"
                ) from None
            stack.callback(ray.shutdown)
        yield ray


@contextmanager
def _private_ray() -> Iterator[dict[str, Any]]:
    """Yield the options for a Ray that stays on loopback and contacts nobody.

    Even with usage reporting off, a head node queries cloud metadata addresses unless it finds a
    cluster description in its home folder. So it gets a home of its own, and workers get the real one.
    """
    homes = ("HOME", "USERPROFILE")
    with tempfile.TemporaryDirectory() as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        changes = {
            **dict.fromkeys(homes, home),
            "PYTHONUSERBASE": site.getuserbase(),
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": _LOCAL_TOKEN,  # Ray would look for it in the home, which differs for workers
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, this keeps Ray to loopback
        }
        before = {name: os.environ[name] for name in changes if name in os.environ}
        os.environ.update(changes)
        try:
            real_homes = {name: before[name] for name in homes if name in before}
            yield {"include_dashboard": False, "runtime_env": {"env_vars": real_homes}}
        finally:
            for name in changes:
                del os.environ[name]
            os.environ.update(before)

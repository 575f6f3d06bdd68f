"""The dataset folder that one or many jobs fill."""

import hashlib
import math
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.files import PARTIAL_SUFFIX, atomic_path, claim_folder, make_folder
from tomatoforge.core.settings import refuse_changes
from tomatoforge.datasets.manifest import MANIFEST, Manifest, read_manifest
from tomatoforge.datasets.privacy import without_paths
from tomatoforge.datasets.store.card import write_card
from tomatoforge.datasets.store.shards import count_rows, find_shards
from tomatoforge.generator.jobs.job import Job, SceneTask

_LOCK = ".tomatoforge.lock"


class JobFolder:
    def __init__(self, path: Path, job: Job) -> None:
        self.path, self._job = path, job
        self._manifest = Manifest(
            classes=job.settings.classes,
            labelled=job.settings.classes[1:],
            stages=job.settings.crop.stages,
            lossless=job.lossless,
            backend=job.backend,
            seed=job.seed,
            settings=without_paths(job.settings.model_dump(mode="json", exclude={"frames"})),
            inputs=dict(_digests(job.settings.model_dump())),
        )

    def check(self) -> None:
        """Refuse, without writing anything, a folder that this job cannot begin or continue."""
        if self.path.exists():
            claim_folder(self.path, MANIFEST)
        if not (self.path / MANIFEST).exists():
            return
        if read_manifest(self.path).settings is None:
            raise TomatoforgeError(f"{self.path} holds a dataset that was not generated; give a new folder")
        if any(self.path.glob("data/*/*")):  # a run that failed before its first scene binds nobody
            self._refuse_other_settings()

    def _refuse_other_settings(self) -> None:
        refuse_changes(self.path, _identity(read_manifest(self.path)), _identity(self._manifest))

    def claim(self) -> None:
        self.check()
        make_folder(self.path)
        with FileLock(self.path / _LOCK):
            self.check()  # a job with other settings may have come first
            frames, per_scene = self._job.settings.frames, self._job.settings.frames_per_scene
            if shards := find_shards(self.path):  # asking for fewer frames takes none away
                frames = max(frames, shards[-1].number * per_scene + max(1, self._rows(shards[-1].name)))
            sizes = {"frames": frames, "shards": math.ceil(frames / per_scene)}
            self._manifest.model_copy(update=sizes).write(self.path)

    def has(self, task: SceneTask) -> bool:
        return self._rows(task.shard.name) >= task.frames

    def store(self, task: SceneTask, data: bytes) -> None:
        """Add a shard made elsewhere. Meanwhile the folder may have looked unused, and changed hands."""
        with FileLock(self.path / _LOCK):
            self._refuse_other_settings()
            with atomic_path(self.path / task.shard.name) as partial:
                partial.write_bytes(data)

    def frames(self) -> int:
        return sum(self._rows(shard.name) for shard in find_shards(self.path))

    def _rows(self, name: str) -> int:
        """A missing or damaged shard has none, so its scene is rendered again."""
        try:
            return count_rows(self.path / name)
        except (FileNotFoundError, TomatoforgeError):
            return 0

    def partials(self) -> dict[str, list[Path]]:
        """Unfinished files, of killed jobs or live ones, by the name of the shard that each would become."""
        found: dict[str, list[Path]] = {}
        for partial in self.path.glob(f"data/*/.*.parquet.*{PARTIAL_SUFFIX}"):
            name = f"data/{partial.parent.name}/{partial.name.split('.')[1]}.parquet"
            found.setdefault(name, []).append(partial)
        return found

    def update_card(self) -> None:
        with FileLock(self.path / _LOCK):  # so that the last job to write has seen every shard
            write_card(self.path)


def _digests(value: object, key: str = "") -> Iterator[tuple[str, str]]:
    """The manifest keeps no paths, so it is by their contents that files are known again."""
    if isinstance(value, Path) and value.is_file():
        with value.open("rb") as file:
            yield key, hashlib.file_digest(file, "sha256").hexdigest()[:16]
    elif isinstance(value, dict | list | tuple):
        for name, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _digests(item, f"{key}.{name}".lstrip("."))


def _identity(manifest: Manifest) -> dict[str, object]:
    """All that decides what a frame holds."""
    fixed = manifest.model_dump(mode="json", include={"version", "backend", "seed", "lossless", "inputs"})
    return fixed | (manifest.settings or {})

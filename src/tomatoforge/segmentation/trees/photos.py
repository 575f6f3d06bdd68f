"""Separating the trees in a folder of photos, or a video."""

from dataclasses import dataclass, replace
from pathlib import Path

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.progress import progress
from tomatoforge.core.settings import Overrides
from tomatoforge.core.threads import ordered_map
from tomatoforge.segmentation.results import PhotoResult, forget
from tomatoforge.segmentation.runs import Job, PhotoRun, Results
from tomatoforge.segmentation.trees import results
from tomatoforge.segmentation.trees.separator import Row, TreeSeparator
from tomatoforge.segmentation.trees.settings import TREE_PRESETS, TreeSettings


@dataclass(frozen=True)
class Separation(Results):
    @property
    def tree_count(self) -> int:
        return sum(len(photo.trees) for photo in self.photos)


def trees(
    photos: str | Path,
    out: str | Path,
    *,
    every: int = 1,
    config: TreeSettings | str | Path | None = None,
    overrides: Overrides = (),
) -> Separation:
    """Write tree masks, overlays, tables and a page for a photo, a folder of them or a video.

    A photo that fails is listed in `failed`, and the rest go on. Running again resumes.
    """
    settings = TREE_PRESETS.load(config, overrides)
    if settings.trunks.labelled or settings.vegetation.depth == "dataset":
        raise TomatoforgeError("photos have no labels or depth of their own; give them as files")
    run, separator = PhotoRun(Path(photos), Path(out), every), TreeSeparator(settings)
    run.claim()
    separator.load()
    run.begin({"tree settings": separator.identity()})

    def separate(job: Job) -> tuple[Job, Row | None]:
        result, photo = job
        try:
            return job, None if photo is None else separator(photo, result.photo)
        except TomatoforgeError as error:
            return (replace(result, error=str(error)), None), None

    def write(done: tuple[Job, Row | None]) -> PhotoResult:
        (result, photo), row = done
        if photo is not None and row:
            return results.write_photo(run.out, result, photo, row)
        if result.error:
            forget(run.out, result)
            (run.out / "trunks" / f"{result.name}.png").unlink(missing_ok=True)
        return result

    written = []
    with progress("Separating", run.expected) as advance:
        for result in ordered_map(write, map(separate, run.jobs())):
            written.append(result)
            advance(1)
    results.write_summaries(run.out, settings.strategy, written)
    run.finish(written)
    return Separation(run.out, tuple(written))

"""Segmenting a folder of photos, or a video."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from tomatoforge.core.classes import ClassTable
from tomatoforge.core.progress import progress
from tomatoforge.core.settings import Overrides
from tomatoforge.core.threads import ordered_map
from tomatoforge.segmentation import results
from tomatoforge.segmentation.loading import DEFAULT_MODEL, find_model, load_predictor
from tomatoforge.segmentation.prediction import Prediction
from tomatoforge.segmentation.results import PhotoResult
from tomatoforge.segmentation.runs import Job, PhotoRun, Results
from tomatoforge.segmentation.settings import INFERENCE_PRESETS, InferenceSettings

if TYPE_CHECKING:
    from tomatoforge.segmentation.predictor import Predictor


@dataclass(frozen=True)
class Segmentation(Results):
    classes: ClassTable


def segment(
    photos: str | Path,
    out: str | Path,
    model: str | Path = DEFAULT_MODEL,
    *,
    prompts: Sequence[str] = (),
    every: int = 1,
    config: InferenceSettings | str | Path | None = None,
    overrides: Overrides = (),
) -> Segmentation:
    """Write masks, overlays, tables and a page for a photo, a folder of them or a video.

    A photo that cannot be read is listed in `failed`, and the rest go on. Running again resumes.
    """
    out, settings = Path(out), INFERENCE_PRESETS.load(config, overrides)
    run, source = PhotoRun(Path(photos), out, every), find_model(model)
    run.claim()
    predictor = load_predictor(source, settings, prompts)
    identity = {
        "weights": source.digest(),
        "prompts": {name: list(group) for name, group in predictor.prompts.items()},
        "settings": predictor.resolved_settings().model_dump(mode="json", exclude={"batch", "prompts"}),
    }
    run.begin(identity, model=source.name, classes=predictor.classes)

    def write(done: tuple[Job, Prediction | None]) -> PhotoResult:
        (result, photo), prediction = done
        if photo is not None and prediction:
            return results.write_photo(out, result, photo, prediction)
        if result.error:
            results.forget(out, result)
        return result

    written = []
    with progress("Segmenting", run.expected) as advance:
        for result in ordered_map(write, _predicted(predictor, run.jobs(predictor.working_size))):
            written.append(result)
            advance(1)
    results.write_summaries(out, source.name, predictor.classes, written)
    run.finish(written)
    return Segmentation(out, tuple(written), predictor.classes)


def _predicted(predictor: "Predictor", jobs: Iterable[Job]) -> Iterator[tuple[Job, Prediction | None]]:
    remaining = iter(jobs)
    while batch := list(islice(remaining, predictor.batch)):
        predictions = iter(predictor.predict([photo for _, photo in batch if photo is not None]))
        yield from ((job, None if job[1] is None else next(predictions)) for job in batch)

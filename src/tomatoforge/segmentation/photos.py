"""Segmenting a folder of photos, or a video."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, islice
from pathlib import Path
from typing import TYPE_CHECKING

from tomatoforge import __version__
from tomatoforge.core.classes import ClassTable
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.files import claim_folder, write_json
from tomatoforge.core.pictures import Picture
from tomatoforge.core.progress import progress
from tomatoforge.core.settings import Overrides, differences
from tomatoforge.datasets import find_photos, read_photo
from tomatoforge.datasets.manifest import read_description
from tomatoforge.datasets.threads import ordered_map
from tomatoforge.segmentation import results
from tomatoforge.segmentation.loading import DEFAULT_MODEL, find_model, load_predictor
from tomatoforge.segmentation.prediction import Prediction
from tomatoforge.segmentation.results import PhotoResult
from tomatoforge.segmentation.settings import INFERENCE_PRESETS, InferenceSettings
from tomatoforge.segmentation.video import Video, is_video, write_video

if TYPE_CHECKING:
    from tomatoforge.segmentation.predictor import Predictor

RUN_FILE = "segmentation.json"

# The picture is None where there is nothing left to do: the photo is finished, or unreadable.
Job = tuple[PhotoResult, Picture | None]


@dataclass(frozen=True)
class Segmentation:
    folder: Path
    classes: ClassTable
    photos: tuple[PhotoResult, ...]

    @property
    def failed(self) -> list[PhotoResult]:
        return [photo for photo in self.photos if photo.error]

    @property
    def page(self) -> Path:
        return self.folder / "index.html"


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
    photos, out, settings = Path(photos), Path(out), INFERENCE_PRESETS.load(config, overrides)
    if every < 1:
        raise TomatoforgeError("every must be 1 or more")
    video = Video(photos, every) if is_video(photos) else None
    paths = [] if video else own_photos(photos)[::every]
    if out.resolve() == photos.resolve():
        raise TomatoforgeError(f"{out} holds the photos; give another folder for the results")
    source = find_model(model)
    claim_folder(out, RUN_FILE)
    predictor = load_predictor(source, settings, prompts)
    run = {
        "photos": photos.resolve().name,
        "weights": source.digest(),
        "prompts": {name: list(group) for name, group in predictor.prompts.items()},
        "settings": predictor.resolved_settings().model_dump(mode="json", exclude={"batch", "prompts"}),
    }
    if (out / RUN_FILE).is_file():
        earlier = read_description(out, RUN_FILE)
        if changes := list(differences({key: earlier.get(key) for key in run}, run)):
            raise TomatoforgeError(
                f"{out} holds another run's results ({'; '.join(changes)}); give a new folder"
            )
    write_json(
        out / RUN_FILE, {"version": __version__, "model": source.name, "classes": predictor.classes, **run}
    )

    def write(done: tuple[Job, Prediction | None]) -> PhotoResult:
        (result, photo), prediction = done
        if photo is not None and prediction:
            return results.write_photo(out, result, photo, prediction)
        if result.error:
            results.forget(out, result)
        return result

    jobs = _video_jobs(video, out) if video else _photo_jobs(photos, paths, out, predictor)
    written = []
    with progress("Segmenting", video.expected_frames if video else len(paths)) as advance:
        for result in ordered_map(write, _predicted(predictor, jobs)):
            written.append(result)
            advance(1)
    results.write_summaries(out, source.name, predictor.classes, written)
    if video:
        overlays = (read_photo(results.overlay_path(out, result.name)) for result in written)
        write_video(out / "overlay.mp4", overlays, video.rate)
    return Segmentation(out, predictor.classes, tuple(written))


def own_photos(folder: Path) -> list[Path]:
    """The photos in and below `folder`, without the masks and overlays that earlier runs left there."""
    paths = find_photos(folder)
    parents = {parent for path in paths for parent in path.parents if folder in parent.parents}
    runs = {parent for parent in parents if (parent / RUN_FILE).is_file()}
    if not (paths := [path for path in paths if runs.isdisjoint(path.parents)]):
        raise TomatoforgeError(f"{folder} holds no photos")
    return paths


def output_names(relative_paths: Sequence[Path]) -> list[str]:
    """Each photo's path without its suffix. Where two would be the same, even by case, the later keeps it."""
    stems = [path.with_suffix("").as_posix() for path in relative_paths]
    reserved, taken, names = {stem.casefold() for stem in stems}, set(), []
    for path, name in zip(relative_paths, stems, strict=True):
        if name.casefold() in taken:
            others = (path.as_posix() + (f"-{number}" if number > 1 else "") for number in count(1))
            name = next(other for other in others if other.casefold() not in reserved)
        taken.add(name.casefold())
        reserved.add(name.casefold())
        names.append(name)
    return names


def _stamp(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]


def _photo_jobs(photos: Path, paths: list[Path], out: Path, predictor: "Predictor") -> Iterator[Job]:
    relative = [path.relative_to(photos.parent if photos.is_file() else photos) for path in paths]
    names = output_names(relative)

    def read(index: int) -> Job:
        job = PhotoResult(relative[index].as_posix(), names[index], [])
        try:
            job = replace(job, stamp=_stamp(paths[index]))
            if done := results.finished(out, job):
                return done, None
            photo = read_photo(paths[index])
            predictor.working_size(photo, job.photo)
        except (TomatoforgeError, OSError) as error:
            return replace(job, error=str(error)), None
        return job, photo

    return ordered_map(read, range(len(paths)))


def _video_jobs(video: Video, out: Path) -> Iterator[Job]:
    for number, frame in video:
        job = PhotoResult(f"{number:06d}", f"{number:06d}", _stamp(video.path))
        done = results.finished(out, job)
        yield (done, None) if done else (job, frame)


def _predicted(predictor: "Predictor", jobs: Iterable[Job]) -> Iterator[tuple[Job, Prediction | None]]:
    remaining = iter(jobs)
    while batch := list(islice(remaining, predictor.batch)):
        predictions = iter(predictor.predict([photo for _, photo in batch if photo is not None]))
        yield from ((job, None if job[1] is None else next(predictions)) for job in batch)

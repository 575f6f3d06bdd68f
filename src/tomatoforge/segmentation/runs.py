"""A resumable run over a photo, a folder of them or a video, whatever is done to each picture."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

from tomatoforge import __version__
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.files import claim_folder, write_json
from tomatoforge.core.pictures import Picture
from tomatoforge.core.settings import differences
from tomatoforge.core.threads import ordered_map
from tomatoforge.datasets import find_photos, read_photo
from tomatoforge.datasets.manifest import read_description
from tomatoforge.datasets.photos import SEGMENTATION_FILE
from tomatoforge.segmentation import results
from tomatoforge.segmentation.results import PhotoResult
from tomatoforge.segmentation.video import Video, is_video, write_video

# The picture is None where there is nothing left to do: the photo is finished, or unreadable.
Job = tuple[PhotoResult, Picture | None]


@dataclass(frozen=True)
class Results:
    folder: Path
    photos: tuple[PhotoResult, ...]

    @property
    def failed(self) -> list[PhotoResult]:
        return [photo for photo in self.photos if photo.error]

    @property
    def page(self) -> Path:
        return self.folder / "index.html"


class PhotoRun:
    def __init__(self, photos: Path, out: Path, every: int) -> None:
        if every < 1:
            raise TomatoforgeError("every must be 1 or more")
        self.photos, self.out = photos, out
        self._video = Video(photos, every) if is_video(photos) else None
        self._paths = [] if self._video else own_photos(photos)[::every]
        if out.resolve() == photos.resolve():
            raise TomatoforgeError(f"{out} holds the photos; give another folder for the results")
        self.expected = self._video.expected_frames if self._video else len(self._paths)

    def claim(self) -> None:
        claim_folder(self.out, SEGMENTATION_FILE)

    def begin(self, identity: dict[str, Any], **notes: Any) -> None:
        """Refuse a folder whose results have another `identity`. `notes` are only recorded."""
        run = {"photos": self.photos.resolve().name, **identity}
        if (self.out / SEGMENTATION_FILE).is_file():
            earlier = read_description(self.out, SEGMENTATION_FILE)
            if not run.keys() <= earlier.keys():
                raise TomatoforgeError(f"{self.out} holds another command's results; give a new folder")
            if changes := list(differences({key: earlier[key] for key in run}, run)):
                raise TomatoforgeError(
                    f"{self.out} holds another run's results ({'; '.join(changes)}); give a new folder"
                )
        write_json(self.out / SEGMENTATION_FILE, {"version": __version__, **notes, **run})

    def jobs(self, check: Callable[[Picture, str], object] | None = None) -> Iterator[Job]:
        """`check` is given each photo and its name, and may refuse it."""
        return self._video_jobs(self._video) if self._video else self._photo_jobs(check)

    def finish(self, written: Sequence[PhotoResult]) -> None:
        if self._video:
            paths = (results.overlay_path(self.out, each.name) for each in written if not each.error)
            write_video(self.out / "overlay.mp4", map(read_photo, paths), self._video.rate)

    def _photo_jobs(self, check: Callable[[Picture, str], object] | None) -> Iterator[Job]:
        root, paths = self.photos.parent if self.photos.is_file() else self.photos, self._paths
        relative = [path.relative_to(root) for path in paths]
        names = output_names(relative)

        def read(index: int) -> Job:
            job = PhotoResult(relative[index].as_posix(), names[index], [])
            try:
                job = replace(job, stamp=_stamp(paths[index]))
                if done := results.finished(self.out, job):
                    return done, None
                photo = read_photo(paths[index])
                if check:
                    check(photo, job.photo)
            except (TomatoforgeError, OSError) as error:
                return replace(job, error=str(error)), None
            return job, photo

        return ordered_map(read, range(len(paths)))

    def _video_jobs(self, video: Video) -> Iterator[Job]:
        for number, frame in video:
            job = PhotoResult(f"{number:06d}", f"{number:06d}", _stamp(video.path))
            done = results.finished(self.out, job)
            yield (done, None) if done else (job, frame)


def own_photos(folder: Path) -> list[Path]:
    if not (paths := find_photos(folder)):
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

"""Reading a video's frames, and writing pictures as a video."""

from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path

import cv2

from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.pictures import Picture

VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv")


def is_video(path: Path) -> bool:
    return path.is_file() and path.suffix.lower() in VIDEO_SUFFIXES


class Video:
    """Every `every`th frame of a video, upright."""

    def __init__(self, path: Path, every: int = 1) -> None:
        self.path, self.every = path.resolve(), every
        capture = cv2.VideoCapture(str(self.path))
        readable = capture.grab()
        self.rate = (capture.get(cv2.CAP_PROP_FPS) or 30) / every
        # Some containers only estimate their length.
        self.expected_frames = len(range(0, int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), every))
        capture.release()
        if not readable:
            raise TomatoforgeError(f"{path} cannot be read as a video")

    def __iter__(self) -> Iterator[tuple[int, Picture]]:
        capture = cv2.VideoCapture(str(self.path))
        try:
            for number in count():
                if not capture.grab():
                    return
                if number % self.every == 0:
                    yield number, cv2.cvtColor(capture.retrieve()[1], cv2.COLOR_BGR2RGB)
        finally:
            capture.release()


def write_video(path: Path, pictures: Iterable[Picture], rate: float) -> None:
    partial = path.with_name(f".{path.name}")  # OpenCV picks the container by the suffix
    writer = None
    for picture in pictures:
        writer = writer or cv2.VideoWriter(
            str(partial), cv2.VideoWriter.fourcc(*"mp4v"), rate, picture.shape[1::-1]
        )
        writer.write(cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))
    if writer:
        writer.release()
        partial.replace(path)

"""Finding and reading photos as cameras and users save them."""

import os
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from tomatoforge.core.errors import TomatoforgeError, require_extra
from tomatoforge.core.files import is_our_record
from tomatoforge.core.pictures import Picture
from tomatoforge.datasets.manifest import MANIFEST

_HEIC_SUFFIXES = (".heic", ".heif")
PHOTO_SUFFIXES = (
    ".jpg",
    ".jpeg",
    ".jfif",
    ".png",
    ".tif",
    ".tiff",
    ".bmp",
    ".webp",
    ".avif",
    *_HEIC_SUFFIXES,
)
SEGMENTATION_FILE = "segmentation.json"  # marks a folder of a model's masks and overlays


def find_files(folder: Path) -> list[Path]:
    """Every file below `folder`, sorted, without hidden ones and the debris of macOS archives.

    Our own results and exports in subfolders are left out too, or they would be taken for photos and labels.
    """
    found: list[Path] = []
    for parent, folders, files in os.walk(folder, followlinks=True):
        here = Path(parent)
        above = {path.resolve() for path in (here, *here.parents)}
        folders[:] = [
            name
            for name in folders
            if not name.startswith(".") and name != "__MACOSX" and (here / name).resolve() not in above
            if not any(is_our_record(here / name / marker) for marker in (SEGMENTATION_FILE, MANIFEST))
        ]
        found += (here / name for name in files if not name.startswith("."))
    return sorted(found)


def folded(name: str) -> str:
    """A name for comparing: without its case, and with its accents in one form, since macOS has another."""
    return unicodedata.normalize("NFC", name.casefold())


def is_photo(path: Path) -> bool:
    return path.suffix.lower() in PHOTO_SUFFIXES


def find_photos(path: str | Path) -> list[Path]:
    """The photos in a folder and its subfolders, sorted; for a file, that file."""
    path = Path(path)
    if not path.exists():
        raise TomatoforgeError(f"{path} does not exist")
    return [path] if path.is_file() else list(filter(is_photo, find_files(path)))


def read_photo(path: str | Path) -> Picture:
    """(H, W, 3) uint8, turned upright by its EXIF orientation."""
    with _upright(Path(path)) as photo:
        if photo.mode.startswith("I"):  # Pillow would clip 16-bit grey to white
            grey = cv2.convertScaleAbs(np.asarray(photo, np.float32), alpha=1 / 257)
            return cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
        return np.array(photo if photo.mode == "RGB" else photo.convert("RGB"))


def read_label_image(path: str | Path, shape: tuple[int, ...] | None = None) -> NDArray[np.integer]:
    """(H, W) values as stored: grey levels or palette indices, or 0xRRGGBB where the file has colours.

    `shape` is its photo's height and width, which it must have too.
    """
    path = Path(path)
    if path.suffix.lower() in (".tif", ".tiff"):  # Napari saves 64-bit integers, which Pillow cannot read
        data = np.fromfile(path, np.uint8)
        values = cv2.imdecode(data, cv2.IMREAD_UNCHANGED) if data.size else None
        if values is None or values.dtype.kind == "f":
            raise TomatoforgeError(f"{path} cannot be read as an image of whole numbers")
        values = values[..., 2::-1] if values.ndim == 3 else values
    else:
        with _upright(path) as image:
            values = np.array(image.convert("L") if image.mode in ("1", "LA") else image)
    if shape and values.shape[:2] != shape:
        raise TomatoforgeError(
            f"{path} is {values.shape[1]}×{values.shape[0]}, but its photo is {shape[1]}×{shape[0]}"
        )
    if values.ndim == 2:
        return values
    red, green, blue = np.moveaxis(values[..., :3].astype(np.int32), 2, 0)
    return red << 16 | green << 8 | blue


@contextmanager
def _upright(path: Path) -> Iterator[Image.Image]:
    try:
        if path.suffix.lower() in _HEIC_SUFFIXES:
            require_extra("heic", "pillow_heif")
            from pillow_heif import register_heif_opener

            register_heif_opener()
        with Image.open(path) as image:
            ImageOps.exif_transpose(image, in_place=True)
            yield image
    except (
        TomatoforgeError,
        OSError,
        EOFError,
        SyntaxError,
        ValueError,
        Image.DecompressionBombError,
    ) as error:
        raise TomatoforgeError(f"{path} cannot be read as a picture: {error}") from None

"""Labels as pictures for people to look at. Pictures are (H, W, 3) uint8 sRGB."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from tomatoforge.core.classes import CLASS_COLOURS

Picture = NDArray[np.uint8]


def to_srgb(linear: NDArray[np.floating]) -> NDArray[np.float32]:
    """Linear light to sRGB, both from 0 to 1."""
    x = np.clip(linear, 0, 1).astype(np.float32)
    return np.where(x < 0.0031308, 12.92 * x, 1.055 * x ** np.float32(1 / 2.4) - 0.055)


def to_linear(srgb: NDArray[np.floating]) -> NDArray[np.float32]:
    x = np.asarray(srgb, np.float32)
    return np.where(x < 0.04045, x / 12.92, ((x + 0.055) / 1.055) ** np.float32(2.4))


def colour_classes(semantic: NDArray[np.integer]) -> Picture:
    return CLASS_COLOURS.take(semantic, axis=0, mode="wrap")


def colour_instances(ids: NDArray[np.integer]) -> Picture:
    """A distinct hue for each id, and black for 0."""
    hue = (ids * 0.618034 % 1 * 180).astype(np.uint8)
    value = np.where(ids > 0, 255 - 45 * (ids % 3), 0).astype(np.uint8)
    return cv2.cvtColor(np.dstack([hue, np.full_like(hue, 200), value]), cv2.COLOR_HSV2RGB)


def colour_depth(depth: NDArray[np.integer]) -> Picture:
    """Near is warm and far is cool, on a log scale; no depth is black."""
    known = depth > 0
    log = np.log(np.maximum(depth, 1), dtype=np.float32)
    near, far = np.percentile(log[known], (1, 99)) if known.any() else (0.0, 1.0)
    level = (255 * np.clip((far - log) / max(far - near, 1e-6), 0, 1)).astype(np.uint8)
    return cv2.applyColorMap(level, cv2.COLORMAP_TURBO)[..., ::-1] * known[..., None]


def overlay(image: Picture, colours: Picture, opacity: float = 0.5) -> Picture:
    """Tint `image` wherever `colours` is not black."""
    tinted = cv2.addWeighted(image, 1 - opacity, colours, opacity, 0)
    return np.where(colours.any(axis=2, keepdims=True), tinted, image)


def through_jpeg(picture: Picture, quality: int) -> Picture:
    """The picture as it comes back from a JPEG file."""
    packed = cv2.imencode(
        ".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality]
    )
    return cv2.imdecode(packed[1], cv2.IMREAD_COLOR_RGB)


def shrink(picture: Picture, longest_side: int) -> Picture:
    scale = longest_side / max(picture.shape[:2])
    if scale >= 1:
        return picture
    size = [max(1, round(side * scale)) for side in picture.shape[1::-1]]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def at_size(values: NDArray, height: int, width: int) -> NDArray:
    """A map whose values must not be blended, such as numbers or depth."""
    return cv2.resize(values, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)


def tile(rows: Sequence[Sequence[Picture]], gap: int = 4) -> Picture:
    """Lay pictures out in a grid, on white."""
    height = max(picture.shape[0] for row in rows for picture in row) + gap
    width = max(picture.shape[1] for row in rows for picture in row) + gap
    sheet = np.full((len(rows) * height - gap, max(map(len, rows)) * width - gap, 3), 255, np.uint8)
    for i, row in enumerate(rows):
        for j, picture in enumerate(row):
            sheet[i * height :, j * width :][: picture.shape[0], : picture.shape[1]] = picture
    return sheet

"""Random changes of framing and of camera, so that a model cannot lean on the renderer's look."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from tomatoforge.core.pictures import Picture, through_jpeg
from tomatoforge.training.settings import AugmentationSettings

_LUMA = np.array([0.299, 0.587, 0.114])


@dataclass(frozen=True, eq=False)
class Framing:
    """A square crop of a frame, turned and scaled."""

    to_frame: NDArray[np.float64]  # (2, 3), from the crop's pixel centres to the frame's
    side: int

    def picture(self, image: Picture) -> Picture:
        to_frame, scale = self.to_frame, abs(np.linalg.det(self.to_frame[:, :2])) ** -0.5
        if scale < 0.7:  # warping alone would alias
            size = np.maximum(1, np.round(np.array(image.shape[1::-1]) * scale)).astype(int)
            ratio = size / image.shape[1::-1]
            image, to_frame = cv2.resize(image, size, interpolation=cv2.INTER_AREA), to_frame * ratio[:, None]
            to_frame[:, 2] += (ratio - 1) / 2
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(image, to_frame, (self.side,) * 2, flags=flags, borderMode=cv2.BORDER_REFLECT)

    def labels(self, labels: NDArray, outside: int) -> NDArray:
        flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(labels, self.to_frame, (self.side,) * 2, flags=flags, borderValue=outside)


def random_framing(
    semantic: NDArray[np.uint8], short_side: int, side: int, settings: AugmentationSettings, rng: Generator
) -> Framing:
    size = np.array(semantic.shape[::-1])
    zoom = np.exp(rng.uniform(*np.log(settings.zoom)))
    stretch = np.exp(rng.uniform(-1, 1) * settings.stretch * np.array([0.5, -0.5]))
    steps = np.minimum(size.min() / (short_side * zoom) * stretch, size / side)  # frame pixels per crop pixel
    reach = steps * (side - 1) / 2
    centre = rng.uniform(reach, np.maximum(reach, size - 1 - reach))
    if rng.random() < settings.focus and (spot := _scarce_spot(semantic, rng)) is not None:
        centre = np.clip(spot + rng.uniform(-0.7, 0.7, 2) * reach, reach, size - 1 - reach)
    angle = np.radians(settings.rotation) * rng.triangular(-1, 0, 1)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = turn * steps * [-1 if rng.random() < settings.flip else 1, 1]
    return Framing(np.column_stack([linear, centre - linear.sum(1) * (side - 1) / 2]), side)


def _scarce_spot(semantic: NDArray[np.uint8], rng: Generator) -> NDArray[np.int64] | None:
    """(x, y) of a pixel of any class but the background and the commonest, each as likely as its width."""
    sparse = semantic[::4, ::4]
    counts = np.bincount(sparse.ravel(), minlength=256).astype(float)
    counts[[0, 255]] = 0
    if np.count_nonzero(counts) > 1:
        counts[counts.argmax()] = 0
    if not counts.any():
        return None
    value = rng.choice(256, p=np.sqrt(counts) / np.sqrt(counts).sum())
    return 4 * rng.choice(np.argwhere(sparse == value))[::-1]


def photographed(picture: Picture, settings: AugmentationSettings, rng: Generator) -> tuple[Picture, bool]:
    """The picture as some other camera might give it, and whether its hues are still true."""
    recoloured = rng.random() < settings.recolour
    picture = _graded(picture, settings.colour, recoloured, rng)
    if rng.random() < settings.blur:
        picture = _blurred(picture, rng)
    if rng.random() < settings.noise:
        grain = rng.standard_normal((*picture.shape[:2], 1), np.float32) * np.float32(rng.uniform(1, 7))
        picture = cv2.add(picture, cv2.merge([grain] * 3), dtype=cv2.CV_8U)
    if rng.random() < settings.sharpen:
        amount, soft = rng.uniform(0.3, 1.5), cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.7, 2))
        picture = cv2.addWeighted(picture, 1 + amount, soft, -amount, 0)
    if rng.random() < settings.jpeg:
        picture = through_jpeg(picture, int(rng.integers(35, 95)))
    return picture, not recoloured


def _graded(picture: Picture, strength: float, recoloured: bool, rng: Generator) -> Picture:
    def factor(spread: float, shape: int | tuple[int, ...] | None = None) -> NDArray[np.float64]:
        return np.exp(strength * spread * np.asarray(rng.uniform(-1, 1, shape)))

    hue, saturation = strength * rng.uniform(-0.12, 0.12), float(factor(0.45))
    if recoloured:
        hue, saturation = rng.uniform(-np.pi, np.pi), saturation * rng.choice([0, 0.5, 1])
    # Rodrigues' turn about the grey axis, then a blend with the pixel's own grey.
    cross = np.cross(np.eye(3), np.full(3, 3**-0.5))
    turn = np.eye(3) + np.sin(hue) * cross + (1 - np.cos(hue)) * cross @ cross
    picture = cv2.transform(picture, saturation * turn + (1 - saturation) * np.tile(_LUMA, (3, 1)))
    shading = cv2.resize(factor(0.2, (3, 3)).astype(np.float32), picture.shape[1::-1])
    picture = cv2.multiply(picture, cv2.merge([shading] * 3), dtype=cv2.CV_8U)
    levels = np.linspace(0, 1, 256)[:, None] ** factor(0.35) * factor(0.25) * factor(0.09, 3)
    levels = 0.45 + (levels - 0.45) * factor(0.25)
    return cv2.LUT(picture, (255 * levels.clip(0, 1)).round().astype(np.uint8)[:, None])


def _blurred(picture: Picture, rng: Generator) -> Picture:
    if rng.random() < 0.7:
        return cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.4, 1.6))
    x, y = map(int, rng.integers(-3, 4, 2))
    streak = cv2.line(np.zeros((7, 7), np.float32), (3 - x, 3 - y), (3 + x, 3 + y), 1)
    return cv2.filter2D(picture, -1, streak / streak.sum())

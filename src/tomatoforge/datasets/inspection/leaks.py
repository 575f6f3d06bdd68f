"""Frames that two splits share, which would flatter every score."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np
from numpy.typing import NDArray

from tomatoforge.datasets.frame import Frame

# The correlation of thumbnails, which resizing and compressing a picture again hardly lower.
_SAME_PICTURE = 0.999
_BLOCK = 1024


@dataclass(frozen=True, eq=False)
class Fingerprint:
    id: str
    scene: int | None
    thumbnail: NDArray[np.float16]  # (256,) with mean 0 and length 1; all 0 for a flat picture


def fingerprint(frame: Frame) -> Fingerprint:
    grey = cv2.cvtColor(frame.image, cv2.COLOR_RGB2GRAY).astype(np.float32)
    small = cv2.resize(grey, (16, 16), interpolation=cv2.INTER_AREA).ravel()
    small -= small.mean()
    return Fingerprint(
        frame.id, frame.scene, (small / max(float(np.linalg.norm(small)), 1)).astype(np.float16)
    )


def leaks(splits: Mapping[str, Sequence[Fingerprint]]) -> Iterator[str]:
    for (one, ones), (other, others) in combinations([item for item in splits.items() if item[1]], 2):
        for scene in sorted(
            {frame.scene for frame in ones if frame.scene is not None} & {frame.scene for frame in others}
        ):
            yield f"scene {scene} is in both {one} and {other}"
        thumbnails = np.array([frame.thumbnail for frame in others], np.float32)
        for start in range(0, len(ones), _BLOCK):
            block = ones[start : start + _BLOCK]
            likeness = np.array([frame.thumbnail for frame in block], np.float32) @ thumbnails.T
            for row in np.flatnonzero(likeness.max(axis=1) > _SAME_PICTURE).tolist():
                twin = others[int(likeness[row].argmax())]
                yield f"{block[row].id} in {one} and {twin.id} in {other} are the same picture"

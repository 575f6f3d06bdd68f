"""The paper's measures of confidence and stability, which need no labels."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

from tomatoforge.core.pictures import Picture, through_jpeg
from tomatoforge.segmentation import Prediction
from tomatoforge.segmentation.prediction import resized
from tomatoforge.segmentation.windows import winners

JPEG_QUALITY = 75

# Each measure is a total over a count, so that frames pool by their pixels.
Ratios = dict[str, tuple[float, float]]


def other_views(
    photo: Picture, prediction: Prediction, predict: Callable[[Sequence[Picture]], list[Prediction]]
) -> list[NDArray[np.float32]]:
    """Probabilities for the photo mirrored (and turned back) and compressed, at the model's scale."""
    seen = resized(photo, *prediction.probabilities.shape[1:])
    mirrored, compressed = predict([np.ascontiguousarray(seen[:, ::-1]), through_jpeg(seen, JPEG_QUALITY)])
    return [
        np.stack([resized(np.ascontiguousarray(one), *seen.shape[:2]) for one in probabilities])
        for probabilities in (mirrored.probabilities[..., ::-1], compressed.probabilities)
    ]


def measures(prediction: Prediction, views: Sequence[NDArray[np.float32]]) -> Ratios:
    probabilities = prediction.probabilities
    best, labels = probabilities.max(0), winners(probabilities)
    foreground = labels > 0
    other_labels = [winners(view) for view in views]
    agreed = np.logical_and.reduce([other == labels for other in other_labels])
    ever_foreground = np.logical_or.reduce([foreground, *(other > 0 for other in other_labels)])
    entropies, variances = [], []
    for index, p in enumerate(probabilities):
        entropies.append((entr(p) + entr(np.maximum(1 - p, 0))).mean(dtype=np.float64))
        variances.append(np.var([p, *(view[index] for view in views)], 0).mean(dtype=np.float64))
    pixels, conflict = labels.size, prediction.tile_disagreement
    ratios = {
        "all-pixel confidence": (best.sum(dtype=np.float64), pixels),
        "foreground confidence": (best[foreground].sum(dtype=np.float64), foreground.sum()),
        "background confidence": ((1 - best[~foreground]).sum(dtype=np.float64), (~foreground).sum()),
        "entropy": (np.mean(entropies) * pixels, pixels),
        "TTA agreement": (agreed.sum(), pixels),
        "foreground TTA agreement": (agreed[ever_foreground].sum(), ever_foreground.sum()),
        "TTA variance": (np.mean(variances) * pixels, pixels),
        "tile disagreement": (0, 0) if conflict is None else (conflict, 1),
        "foreground fraction": (foreground.sum(), pixels),
        "background fraction": ((~foreground).sum(), pixels),
        **{f"{name} fraction": ((labels == i).sum(), pixels) for i, name in enumerate(prediction.found, 1)},
    }
    return {name: (float(total), float(count)) for name, (total, count) in ratios.items()}

"""Bootstrap intervals and paired tests, with the frame as the unit."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tomatoforge.core.seeds import stream

RESAMPLES = 1000
PERMUTATIONS = 2000
_BLOCK = 100  # permutations in memory at once


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float  # the 95% interval
    high: float


def resampling(frames: int, key: str) -> NDArray[np.float64]:
    """(1 + RESAMPLES, frames): how often each frame is drawn. Row 0 is the dataset itself.

    Equal keys give equal draws, which is what pairs two models.
    """
    draws = stream("bootstrap", key).multinomial(frames, np.full(frames, 1 / frames), RESAMPLES)
    return np.vstack([np.ones(frames), draws])


def estimate(resampled: ArrayLike) -> Estimate | None:
    """From a statistic of each row of `resampling`; None where the dataset leaves it undefined."""
    values = np.asarray(resampled, np.float64)
    if not np.isfinite(values[0]):
        return None
    low, high = np.percentile(values[np.isfinite(values)], (2.5, 97.5))
    return Estimate(float(values[0]), float(low), float(high))


def paired_p_value(
    first: ArrayLike, second: ArrayLike, statistic: Callable[[NDArray[np.float64]], NDArray[np.float64]]
) -> float:
    """Two-sided permutation test of a statistic of summed (frames, ...) values.

    If the two models are alike, swapping their results on any frames changes nothing.
    """
    first, second = np.asarray(first, np.float64), np.asarray(second, np.float64)
    random, change = stream("permutation"), second - first
    blocks = (random.integers(0, 2, (_BLOCK, len(first))) for _ in range(PERMUTATIONS // _BLOCK))
    moved = np.concatenate([np.tensordot(swaps, change, 1) for swaps in blocks])
    moved[0] = 0  # the results as they are
    gaps = np.abs(statistic(first.sum(0) + moved) - statistic(second.sum(0) - moved))
    return float(np.mean(~(gaps < gaps[0] - 1e-12)))

"""Chance that belongs to an organ, so that it is the same on any day and in any batch."""

import random

import numpy as np

from tomatoforge.core.seeds import derive_seed
from tomatoforge.lsystem.surfaces import Array


class Chance(random.Random):
    """Single draws for rules, quicker to start and to ask than numpy's generators."""

    @classmethod
    def of(cls, *keys: int | str) -> "Chance":
        return cls(derive_seed(*keys))

    def about_one(self, deviation: float) -> float:
        """N(1, deviation), cut off at 2.5 deviations."""
        return 1 + deviation * min(max(self.gauss(), -2.5), 2.5)

    def within(self, limits: tuple[float, float]) -> float:
        return self.uniform(*limits)


def uniforms(seed: int, purpose: str, ids: Array, count: int) -> Array:
    """(count, n) in [0, 1), each column fixed by its id. The hash is SplitMix64."""
    x = ids.astype(np.uint64) * np.uint64(count) + np.arange(count, dtype=np.uint64)[:, None]
    x = x * np.uint64(0x9E3779B97F4A7C15) + np.uint64(derive_seed(seed, purpose))
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        x = (x ^ (x >> np.uint64(shift))) * np.uint64(factor)
    return (x >> np.uint64(40)).astype(np.float32) / np.float32(2**24)

"""Random streams that depend only on what they are for, never on the order of the work."""

import hashlib

import numpy as np


def derive_seed(*keys: int | str) -> int:
    """A 63-bit seed from keys such as (seed, scene, "light")."""
    digest = hashlib.blake2b("\0".join(map(str, keys)).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little") >> 1


def stream(*keys: int | str) -> np.random.Generator:
    return np.random.default_rng(derive_seed(*keys))

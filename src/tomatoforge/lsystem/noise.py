"""Tileable noise, and textures made from it. Fields are (TEXTURE_SIZE, TEXTURE_SIZE), indexed [v, u]."""

import numpy as np
from numpy.typing import ArrayLike

from tomatoforge.core.seeds import stream
from tomatoforge.lsystem.mesh import TEXTURE_SIZE, Texture
from tomatoforge.lsystem.surfaces import Array, smoothstep


def tileable_noise(key: int | str, cycles: float | tuple[float, float], octaves: int = 1) -> Array:
    """Smooth noise of mean 0 and deviation 1, with about `cycles` features across, or (along u, along v).

    Each further octave is twice as fine and half as strong.
    """
    along_u, along_v = np.broadcast_to(cycles, 2)
    u = np.fft.rfftfreq(TEXTURE_SIZE, 1 / TEXTURE_SIZE) / along_u
    v = np.fft.fftfreq(TEXTURE_SIZE, 1 / TEXTURE_SIZE)[:, None] / along_v
    strength = sum(np.exp(-(u**2 + v**2) / 4**octave) / 4**octave for octave in range(octaves))
    phases = stream("noise", key).random(np.shape(strength), np.float32) * np.float32(2 * np.pi)
    field = np.fft.irfft2(strength * (np.cos(phases) + 1j * np.sin(phases)))
    return ((field - field.mean()) / field.std()).astype(np.float32)


def specks(key: int | str, cycles: float | tuple[float, float], rarity: float = 2.0) -> Array:
    """Spots from 0 to 1, where noise rises `rarity` deviations above its mean."""
    return smoothstep(rarity, rarity + 0.6, tileable_noise(key, cycles))


def make_texture(albedo: Array, relief: ArrayLike = 0.0) -> Texture:
    """From a grey (v, u) or coloured (v, u, 3) pattern, which is scaled so that each channel averages 1."""
    size = (TEXTURE_SIZE, TEXTURE_SIZE)
    coloured = np.broadcast_to(np.maximum(albedo, 0).reshape(*size, -1), (*size, 3))
    return Texture(
        (coloured / coloured.mean(axis=(0, 1))).astype(np.float32),
        np.broadcast_to(relief, size).astype(np.float32),
    )


def noise_texture(
    key: int | str, cycles: float | tuple[float, float] = 6, *, contrast: float = 0.1, relief: float = 0.0
) -> Texture:
    """Grey mottling. `contrast` and `relief` are the deviations of the albedo and the height."""
    field = tileable_noise(key, cycles, octaves=4)
    return make_texture(1 + contrast * field, relief * field)

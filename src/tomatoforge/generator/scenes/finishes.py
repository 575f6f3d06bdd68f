"""Materials and colours of everything that is not a plant."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from tomatoforge.generator.scenes.shapes import Finish
from tomatoforge.lsystem import Material, Texture, make_texture, tileable_noise
from tomatoforge.lsystem.mesh import TEXTURE_SIZE

Field = NDArray[np.float32]

COLOURS = {
    "white": (0.8, 0.8, 0.77),
    "cream": (0.66, 0.62, 0.45),
    "grey": (0.38, 0.38, 0.37),
    "zinc": (0.55, 0.57, 0.58),
    "black": (0.025, 0.025, 0.028),
    "earth": (0.14, 0.09, 0.055),
    "sand": (0.42, 0.31, 0.21),
    "straw": (0.48, 0.36, 0.15),
    "terracotta": (0.45, 0.15, 0.07),
    "red": (0.55, 0.03, 0.03),
    "orange": (0.75, 0.22, 0.03),
    "yellow": (0.8, 0.62, 0.04),
    "green": (0.03, 0.2, 0.08),
    "lime": (0.3, 0.5, 0.1),
    "blue": (0.03, 0.15, 0.55),
}
BRIGHT = ("red", "orange", "yellow", "green", "lime", "blue", "white", "terracotta", "black")

# Roughness, then the other properties that differ from plain paint.
_MATERIALS: dict[str, tuple[float, dict[str, float]]] = {
    "paint": (0.45, {}),
    "plastic": (0.35, {}),
    "metal": (0.45, {"metallic": 0.8}),
    "film": (0.3, {}),
    "foil": (0.3, {"metallic": 0.9}),
    "curtain": (0.25, {"translucency": 0.5}),
    "net": (0.8, {"translucency": 0.45}),
    "cloth": (0.55, {}),
    "concrete": (0.85, {}),
    "soil": (0.95, {"specular": 0.01}),
    "fibre": (0.8, {}),
}
_PATTERNS = {"foil": "film", "curtain": "film", "net": "cloth", "plastic": "paint", "metal": "paint"}


def finish(random: np.random.Generator, kind: str, *colours: str, tile: float = 0.5) -> Finish:
    """A material in one of the named colours, a little off it."""
    colour = (
        np.array(COLOURS[random.choice(colours)]) * random.uniform(0.8, 1.1) * random.uniform(0.95, 1.05, 3)
    )
    return Finish(_material(kind), tuple(colour), tile * random.uniform(0.7, 1.4))


def mottle(random: np.random.Generator, shape: tuple[int, ...], scale: float | tuple[float, ...]) -> Field:
    """Smooth noise that repeats at the edges, with mean 0, deviation 1 and features `scale` cells wide."""
    field = gaussian_filter(random.standard_normal(shape, np.float32), scale, mode="wrap")
    return (field - field.mean()) / (field.std() + 1e-12)


@cache
def _material(kind: str) -> Material:
    roughness, others = _MATERIALS[kind]
    return Material(
        kind,
        roughness,
        specular=others.get("specular", 0.04),
        translucency=others.get("translucency", 0.0),
        metallic=others.get("metallic", 0.0),
        texture=_texture(_PATTERNS.get(kind, kind)),
    )


@cache
def _texture(pattern: str) -> Texture:
    def noise(texels: float | tuple[float, float]) -> Field:
        along_u, along_v = 58 / np.broadcast_to(texels, 2)
        return tileable_noise(f"{pattern} {texels}", (along_u, along_v))

    rough = (noise(16) + 0.7 * noise(5) + 0.5 * noise(1.5) + 0.4 * noise(0.6)) / 1.4
    dirt = np.clip(0.25 * (rough - 0.7), 0, 0.5) + np.clip(noise(0.9) + 0.5 * noise(10) - 3, 0, 0.7)
    shade: NDArray
    relief: NDArray
    if pattern == "film":
        creases = np.abs(noise((22, 5))) + 0.6 * np.abs(noise((4, 18))) + 0.3 * np.abs(noise(4))
        shade, relief = 0.02 * rough, 0.0035 * creases
    elif pattern == "cloth":
        wave = np.sin(np.arange(TEXTURE_SIZE, dtype=np.float32) * 2 * np.pi / 4)
        weave = wave * wave[:, None]
        shade = 0.08 * rough + 0.15 * weave + 0.05 * noise((0.5, 30)) + 0.05 * noise((30, 0.5))
        shade[:, :3] -= 0.55  # the guide line woven into ground cloth
        relief = 0.0005 * weave + 0.001 * noise(8)
    elif pattern == "soil":
        clods = noise(2.2) + 0.6 * noise(0.8)
        shade, relief = 0.18 * rough + 0.2 * clods, 0.004 * clods
    elif pattern == "fibre":
        strands = noise((8, 0.7))
        shade, relief = 0.15 * strands + 0.1 * rough, 0.001 * strands
    elif pattern == "concrete":
        shade, relief = 0.1 * rough + 0.05 * noise(0.5), 0.0004 * noise(0.8)
    else:
        shade, relief = 0.03 * rough, 0.0002 * noise(4)
    albedo = (1 + shade[..., None]) * (1 - dirt[..., None] * np.array([0.7, 0.85, 1.1]))
    return make_texture(albedo, relief)

"""The apple's materials, made once and shared by every tree."""

from functools import cache

import numpy as np

from tomatoforge.lsystem.mesh import TEXTURE_SIZE, Material
from tomatoforge.lsystem.noise import make_texture, specks, tileable_noise
from tomatoforge.lsystem.surfaces import mix, smoothstep


@cache
def bark_material() -> Material:
    cracks, patches = tileable_noise("bark", (14, 4), 3), tileable_noise("lichen", 3, 4)
    albedo = mix((1, 1, 1), (1.4, 1.6, 1.35), smoothstep(0.5, 1.6, patches)) * (1 + 0.2 * cracks)[..., None]
    albedo *= 1 + 0.7 * specks("lenticels", (18, 70), 1.7)[..., None]
    return Material("bark", roughness=0.8, specular=0.02, texture=make_texture(albedo, 0.006 * cracks))


@cache
def leaf_material() -> Material:
    """u runs across the blade, and v from its stalk to its tip."""
    v, u = np.mgrid[:TEXTURE_SIZE, :TEXTURE_SIZE] / TEXTURE_SIZE
    out = np.abs(u - 0.5)
    between = np.abs(np.sin(np.pi * 7 * (v - 0.55 * out)))
    veins = np.maximum(smoothstep(0.03, 0.01, out), 0.4 * smoothstep(0.2, 0.05, between))
    mottle = 1 + 0.08 * tileable_noise("apple leaf", 5, 4)
    texture = make_texture(mix((1, 1, 1), (2.0, 1.6, 1.6), veins) * mottle[..., None], 0.006 * between)
    return Material(
        "apple_leaf", roughness=0.42, translucency=0.28, back_tint=(1.45, 1.25, 1.7), texture=texture
    )


@cache
def skin_material() -> Material:
    streaks, dots = tileable_noise("apple streaks", (22, 2), 2), specks("apple dots", (60, 40), 1.9)
    albedo = 1 + (0.12 * streaks + 0.5 * dots)[..., None] * np.array([0.4, 1.0, 0.8])
    return Material("apple_skin", roughness=0.3, texture=make_texture(albedo))


@cache
def petal_material() -> Material:
    return Material("apple_petal", roughness=0.6, specular=0.02, translucency=0.3)

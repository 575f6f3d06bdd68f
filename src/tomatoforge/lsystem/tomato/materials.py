"""The tomato's materials and their procedural textures, made once and shared by every plant."""

from functools import cache

import cv2
import numpy as np

from tomatoforge.core.seeds import stream
from tomatoforge.lsystem.mesh import TEXTURE_SIZE, Material, Texture
from tomatoforge.lsystem.noise import make_texture, specks, tileable_noise
from tomatoforge.lsystem.surfaces import Array, floats, mix, smoothstep
from tomatoforge.lsystem.tomato.blades import TOOTH, ray, reach, to_uv

SMOOTH, PUCKERED, GLOSSY, YELLOWING, SPOTTED = range(5)
PLAIN_SKIN, STRIPED_SKIN, DULL_SKIN, BLEMISHED_SKIN = range(4)


@cache
def leaf_materials() -> tuple[Material, ...]:
    looks = {"smooth": 0.52, "puckered": 0.5, "glossy": 0.4, "yellowing": 0.55, "spotted": 0.6}
    return tuple(
        Material(
            f"leaf_{name}",
            roughness=roughness,
            specular=0.03,
            translucency=0.35,
            back_tint=(1.3, 1.15, 1.55),
            texture=_leaf_texture(look),
        )
        for look, (name, roughness) in enumerate(looks.items())
    )


@cache
def stem_material() -> Material:
    grooves, hairs = tileable_noise("grooves", (7, 1.5), 3), specks("hairs", (45, 110), 1.3)
    blotches = smoothstep(0.6, 2.2, tileable_noise("blotches", (3, 4), 3))
    albedo = mix((1, 1, 1), (0.85, 0.68, 0.75), blotches) * (1 + 0.09 * grooves)[..., None]
    albedo += hairs[..., None] * floats([0.45, 0.35, 0.9])
    return Material("stem", roughness=0.55, texture=make_texture(albedo, 0.0045 * grooves + 0.001 * hairs))


@cache
def sepal_material() -> Material:
    return Material("sepal", roughness=0.6, specular=0.03, translucency=0.15, texture=stem_material().texture)


@cache
def petal_material() -> Material:
    return Material("petal", roughness=0.6, specular=0.02, translucency=0.3)


@cache
def fruit_materials() -> tuple[Material, ...]:
    """u runs round the fruit, and v from the blossom end to the stalk."""
    dots, cloud = specks("dots", (95, 60), 1.5), tileable_noise("cloud", (9, 3), 4)
    dimples = 0.00004 * tileable_noise("dimples", (24, 12), 2)
    v = np.linspace(0, 1, TEXTURE_SIZE)[:, None]
    # Pale lines over the inner walls radiate from the blossom end, and veins show through the skin.
    star = smoothstep(0.5, 1.7, tileable_noise("star", (16, 0.5))) * smoothstep(0.55, 0.05, v)
    veins = tileable_noise("fruit veins", (34, 4), 2) * np.sin(np.pi * v)
    pale = 0.6 * dots + 0.9 * star + 0.16 * veins + 0.2 * cloud
    plain = 1 + pale[..., None] * floats([0.17, 0.24, 0.32])
    # Corky rings on the shoulders, and small scars.
    cork = specks("cracks", (5, 70), 1.1) * smoothstep(0.66, 0.85, v) + specks("scars", (34, 20), 2.5)
    streaks = tileable_noise("streaks", (13, 1.2), 2) + 0.55 * tileable_noise("net", (50, 22))
    stripes = smoothstep(-0.9, 1.1, streaks) * smoothstep(0.05, 0.6, v)
    dust = smoothstep(-1, 3, tileable_noise("dust", (5, 3), 6))
    skins = {
        "fruit_plain": (0.18, plain),
        "fruit_striped": (0.22, plain * mix((1, 1, 1), (0.56, 0.7, 0.5), stripes)),
        "fruit_dull": (0.32, plain + dust[..., None] * floats([0.1, 0.13, 0.3])),
        "fruit_blemished": (0.26, plain * mix((1, 1, 1), (0.6, 0.5, 0.7), np.minimum(cork, 1))),
    }
    return tuple(
        Material(name, roughness=roughness, specular=0.05, texture=make_texture(albedo, dimples))
        for name, (roughness, albedo) in skins.items()
    )


def _leaf_texture(look: int) -> Texture:
    veins, from_veins, net, from_net = _venation(look % 2)
    mottle = tileable_noise(f"mottle {look}", 5, 4)
    albedo = (1 + 0.035 * tileable_noise("grain", 90))[..., None] + mottle[..., None] * floats(
        [0.11, 0.07, 0.02]
    )
    if look == YELLOWING:
        albedo *= mix((0.6, 0.8, 0.9), (1.9, 1.35, 0.7), smoothstep(1, 8, from_veins + 1.3 * mottle))
    if look == SPOTTED:
        lesions = tileable_noise("lesions", 13, 3)
        albedo *= mix((1, 1, 1), (1.9, 1.3, 0.7), smoothstep(0.8, 1.8, lesions))
        albedo *= mix((1, 1, 1), (0.75, 0.3, 0.9), smoothstep(1.8, 2.1, lesions))
    albedo *= (0.86 + 0.14 * smoothstep(0, 6, from_veins))[..., None]  # the furrows lie in shade
    albedo *= mix((1, 1, 1), (2.2, 1.7, 1.8), np.maximum(veins, 0.16 * net))
    # The blade bulges between its sunken veins, on two scales.
    bulge = 0.016 * (1 - np.exp(-from_veins / 7)) + 0.0045 * (1 - np.exp(-from_net / 2.5))
    depth = {SMOOTH: 0.65, PUCKERED: 1.25}.get(look, 0.9)
    return make_texture(albedo, depth * (cv2.GaussianBlur(bulge, (0, 0), 0.8) + 0.001 * mottle))


@cache
def _venation(pattern: int) -> tuple[Array, Array, Array, Array]:
    """The main veins' cover and each texel's distance from them; then the same for the fine net."""
    rng, scale = stream("veins", pattern), 4
    canvas = np.zeros((TEXTURE_SIZE * scale,) * 2, np.uint8)

    def line(x: Array, y: Array, first: float, last: float, strength: int) -> None:
        points = (to_uv(x, y) * len(canvas)).round().astype(int).tolist()
        for a, b, width in zip(points, points[1:], np.linspace(first, last, len(points)), strict=False):
            cv2.line(canvas, a, b, strength, max(round(width), 1))

    t = np.linspace(0, 1, 12)
    for side in (-1, 1):
        for station in np.array([0, 1, 2, 3, 4, 4.75]) + TOOTH:
            length = 1.15 * reach(station)
            for fork in np.linspace(0.2, 0.8, 4) + rng.uniform(-0.07, 0.07, 4):
                stray = station + rng.choice((-1, 1)) * 0.45 * t**0.8
                line(*ray(stray, side, length * (fork + 0.25 * t)), 3, 1, 130)
            line(*ray(station + 0.035 * np.sin(7 * t + rng.uniform(0, 7)), side, length * t), 6, 2, 210)
    line(0 * t, 1.12 * t - 0.12, 15, 3, 255)
    veins = cv2.resize(canvas, (TEXTURE_SIZE,) * 2, interpolation=cv2.INTER_AREA).astype(np.float32) / 255

    seeds = (rng.random(veins.shape) > 0.011).astype(np.uint8)
    _, cells = cv2.distanceTransformWithLabels(seeds, cv2.DIST_L2, 5)
    net = (cells != np.roll(cells, 1, axis=0)) | (cells != np.roll(cells, 1, axis=1))
    from_veins, from_net = (
        cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 5) for mask in (veins > 0.18, net)
    )
    return veins, from_veins, net.astype(np.float32), from_net

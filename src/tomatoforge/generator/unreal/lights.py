"""A scene's light in Unreal. The sky is a glowing dome, since an atmosphere cannot show cloud or a cover."""

import numpy as np
from PIL import Image

from tomatoforge.core.pictures import to_srgb
from tomatoforge.generator.light import Lamps, Lighting, Sun, Triple
from tomatoforge.generator.scene import Scene
from tomatoforge.generator.scenes.shapes import Finish, lathe
from tomatoforge.generator.unreal.assets import Assets
from tomatoforge.generator.unreal.axes import CENTIMETRES, pitch_and_yaw, to_unreal
from tomatoforge.generator.unreal.manifest import FLASH_TAG, LightEntry, MaterialEntry
from tomatoforge.lsystem.exports.baking import BakedPart
from tomatoforge.lsystem.mesh import Material

DOME_RADIUS = 4000.0  # metres
_LAMPS_AROUND = 6.0  # metres beyond the cameras' aisle; every lamp casts shadows, which is costly
_MOST_LAMPS_ACROSS = 12
_LAMP_REACH = 20.0  # metres


def add_sky(lighting: Lighting, assets: Assets) -> str:
    """The name of the dome's mesh."""
    down = np.linspace(0, np.pi, 33)
    dome = lathe(np.column_stack([np.sin(down), np.cos(down)]), Finish(Material("sky"), (1, 1, 1)), 48)
    uvs = dome.vertices[:, :2] / (2 + 2 * np.abs(dome.vertices[:, 2:])) + 0.5
    peak = max(float(lighting.sky.max()), 1e-9)
    picture = Image.fromarray((to_srgb(lighting.sky[::-1] / peak) * 255).round().astype(np.uint8))
    assets.materials["sky"] = MaterialEntry(
        parent="sky", textures={"Albedo": assets.add_texture("sky", picture)}, scalars={"Radiance": peak}
    )
    vertices, material = dome.vertices * DOME_RADIUS, dome.materials[0]
    part = BakedPart("sky", vertices, dome.normals, uvs, dome.faces, material, picture, picture)
    return assets.add_mesh("sky", part)


def key_lights(scene: Scene) -> list[LightEntry]:
    key = scene.lighting.key
    if isinstance(key, Sun):
        colour, lux = _split(key.irradiance)
        pitch, yaw = pitch_and_yaw(np.negative(key.direction))
        angle = float(np.degrees(2 * key.spread))
        return [LightEntry(kind="sun", colour=colour, intensity=lux, pitch=pitch, yaw=yaw, angle=angle)]
    reach = _LAMP_REACH * CENTIMETRES
    if isinstance(key, Lamps):
        colour, lux = _split(key.irradiance)
        candelas = lux * key.spacing**2 / (2 * np.pi)  # half of each lamp's light falls on one cell
        along, across = (_lamp_places(ends, key.spacing) for ends in (scene.aisle.x, scene.aisle.y))
        places = [to_unreal((x, y, key.height)) for x in along for y in across]
        return [
            LightEntry(kind="lamp", colour=colour, intensity=candelas, location=place, reach=reach)
            for place in places
        ]
    colour, candelas = _split(key.intensity)
    return [LightEntry(kind="lamp", colour=colour, intensity=candelas, reach=reach, tags=(FLASH_TAG,))]


def _lamp_places(ends: tuple[float, float], spacing: float) -> list[float]:
    steps = np.arange(np.ceil((ends[0] - _LAMPS_AROUND) / spacing), (ends[1] + _LAMPS_AROUND) / spacing)
    return sorted((steps * spacing).tolist(), key=lambda place: abs(place - sum(ends) / 2))[
        :_MOST_LAMPS_ACROSS
    ]


def _split(light: Triple) -> tuple[Triple, float]:
    """A colour whose largest channel is 1, and what to multiply it by."""
    peak = max(*light, 1e-9)
    return (light[0] / peak, light[1] / peak, light[2] / peak), peak

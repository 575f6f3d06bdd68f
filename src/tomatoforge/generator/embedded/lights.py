"""Sampling a scene's sky and key light."""

import drjit as dr
import mitsuba as mi
import numpy as np
from numpy.typing import NDArray

from tomatoforge.generator.embedded.geometry import Geometry
from tomatoforge.generator.embedded.runtime import Float, Mask, Vector, opaque
from tomatoforge.generator.embedded.sampling import cap
from tomatoforge.generator.embedded.scattering import Scattering
from tomatoforge.generator.embedded.surface import Surface
from tomatoforge.generator.light import Lamps, Lighting, Sun

_FAR = 1e4  # metres


class Lights:
    """A flash shines only if `camera_to_world` is given, so its light is never baked and never bounces."""

    def __init__(self, lighting: Lighting, geometry: Geometry) -> None:
        self._key, self._geometry = lighting.key, geometry
        self._sky = mi.Texture2f(mi.TensorXf(lighting.sky), use_accel=False)
        self.key_side = opaque(self._key.direction if isinstance(self._key, Sun) else (0, 0, 1))

    def sky(self, direction: Vector, active: Mask) -> Vector:
        place = mi.Point2f(direction.x, direction.y) / (2 + 2 * dr.abs(direction.z)) + 0.5
        return dr.select(active, Vector(self._sky.eval(place, active)), 0)  # idle lanes can hold NaN

    def key_values(self, camera_to_world: NDArray[np.float64] | None = None) -> tuple[Vector, Vector]:
        """The key light's power and its place or shape, to be made outside any symbolic loop."""
        key = self._key
        if isinstance(key, Sun):
            return opaque(key.irradiance), opaque((np.cos(key.spread), 0, 0))
        if isinstance(key, Lamps):
            return opaque(key.irradiance), opaque((key.spacing, 0, key.height))
        if camera_to_world is None:
            return opaque((0, 0, 0)), opaque((0, 0, 0))
        return opaque(key.intensity), opaque((camera_to_world @ (*key.offset, 1))[:3])

    def direct(
        self, surface: Surface, key: tuple[Vector, Vector], u: Float, v: Float, *, coherent: bool
    ) -> Vector:
        """The key light that `surface` sends to its viewer, by one shadow ray."""
        power, shape = key
        if isinstance(self._key, Sun):
            offset = mi.Frame3f(self.key_side).to_world(cap(u, v, shape.x)) * _FAR
        elif isinstance(self._key, Lamps):
            # Rounding a jittered position picks among the four nearest lamps with tent weights.
            x, y = (dr.floor(surface.position[i] / shape.x + r) * shape.x for i, r in enumerate((u, v)))
            offset = Vector(x, y, shape.z) - surface.position
        else:
            offset = shape - surface.position
            power = power / dr.fmax(dr.squared_norm(offset), 1e-4)
        distance = dr.norm(offset)
        ray = surface.leave(offset / distance)
        ray.maxt = distance
        light = Scattering(surface).evaluate(ray.d) * power
        lit = surface.valid & (dr.max(light) > 0)
        return dr.select(lit & ~self._geometry.blocked(ray, lit, coherent=coherent), light, 0)

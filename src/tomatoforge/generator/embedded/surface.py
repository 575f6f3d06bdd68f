"""What a ray finds where it hits: colour, normal and material, from vertices and textures."""

from dataclasses import dataclass
from functools import lru_cache

import drjit as dr
import mitsuba as mi
import numpy as np
from numpy.typing import NDArray

from tomatoforge.generator.embedded.geometry import Corner, Geometry, Hit
from tomatoforge.generator.embedded.runtime import Float, Mask, Packet, Ray, UInt, Vector
from tomatoforge.lsystem.mesh import PLAIN, TEXTURE_SIZE, Texture

_RAY_OFFSET = 1e-4  # metres
_STEEPEST, _SLOPE_STEPS = 4, 4096  # two 12-bit slopes fill a float's mantissa exactly


@dataclass
class Surface:
    """Both normals face the ray that came."""

    valid: Mask
    front: Mask
    position: Vector
    lift: Vector  # from the flat triangle up to the curved surface that its normals describe
    face_normal: Vector
    normal: Vector
    towards_viewer: Vector
    albedo: Vector
    roughness: Float
    specular: Float
    translucency: Float
    metallic: Float

    def leave(self, direction: Vector) -> Ray:
        """Opaque surfaces start rays from the curved surface, or their facets would show in shadows."""
        opaque = self.translucency == 0
        side = dr.select(opaque | (dr.dot(direction, self.face_normal) > 0), _RAY_OFFSET, -_RAY_OFFSET)
        origin = self.position + side * self.face_normal + dr.select(opaque, self.lift, 0)
        return Ray(mi.Point3f(origin), direction)


class Surfaces:
    def __init__(self, geometry: Geometry) -> None:
        self._geometry = geometry
        materials = geometry.materials
        textures = list(dict.fromkeys(material.texture for material in materials))
        self._texels = Float(np.ravel([_texels(texture or PLAIN) for texture in textures]))
        finishes = [(m.roughness, m.specular, m.translucency, m.metallic) for m in materials]
        looks = [(*m.back_tint, textures.index(m.texture)) for m in materials]
        self._finishes, self._looks = (Float(np.array(x, np.float32).ravel()) for x in (finishes, looks))

    def at(self, ray: Ray, hit: Hit) -> Surface:
        """`ray` has a unit direction."""
        corners = a, b, c = [self._geometry.corner(hit, which) for which in range(3)]

        def blend(name: str) -> Vector:
            return sum(getattr(corner, name) * hit.weights[i] for i, corner in enumerate(corners))

        finish, look = (dr.gather(Packet, x, hit.material, hit.valid) for x in (self._finishes, self._looks))
        tint, slope_u, slope_v = self._texture(UInt(look.w), blend("u"), blend("v"), hit.valid)
        smooth, position = _unit(blend("normal")), blend("position")
        along_u, along_v = _tangents(a, b, c)
        flat = dr.cross(b.position - a.position, c.position - a.position)
        flat = self._geometry.to_world(hit, _unit(dr.mulsign(flat, dr.dot(flat, smooth))))
        bumped = self._geometry.to_world(hit, _unit(smooth - slope_u * along_u - slope_v * along_v))
        lift = sum(
            corner.normal * dr.fmax(dr.dot(corner.position - position, corner.normal), 0) * hit.weights[i]
            for i, corner in enumerate(corners)
        )
        front = dr.dot(flat, ray.d) < 0
        normal = dr.select(front, bumped, -bumped)
        # Smoothing and bumps can turn a normal away from the viewer, which would leave black specks.
        normal = _unit(normal - ray.d * dr.fmax(0.03 + dr.dot(normal, ray.d), 0))
        albedo = blend("colour") * tint * dr.select(front, 1, Vector(look.xyz))
        return Surface(
            valid=hit.valid,
            front=front,
            position=Vector(ray.o + hit.distance * ray.d),
            lift=dr.select(front, self._geometry.to_world(hit, lift), 0),
            face_normal=dr.select(front, flat, -flat),
            normal=normal,
            towards_viewer=-ray.d,
            albedo=dr.fmin(albedo, 1),
            roughness=finish.x,
            specular=finish.y,
            translucency=finish.z,
            metallic=finish.w,
        )

    def _texture(self, layer: UInt, u: Float, v: Float, active: Mask) -> tuple[Vector, Float, Float]:
        """The bilinear colour, and the relief's slopes along u and v."""
        x, y = u * TEXTURE_SIZE - 0.5, v * TEXTURE_SIZE - 0.5
        left, top = mi.Int32(dr.floor(x)), mi.Int32(dr.floor(y))
        x, y = x - dr.floor(x), y - dr.floor(y)

        def texel(right: int, down: int) -> list[Float]:
            column, row = (UInt(index & (TEXTURE_SIZE - 1)) for index in (left + right, top + down))
            index = (layer * TEXTURE_SIZE + row) * TEXTURE_SIZE + column
            red, green, blue, slopes = dr.gather(Packet, self._texels, index, active)
            along_v = dr.floor(slopes / _SLOPE_STEPS)
            return [red, green, blue, slopes - along_v * _SLOPE_STEPS, along_v]

        around = zip(texel(0, 0), texel(1, 0), texel(0, 1), texel(1, 1), strict=True)
        blended = [dr.lerp(dr.lerp(a, b, x), dr.lerp(c, d, x), y) for a, b, c, d in around]
        slope_u, slope_v = ((blended[i] * 2 / _SLOPE_STEPS - 1) * _STEEPEST for i in (3, 4))
        return Vector(blended[0], blended[1], blended[2]), slope_u, slope_v


@lru_cache(maxsize=64)
def _texels(texture: Texture) -> NDArray[np.float32]:
    """(v, u, 4): the colour, then both slopes in one number, so that a texel is one packet."""
    along_u, along_v = np.rint((texture.slopes / _STEEPEST + 1) * _SLOPE_STEPS / 2).clip(0, _SLOPE_STEPS - 1)
    return np.dstack([texture.albedo, along_v * _SLOPE_STEPS + along_u]).astype(np.float32)


def _tangents(a: Corner, b: Corner, c: Corner) -> tuple[Vector, Vector]:
    """Unit directions in which u and v grow; zero where the triangle has no extent in the texture."""
    first, second = b.position - a.position, c.position - a.position
    area = (b.u - a.u) * (c.v - a.v) - (c.u - a.u) * (b.v - a.v)
    along_u = first * (c.v - a.v) - second * (b.v - a.v)
    along_v = second * (b.u - a.u) - first * (c.u - a.u)
    return _unit(dr.mulsign(along_u, area)), _unit(dr.mulsign(along_v, area))


def _unit(vector: Vector) -> Vector:
    return vector * dr.rsqrt(dr.squared_norm(vector) + 1e-30)

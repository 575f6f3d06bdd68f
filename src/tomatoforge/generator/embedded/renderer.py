"""The integrator: many cheap, coherent camera and shadow rays, and few costly bounce rays."""

from dataclasses import dataclass
from functools import lru_cache

import drjit as dr
import mitsuba as mi
import mitsuba_oidn as oidn
import numpy as np
from numpy.typing import NDArray

from tomatoforge.core.seeds import derive_seed, stream
from tomatoforge.datasets.frame import Camera
from tomatoforge.generator.cameras.pinhole import pixel_to_direction
from tomatoforge.generator.embedded.cache import SHEEN, RadianceCache
from tomatoforge.generator.embedded.geometry import Geometry
from tomatoforge.generator.embedded.lights import Lights
from tomatoforge.generator.embedded.runtime import Float, Mask, Ray, UInt, Vector, opaque
from tomatoforge.generator.embedded.sampling import Lattice
from tomatoforge.generator.embedded.scattering import Scattering
from tomatoforge.generator.embedded.surface import Surface, Surfaces
from tomatoforge.generator.scene import Scene

Image = NDArray[np.float32]


@dataclass(frozen=True)
class Effort:
    bounce_rays: int  # per pixel
    camera_rays: int  # per bounce ray, each with its shadow ray
    denoiser: str  # a member of oidn.Quality
    cache_paths: int
    bounces: int = 6  # more cost almost nothing, as they happen inside the cache


EFFORTS = {
    "draft": Effort(bounce_rays=2, camera_rays=2, denoiser="Fast", cache_paths=200_000),
    "standard": Effort(bounce_rays=6, camera_rays=2, denoiser="Balanced", cache_paths=400_000),
    "high": Effort(bounce_rays=24, camera_rays=2, denoiser="High", cache_paths=1_200_000),
}


class Renderer:
    """Renders one scene through pinhole cameras; a camera's distortion is not its concern."""

    def __init__(self, scene: Scene, effort: Effort, seed: int, geometry: Geometry | None = None) -> None:
        self._effort, self._geometry = effort, geometry or Geometry(scene)
        self._surfaces = Surfaces(self._geometry)
        self._lights = Lights(scene.lighting, self._geometry)
        self._cache = RadianceCache(self._geometry, self._lights, scene.aisle)
        self._cache.bake(
            self._surfaces, effort.cache_paths, effort.bounces, derive_seed(seed, "cache") % 2**32
        )

    def ids_and_depth(self, camera: Camera) -> tuple[NDArray[np.uint32], Image]:
        """(H, W) organ ids, and metres along the optical axis, at the pixels' centres. 0 is none."""
        film = _Film(camera)
        hit = self._geometry.intersect(Ray(film.origin, film.direction(0.5, 0.5)), Mask(True), coherent=True)
        ids, depth = film.develop(self._geometry.organ_id(hit), hit.distance)
        return ids, depth

    def colour(self, camera: Camera, seed: int) -> Image:
        """(H, W, 3) denoised linear radiance."""
        quality = getattr(oidn.Quality, self._effort.denoiser)
        return np.asarray(oidn.denoise(*self.noisy(camera, seed), hdr=True, quality=quality))

    def noisy(self, camera: Camera, seed: int) -> tuple[Image, Image, Image]:
        """(H, W, 3) radiance, and the albedo and normal that guide the denoiser."""
        film, key = _Film(camera), self._lights.key_values(camera.camera_to_world)
        rounds, rays = self._effort.bounce_rays, self._effort.camera_rays
        shifts = stream(seed, "samples").integers(2**32, size=7, dtype=np.uint32)
        sums = [dr.zeros(Vector, dr.width(film.lane)) for _ in range(6)]
        dr.make_opaque(sums)  # or the first round would compile a kernel of its own
        for number in range(rounds):
            index = film.lane * dr.opaque(UInt, rounds) + dr.opaque(UInt, number)
            sums = [
                total + part for total, part in zip(sums, self._round(film, key, index, shifts), strict=True)
            ]
            dr.eval(sums)
        direct, albedo, normal, tint = (total / dr.opaque(Float, rounds * rays) for total in sums[:4])
        # The few bounce rays give the light; the many camera rays give the colour that it falls on.
        radiance = direct + tint * sums[4] / (sums[5] + 1e-6)
        radiance, albedo, normal = film.develop(radiance, albedo, normal)
        return radiance, albedo, normal

    def _round(
        self, film: "_Film", key: tuple[Vector, Vector], index: UInt, shifts: NDArray[np.uint32]
    ) -> list[Vector]:
        """Sums over a pixel's camera rays of direct light, albedo, normal and tint; then the bounced light
        at the last of their hits, and its tint."""
        rays, shifts = dr.opaque(UInt, self._effort.camera_rays), UInt(shifts)
        # Scrambled, or the point on the light would be tied to the point in the pixel.
        scramble = mi.sample_tea_32(index, dr.gather(UInt, shifts, UInt(0)), 2)[0]

        def camera_ray(number: UInt, sums: list[Vector], _: Surface) -> tuple[UInt, list[Vector], Surface]:
            jitter = Lattice(index * rays + number, shifts).square(0)
            ray = Ray(film.origin, dr.normalize(film.direction(*jitter)))
            surface = self._surfaces.at(ray, self._geometry.intersect(ray, Mask(True), coherent=True))
            towards_light = Lattice(scramble + 5 * number, shifts).square(2)
            direct = self._lights.direct(surface, key, *towards_light, coherent=True)
            parts = (
                direct + self._lights.sky(ray.d, ~surface.valid),
                dr.select(surface.valid, surface.albedo, 1),
                dr.select(surface.valid, surface.normal, 0),
                _tint(surface),
            )
            return number + 1, [total + part for total, part in zip(sums, parts, strict=True)], surface

        start = dr.zeros(UInt, dr.width(index)), [Vector(0) for _ in range(4)], dr.zeros(Surface)
        _, sums, surface = dr.while_loop(start, lambda number, *_: number < rays, camera_ray)
        # Neighbouring pixels take consecutive points, which leaves the denoiser finer-grained noise.
        lattice = Lattice(index, shifts)
        direction, weight = Scattering(surface).sample(*lattice.square(4), lattice.line(6))
        bounced = weight * self._cache.incoming(surface.leave(direction), dr.max(weight) > 0)
        return [*sums, bounced, _tint(surface)]


def _tint(surface: Surface) -> Vector:
    return dr.select(surface.valid, surface.albedo + SHEEN, 0)


class _Film:
    """One lane to a pixel, in Z-order, so that a packet's rays stay together."""

    def __init__(self, camera: Camera) -> None:
        self._shape = camera.height, camera.width
        self.lane = dr.arange(UInt, camera.height * camera.width)
        self._x, self._y, self._lane_of_pixel = _z_order(*self._shape)
        self._axes = [opaque(column) for column in pixel_to_direction(camera).T]
        self.origin = mi.Point3f(opaque(camera.camera_to_world[:3, 3]))

    def direction(self, u: Float, v: Float) -> Vector:
        """Through (u, v) of each pixel, from 0 to 1, with a depth of 1 along the optical axis."""
        right, down, corner = self._axes
        return right * (self._x + u - 0.5) + down * (self._y + v - 0.5) + corner

    def develop(self, *values: Float) -> list[NDArray]:
        """Lanes as (H, W) or (H, W, 3) arrays."""
        dr.eval(values)
        ordered = [dr.ravel(dr.gather(type(value), value, self._lane_of_pixel)) for value in values]
        pixels = [np.array(value).reshape(*self._shape, -1) for value in ordered]
        return [image[..., 0] if image.shape[2] == 1 else image for image in pixels]


@lru_cache(maxsize=2)
def _z_order(height: int, width: int) -> tuple[Float, Float, UInt]:
    """Each lane's x and y, and each pixel's lane."""
    bits = np.arange(16)
    spread = ((np.arange(max(height, width))[:, None] >> bits & 1) << 2 * bits).sum(axis=1)
    pixel = np.argsort((2 * spread[:height, None] + spread[:width]).ravel())
    y, x = np.divmod(pixel, width)
    return Float(x.astype(np.float32)), Float(y.astype(np.float32)), UInt(np.argsort(pixel).astype(np.uint32))

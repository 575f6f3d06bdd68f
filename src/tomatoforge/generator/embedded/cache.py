"""The radiance cache, in which every path ends after its first bounce.

A voxel holds the mean of (light leaving a surface / its colour), apart for the surfaces that face the key
light and those that do not. The grid covers the cameras' aisle and its surroundings; beyond, rows repeat,
so the nearest voxel serves.
"""

import drjit as dr
import mitsuba as mi
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from tomatoforge.generator.embedded.geometry import Geometry, Hit
from tomatoforge.generator.embedded.lights import Lights
from tomatoforge.generator.embedded.runtime import Float, Mask, Packet, Ray, UInt, Vector, clamp, opaque
from tomatoforge.generator.embedded.sampling import cap
from tomatoforge.generator.embedded.scattering import Scattering
from tomatoforge.generator.embedded.surface import Surfaces
from tomatoforge.generator.scene import Aisle

# Even a black surface has a sheen, so dividing by colour alone would be unstable.
SHEEN = 0.03
_GRID = (32, 40, 20)
_SHAPE = (*_GRID, 2)
_MARGIN = np.array([1.5, 2.2, 0.5])  # metres around the aisle


class RadianceCache:
    def __init__(self, geometry: Geometry, lights: Lights, aisle: Aisle) -> None:
        self._geometry, self._lights = geometry, lights
        low = np.array([aisle.x[0], aisle.y[0], 0]) - _MARGIN * (1, 1, 0)
        high = np.array([aisle.x[1], aisle.y[1], aisle.canopy[1]]) + _MARGIN
        self._corner, self._extent = opaque(low), opaque(high - low)
        self._values: Float = None

    def incoming(self, ray: Ray, active: Mask) -> Vector:
        """The light that comes back along `ray`, from the sky or from a surface."""
        hit = self._geometry.intersect(ray, active, coherent=False)
        voxel, colour = self._locate(ray, hit)
        cached = Vector(dr.gather(Packet, self._values, voxel, hit.valid).xyz)
        return dr.select(hit.valid, colour * cached, self._lights.sky(ray.d, active & ~hit.valid))

    def bake(self, surfaces: Surfaces, paths: int, bounces: int, seed: int) -> None:
        """Trace one step of each path, then pass light along those steps once for each bounce."""
        voxel, colour, own, passed, source = self._trace_steps(surfaces, paths, seed)
        total_colour = _gather_in_voxels(voxel, colour)
        values = np.zeros_like(total_colour)
        for _ in range(bounces):
            values = _gather_in_voxels(voxel, own + passed * values[:, source]) / (total_colour + 1e-12)
        self._values = Float(np.pad(values.T, ((0, 0), (0, 1))).astype(np.float32).ravel())

    def _trace_steps(self, surfaces: Surfaces, paths: int, seed: int) -> list[NDArray]:
        """For surface points seen from all over the grid: (N,) their voxel, (3, N) their colour, (3, N) their
        light from the sky and key light, and (3, N) the share that they pass on from (N,) another voxel."""
        lane = dr.arange(UInt, paths)
        random = mi.PCG32(paths, *mi.sample_tea_32(lane, dr.opaque(UInt, seed))).next_float32
        # Neighbouring lanes start in one column of voxels, so that their rays touch the same memory.
        column = (Float(lane) + random()) * (_GRID[0] / paths)
        start = Vector((dr.floor(column) + random()) / _GRID[0], column - dr.floor(column), random())
        ray = Ray(mi.Point3f(self._corner + start * self._extent), cap(random(), random()))
        hit = self._geometry.intersect(ray, Mask(True), coherent=False)
        voxel, colour = self._locate(ray, hit)
        surface = surfaces.at(ray, hit)
        own = self._lights.direct(surface, self._lights.key_values(), random(), random(), coherent=False)

        direction, weight = Scattering(surface).sample(random(), random(), random())
        onward, active = surface.leave(direction), dr.max(weight) > 0
        next_hit = self._geometry.intersect(onward, active, coherent=False)
        source, source_colour = self._locate(onward, next_hit)
        own += weight * self._lights.sky(direction, active & ~next_hit.valid)
        steps = voxel, colour, own, dr.select(next_hit.valid, weight * source_colour, 0), source
        dr.eval(steps, hit.valid)
        kept = np.array(hit.valid)
        return [np.array(values)[..., kept] for values in steps]

    def _locate(self, ray: Ray, hit: Hit) -> tuple[UInt, Vector]:
        """The voxel and the rough colour of a hit. One corner and no texture is enough at this range."""
        corner = self._geometry.corner(hit, 0)
        normal = self._geometry.to_world(hit, corner.normal)
        faces_key = dr.dot(normal, self._lights.key_side) * dr.dot(normal, ray.d) < 0
        place = (Vector(ray.o + hit.distance * ray.d) - self._corner) / self._extent
        x, y, z = (UInt(clamp(place[axis] * size, 0, size - 1)) for axis, size in enumerate(_GRID))
        voxel = ((x * _GRID[1] + y) * _GRID[2] + z) * 2 + dr.select(faces_key, UInt(1), UInt(0))
        return voxel, corner.colour + SHEEN


def _gather_in_voxels(voxel: NDArray[np.uint32], values: NDArray[np.floating]) -> NDArray[np.float32]:
    """(3, voxels) smoothed sums. numpy adds in order, so that a scene's cache is the same on every run."""
    sums = np.array([np.bincount(voxel, channel, np.prod(_SHAPE)) for channel in values], np.float32)
    sums = sums.reshape(3, *_SHAPE)
    # Light varies least along the row. The wider blur and the mean fill voxels that few paths reached.
    smooth = gaussian_filter(sums, (0, 0.7, 0.5, 0.3, 0)) + 0.05 * gaussian_filter(sums, (0, 3, 1, 0.3, 0))
    return (smooth + 1e-4 * sums.mean(axis=(1, 2, 3, 4), keepdims=True)).reshape(3, -1)

"""The radiance cache, in which every path ends after its first bounce.

Light leaving a surface is taken as its colour, times a voxel's value, times a gain. Voxels keep apart the
surfaces that face the key light and those that do not. Gains hold what voxels are too coarse for: a
surface is darker where it faces down, and where the ray that found it was short, as in a crevice. The grid
covers the cameras' aisle and its surroundings; beyond, rows repeat, so the nearest voxel serves.
"""

from dataclasses import dataclass
from typing import Any

import drjit as dr
import mitsuba as mi
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from tomatoforge.generator.embedded.geometry import Geometry, Hit
from tomatoforge.generator.embedded.lights import Lights
from tomatoforge.generator.embedded.runtime import Float, Mask, Packet, Ray, UInt, Vector, clamp, opaque
from tomatoforge.generator.embedded.sampling import cap, cosine
from tomatoforge.generator.embedded.scattering import Scattering
from tomatoforge.generator.embedded.surface import Surfaces
from tomatoforge.generator.scene import Aisle

# Even a black surface has a sheen, so dividing by colour alone would be unstable.
SHEEN = 0.03
_GRID = (32, 40, 20)
_SHAPE = (*_GRID, 2)
_MARGIN = np.array([1.5, 2.2, 0.5])  # metres around the aisle
_TILTS, _REACHES = 4, 7  # gains; a ray's reach doubles from one to the next
_SHORTEST_REACH = 0.004  # metres


@dataclass
class _Entry:
    """Where a hit falls in the cache. Dr.Jit arrays while tracing, and numpy ones while fitting."""

    voxel: Any
    gain: Any
    colour: Any


class RadianceCache:
    def __init__(self, geometry: Geometry, lights: Lights, aisle: Aisle) -> None:
        self._geometry, self._lights = geometry, lights
        low = np.array([aisle.x[0], aisle.y[0], 0]) - _MARGIN * (1, 1, 0)
        high = np.array([aisle.x[1], aisle.y[1], aisle.canopy[1]]) + _MARGIN
        self._corner, self._extent = opaque(low), opaque(high - low)
        self._values: Float = None
        self._gains: Float = None

    def incoming(self, ray: Ray, active: Mask) -> Vector:
        """The light that comes back along `ray`, from the sky or from a surface."""
        hit = self._geometry.intersect(ray, active, coherent=False)
        entry = self._locate(ray, hit)
        value = Vector(dr.gather(Packet, self._values, entry.voxel, hit.valid).xyz)
        gain = Vector(dr.gather(Packet, self._gains, entry.gain, hit.valid).xyz)
        return dr.select(hit.valid, entry.colour * value * gain, self._lights.sky(ray.d, active & ~hit.valid))

    def bake(self, surfaces: Surfaces, paths: int, bounces: int, seed: int) -> None:
        """Trace one step of each path, then pass light along those steps once for each bounce."""
        here, own, passed, source = self._trace_steps(surfaces, paths, seed)
        values, gains = (
            np.zeros((3, np.prod(_SHAPE)), np.float32),
            np.ones((3, _TILTS * _REACHES), np.float32),
        )
        for _ in range(bounces):
            light = own + passed * values.take(source.voxel, 1) * gains.take(source.gain, 1)
            expected = here.colour * gains.take(here.gain, 1)
            values = _in_voxels(here.voxel, light) / (_in_voxels(here.voxel, expected) + 1e-12)
            expected = here.colour * values.take(here.voxel, 1)
            found, expected = (_sums(here.gain, x, gains.shape[1]) for x in (light, expected))
            prior = 2e-4 * found.sum(axis=1, keepdims=True) + 1e-12  # holds rarely seen gains near 1
            gains = (found + prior) / (expected + prior)
        self._values, self._gains = (Float(np.pad(x.T, ((0, 0), (0, 1))).ravel()) for x in (values, gains))

    def _trace_steps(
        self, surfaces: Surfaces, paths: int, seed: int
    ) -> tuple[_Entry, NDArray, NDArray, _Entry]:
        """Points such as bounce rays find: their entries, their (3, N) light from the sky and the key light,
        and the (3, N) share that they pass on from the entries that their own bounce rays find."""
        lane = dr.arange(UInt, paths)
        random = mi.PCG32(paths, *mi.sample_tea_32(lane, dr.opaque(UInt, seed))).next_float32
        # Neighbouring lanes start in one column of voxels, so that their rays touch the same memory.
        column = (Float(lane) + random()) * (_GRID[0] / paths)
        start = Vector((dr.floor(column) + random()) / _GRID[0], column - dr.floor(column), random())
        ray = Ray(mi.Point3f(self._corner + start * self._extent), cap(random(), random()))
        seen = surfaces.at(ray, self._geometry.intersect(ray, Mask(True), coherent=False))
        outward = mi.Frame3f(seen.face_normal).to_world(cosine(random(), random()))
        bounce = seen.leave(dr.select(random() < seen.translucency, -outward, outward))
        # Some rays go on from where they started, which fills the voxels that no surface is near.
        ray = dr.select(seen.valid & (random() < 0.75), bounce, ray)
        hit = self._geometry.intersect(ray, Mask(True), coherent=False)
        surface = surfaces.at(ray, hit)
        own = self._lights.direct(surface, self._lights.key_values(), random(), random(), coherent=False)

        direction, weight = Scattering(surface).sample(random(), random(), random())
        onward, active = surface.leave(direction), dr.max(weight) > 0
        next_hit = self._geometry.intersect(onward, active, coherent=False)
        here, source = self._locate(ray, hit), self._locate(onward, next_hit)
        own += weight * self._lights.sky(direction, active & ~next_hit.valid)
        passed = dr.select(next_hit.valid, weight * source.colour, 0)
        # The back of an opaque surface is most likely the dark inside of something, so it counts little.
        say = dr.select(surface.front | (surface.translucency > 0), 1, 0.01)
        here.colour, own, passed = here.colour * say, own * say, passed * say
        dr.eval(here, own, passed, source, hit.valid)
        kept = np.flatnonzero(np.array(hit.valid))

        def fetch(values: Any) -> NDArray:
            return np.array(values).take(kept, -1)

        entries = [_Entry(*map(fetch, vars(entry).values())) for entry in (here, source)]
        return entries[0], fetch(own), fetch(passed), entries[1]

    def _locate(self, ray: Ray, hit: Hit) -> _Entry:
        """One corner and no texture tell enough about a surface at this range."""
        corner = self._geometry.corner(hit, 0)
        normal = self._geometry.to_world(hit, corner.normal)
        normal = dr.mulsign(normal, -dr.dot(normal, ray.d))
        place = (Vector(ray.o + hit.distance * ray.d) - self._corner) / self._extent
        x, y, z = (_step(place[axis] * size, size) for axis, size in enumerate(_GRID))
        faces_key = dr.select(dr.dot(normal, self._lights.key_side) > 0, UInt(1), UInt(0))
        tilt = _step((normal.z + 1) * _TILTS / 2, _TILTS)
        reach = _step(dr.log2(hit.distance / _SHORTEST_REACH + 1e-6), _REACHES)
        return _Entry(
            ((x * _GRID[1] + y) * _GRID[2] + z) * 2 + faces_key,
            tilt * _REACHES + reach,
            corner.colour + SHEEN,
        )


def _step(value: Float, steps: int) -> UInt:
    return UInt(clamp(value, 0, steps - 1))


def _sums(bins: NDArray[np.uint32], values: NDArray[np.floating], count: int) -> NDArray[np.float32]:
    """(3, count). numpy adds in order, so that a scene's cache is the same on every run."""
    return np.array([np.bincount(bins, channel, count) for channel in values], np.float32)


def _in_voxels(voxel: NDArray[np.uint32], values: NDArray[np.floating]) -> NDArray[np.float32]:
    """(3, voxels) smoothed sums."""
    sums = _sums(voxel, values, int(np.prod(_SHAPE))).reshape(3, *_SHAPE)
    # Light varies least along the row. The wider blur and the mean fill voxels that few paths reached.
    smooth = gaussian_filter(sums, (0, 0.7, 0.5, 0.3, 0)) + 0.05 * gaussian_filter(sums, (0, 3, 1, 0.3, 0))
    return (smooth + 1e-4 * sums.mean(axis=(1, 2, 3, 4), keepdims=True)).reshape(3, -1)

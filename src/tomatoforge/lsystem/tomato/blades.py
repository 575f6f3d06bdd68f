"""Leaflet templates: outlines cut as geometry, each in several poses. A template is 1 long.

A flat leaflet lies in the XY plane with its midrib along Y. Each half is a fan of rays that leave the midrib
as the side veins do. The `station` of a ray runs from 0 at the base to 6 at the tip, with a notch at each
whole number and a tooth between, so one vein pattern fits every outline.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.interpolate import PchipInterpolator

from tomatoforge.core.seeds import stream
from tomatoforge.lsystem.surfaces import Array, face_areas, floats, grid_faces, smoothstep, unit

OUTLINES, POSES = 12, 10  # outline 0 is entire and the last deeply cut; pose 0 is flat and the last rolled
TOOTH = 0.66  # where a tooth and its vein lie between two notches

_STATIONS = np.arange(7)
_ORIGIN = PchipInterpolator(_STATIONS, [0.0, 0.02, 0.08, 0.2, 0.36, 0.56, 1.0])
_ANGLE = PchipInterpolator(_STATIONS, np.radians([150, 101, 74, 59, 49, 41, 26]))
_REACH = PchipInterpolator(
    [0, 0.3, 1, 2, 3, 4, 5, 5.6, 6], [0, 0.12, 0.25, 0.34, 0.35, 0.295, 0.19, 0.065, 0]
)


def _stations(*between_notches: float) -> tuple[float, ...]:
    return (*(notch + offset for notch in range(6) for offset in between_notches), 6.0)


@dataclass(frozen=True)
class Grid:
    stations: tuple[float, ...]
    columns: int  # on each side of the midrib
    toothed: bool = True


FINEST = Grid(_stations(0, 0.09, 0.28, 0.52, 0.7, 0.88), 3)
FINER = Grid(FINEST.stations, 2)
FINE = Grid(_stations(0, 0.25, 0.7), 2)
MEDIUM = Grid((0, 0.6, 1, 1.6, 2, 2.6, 3, 3.65, 4.65, 5.2, 6), 1)
ROUNDED = Grid((0, 0.3, 0.8, 1.4, 2, 2.7, 3.5, 4.3, 5.1, 6), 2, toothed=False)
COARSE = Grid((0, 1.1, 2.6, 4.3, 6), 1, toothed=False)
COARSEST = Grid((0, 2.2, 6), 1, toothed=False)


@dataclass(frozen=True, eq=False)
class Blades:
    """Templates are indexed by outline * POSES + pose."""

    vertices: Array  # (T, V, 3)
    normals: Array  # (T, V, 3)
    uvs: Array  # (T, V, 2)
    margin: Array  # (V,) 0 on the midrib, 1 at the edge
    faces: Array  # (F, 3)


def ray(station: Array, side: Array | int, distance: Array) -> tuple[Array, Array]:
    """x and y at a distance along a ray. `side` is -1 or 1; the two halves are staggered."""
    origin = _ORIGIN(station)
    origin = origin + 0.09 * side * origin * (1 - origin)
    angle = _ANGLE(station) - 0.35 * distance
    return side * distance * np.sin(angle), origin + distance * np.cos(angle)


def reach(station: Array) -> Array:
    return _REACH(station)


def to_uv(x: Array, y: Array) -> Array:
    return np.stack([0.5 + x / 1.15, (y + 0.13) / 1.15], axis=-1)


@cache
def blades(grid: Grid) -> Blades:
    across = np.linspace(-1, 1, 2 * grid.columns + 1)
    stations = np.array(grid.stations)[:, None]
    flat = [
        ray(stations, np.sign(across), np.abs(across) * _edge(outline, grid)[:, (across > 0).astype(int)])
        for outline in range(OUTLINES)
    ]
    x, y = np.array(flat).reshape(OUTLINES, 2, -1).repeat(POSES, axis=0).transpose(1, 0, 2)
    points, step = _pose(x, y), 1e-3
    normals = unit(np.cross(_pose(x + step, y) - points, _pose(x, y + step) - points))
    faces = grid_faces(len(stations), len(across))
    faces = faces[face_areas(points[0], faces) > 1e-9]
    margin = np.tile(np.abs(across), len(stations))
    return Blades(floats(points), floats(normals), floats(to_uv(x, y)), floats(margin), faces)


@cache
def blade_areas() -> Array:
    """(T,) one side's area of each template."""
    return face_areas(blades(FINEST).vertices, blades(FINEST).faces).sum(axis=1)


def _edge(outline: int, grid: Grid) -> Array:
    """(stations, 2) the length of each ray, on the left and the right."""
    rng, cut = stream("outline", outline), outline / (OUTLINES - 1)
    notches = np.array([0, 0.8, 0.72, 0.42, 0.27, 0.2, 0])[:, None] * rng.uniform(0.35, 1.1, (7, 2))
    notches *= cut**0.8
    teeth = rng.uniform(0.02, 0.1, (7, 2)) * min(3 * cut, 1)
    lobes = 1 + rng.normal(0, 0.09 * cut, (7, 2))
    stations = np.array(grid.stations)
    if not grid.toothed:
        # Widened until the few straight edges enclose as much as the true outline.
        return reach(stations)[:, None] * np.full(2, {COARSEST: 1.2, COARSE: 1.05}.get(grid, 1) - 0.09 * cut)
    lobe = np.minimum(stations.astype(int), 5)
    offset = (stations - lobe)[:, None]
    rising, falling = np.clip(1 - offset / TOOTH, 0, 1), np.clip((offset - TOOTH) / (1 - TOOTH), 0, 1)

    shallower = {FINE: 0.7, MEDIUM: 0.45}.get(grid, 1)  # its notches are wider
    cuts = shallower * (notches[lobe] * rising**4.5 + notches[lobe + 1] * falling**2.6)
    peak = 1 - (rising + falling) ** 1.6
    return reach(stations)[:, None] * (1 - cuts + peak * (teeth[lobe] + lobes[lobe] - 1))


def _pose(x: Array, y: Array) -> Array:
    """(T, V, 3): fold, ripple, cup, twist and arch the flat leaflets (T, V)."""
    rng = stream("poses")
    curl = (np.arange(len(x)) % POSES / (POSES - 1))[:, None]

    def draw(low: float, high: float) -> Array:
        return rng.uniform(low, high, (len(x), 1))

    side = np.sqrt(x * x + 1e-4)
    z = draw(0.05, 0.5) * side * (1 - side)
    ripple = np.sin(draw(9, 17) * (y - 0.6 * side) + np.where(x > 0, draw(0, 7), draw(0, 7)))
    z += (0.3 + 0.5 * curl) * draw(0.5, 1.2) * x * x * ripple
    for _ in range(3):
        z += (
            (0.01 + 0.012 * curl)
            * np.sin(draw(-16, 16) * x + draw(-13, 13) * y + draw(0, 7))
            * smoothstep(0, 0.25, y)
        )
    # Most leaflets cup downwards; some roll up, as they do in strong light.
    cup = np.where(draw(0, 1) < 0.72, 1, -0.8) * (0.6 + 4.2 * curl * draw(0.5, 1.1))
    x, z = _arc(x, z, cup)
    twist = (0.35 + 0.9 * curl) * draw(-1, 1) * y
    x, z = x * np.cos(twist) - z * np.sin(twist), x * np.sin(twist) + z * np.cos(twist)
    x += draw(-0.16, 0.16) * y * y
    y, z = _arc(y, z, draw(0.15, 0.8) + 1.1 * curl * draw(0.1, 1))
    return np.stack([x, y, z], axis=-1)


def _arc(along: Array, height: Array, curvature: Array) -> tuple[Array, Array]:
    """Wrap a sheet round a cylinder that lies beneath it, keeping its lengths."""
    radius = 1 / curvature + height
    return radius * np.sin(curvature * along), radius * np.cos(curvature * along) - 1 / curvature

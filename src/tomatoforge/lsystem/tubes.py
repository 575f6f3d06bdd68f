"""Tubes swept along paths: stems and stalks, and twine and pipes too."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from tomatoforge.lsystem.mesh import Material, Mesh
from tomatoforge.lsystem.surfaces import Array, dot, frames_about, grid_faces, norm, unit


@dataclass(frozen=True, eq=False)
class Paths:
    """Polylines of two or more points each, stored end to end."""

    points: Array  # (P, 3)
    radii: Array  # (P,)
    colours: Array  # (P, 3)
    organs: Array  # (P,) the organ of the segment that ends here
    counts: Array  # (n,) points in each path

    @staticmethod
    def of(points: Array, radii: ArrayLike, colours: ArrayLike, organs: Array) -> "Paths":
        """From n paths of k points (n, k, 3); radii and colours broadcast, and organs is (n,)."""
        n, k = points.shape[:2]
        return Paths(
            points.reshape(-1, 3),
            np.broadcast_to(radii, (n, k)).ravel(),
            np.broadcast_to(colours, (n, k, 3)).reshape(-1, 3),
            organs.repeat(k),
            np.full(n, k),
        )

    @property
    def starts(self) -> Array:
        return np.cumsum(self.counts) - self.counts

    @property
    def places(self) -> Array:
        """(P,) each point's index in its own path."""
        return np.arange(len(self.points)) - self.starts.repeat(self.counts)

    @property
    def is_last(self) -> Array:
        return self.places == self.counts.repeat(self.counts) - 1

    def select(self, chosen: Array) -> "Paths":
        """The paths for which `chosen` (n,) is true."""
        return self._take(chosen.repeat(self.counts), self.counts[chosen])

    def thinned(self, step: int) -> "Paths":
        """Keep every `step`-th point, and both ends."""
        return self._take((self.places % step == 0) | self.is_last, (self.counts + step - 2) // step + 1)

    def smoothed(self) -> "Paths":
        """Cut every corner once, by Chaikin's rule, which doubles the points."""
        index = np.arange(len(self.points))
        neighbour = np.stack([index - (self.places > 0), index + ~self.is_last], axis=1).ravel()
        keep = np.stack([self.places > 0, ~self.is_last], axis=1)
        ends = ~keep.all(axis=1)
        keep[ends] = ~keep[ends]  # an end stays where it is, once
        own, neighbour = index.repeat(2)[keep.ravel()], neighbour[keep.ravel()]
        points, radii, colours = (
            0.75 * values[own] + 0.25 * values[neighbour]
            for values in (self.points, self.radii, self.colours)
        )
        return Paths(points, radii, colours, self.organs[np.maximum(own, neighbour)], 2 * self.counts - 2)

    def with_organs(self, organs: Array) -> "Paths":
        return replace(self, organs=organs)

    def _take(self, kept: Array, counts: Array) -> "Paths":
        return Paths(self.points[kept], self.radii[kept], self.colours[kept], self.organs[kept], counts)


def tube_mesh(
    paths: Sequence[ArrayLike] | Array,
    radius: float | Sequence[float],
    *,
    material: Material,
    colour: ArrayLike = (1.0, 1.0, 1.0),
    sides: int = 8,
) -> Mesh:
    """Open-ended tubes along polylines, each (k, 3). `radius` and `colour` are one for all, or one each."""
    lines = [np.asarray(path, np.float32) for path in paths]
    counts = np.array([len(line) for line in lines], np.intp)
    radii = np.broadcast_to(radius, len(lines)).repeat(counts)
    colours = np.broadcast_to(colour, (len(lines), 3)).repeat(counts, axis=0)
    points = np.concatenate([np.empty((0, 3), np.float32), *lines])
    return sweep(Paths(points, radii, colours, np.zeros(len(points), int), counts), sides, material)


def sweep(paths: Paths, sides: int, material: Material, stretch: float = 1.0) -> Mesh:
    """Mesh tubes without twist. The texture wraps once, and repeats every `stretch` circumferences."""
    points, radii = paths.points.astype(np.float32), paths.radii.astype(np.float32)
    index, is_last = np.arange(len(points)), paths.is_last
    before, after = index - (paths.places > 0), index + ~is_last
    tangents = unit(unit(points[after] - points) + unit(points - points[before]))
    steps = norm(points - points[before])

    # Any frame will do at each point, once the turn from its neighbour's frame is summed up and undone.
    frames = frames_about(tangents)
    carried = frames[before, 0]
    carried -= (tangents[before] + tangents) * (
        dot(carried, tangents) / np.maximum(1 + dot(tangents[before], tangents), 1e-6)
    )[:, None]
    twist = np.cumsum(np.arctan2(dot(carried, frames[:, 1]), dot(carried, frames[:, 0])), dtype=float)
    around = np.linspace(0, 1, sides + 1, dtype=np.float32)
    angles = (twist % (2 * np.pi)).astype(np.float32)[:, None] + np.float32(2 * np.pi) * (around % 1)
    outward = np.stack([np.cos(angles), np.sin(angles)], axis=-1) @ frames[:, :2]

    flare = (radii[after] - radii[before]) / np.maximum(steps + steps[after] * ~is_last, 1e-9)
    # A polygon looks as wide as a circle of the same perimeter.
    widened = radii / np.float32(np.sinc(1 / sides))
    girth = 2 * np.pi * stretch * np.maximum.reduceat(radii, paths.starts).repeat(paths.counts)
    along = np.cumsum(steps / np.maximum(girth, 1e-6))
    along -= np.floor(along[paths.starts]).repeat(paths.counts)
    rings = index[~is_last]
    return Mesh(
        vertices=(points[:, None] + outward * widened[:, None, None]).reshape(-1, 3),
        normals=unit(outward - (tangents * flare[:, None])[:, None]).reshape(-1, 3),
        uvs=np.stack(np.broadcast_arrays(around, along[:, None]), axis=-1).reshape(-1, 2).astype(np.float32),
        colours=paths.colours.astype(np.float32).repeat(sides + 1, axis=0),
        faces=(rings[:, None] * (sides + 1) + grid_faces(2, sides + 1).ravel())
        .reshape(-1, 3)
        .astype(np.uint32),
        face_material=np.zeros(len(rings) * 2 * sides, np.uint8),
        face_organ=paths.organs[rings + 1].astype(np.uint32).repeat(2 * sides),
        materials=(material,),
    )

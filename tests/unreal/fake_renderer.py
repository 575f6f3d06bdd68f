"""A rasteriser for the fake editor's levels, in Unreal's axes: X forward, Y right, Z up, centimetres."""

from importlib.metadata import distribution

import numpy as np

PALETTE = np.load(distribution("cosysairsim").locate_file("cosysairsim/colormap.npy"), mmap_mode="r")


class Level:
    def __init__(self, world, layer):
        assert world.settings.properties["default_game_mode"].names == "AirSimGameMode"
        self.actors = world.actors
        (self.start,) = (actor.location for actor in world.actors if actor.kind == "PlayerStart")
        meshes = [actor for actor in world.actors if actor.kind == "StaticMeshActor"]
        self._components = [actor.component for actor in meshes]
        self._triangles = np.concatenate([_placed(actor)[actor.component.mesh.faces] for actor in meshes])
        self._uvs = np.concatenate([component.mesh.uvs for component in self._components])
        self._owner = np.repeat(np.arange(len(meshes)), [len(c.mesh.faces) for c in self._components])
        self.indices = np.array([*(_tagged_index(actor, layer) for actor in meshes), -1])

    def render(self, position, quaternion, size, field_of_view, near):
        """(H, W, 3) colour, (H, W) planar depth in metres, and (H, W) components, -1 for none."""
        width, height = size
        forward, right, up = (_rotated(quaternion, axis) for axis in np.eye(3))
        focal = width / 2 / np.tan(np.radians(field_of_view) / 2)
        to_pixels = [
            focal * right + (width - 1) / 2 * forward,
            (height - 1) / 2 * forward - focal * up,
            forward,
        ]
        corners = (self._triangles - position).reshape(-1, 3) @ np.transpose(to_pixels)
        pixel, triangle, weights = _fragments(corners.reshape(-1, 3, 3), width, height)
        depth = 1 / weights.sum(axis=1)
        order = np.flatnonzero(depth > near)
        order = order[np.argsort(-depth[order])]
        nearest = np.full(width * height, -1)
        nearest[pixel[order]] = order
        hit, shown = nearest >= 0, nearest[nearest >= 0]
        owner, metres, colour = (
            np.full(hit.shape, -1),
            np.full(hit.shape, 65504.0),
            np.zeros((len(hit), 3), np.uint8),
        )
        owner[hit], metres[hit] = self._owner[triangle[shown]], depth[shown] / 100
        uvs = np.zeros((len(hit), 2))
        uvs[hit] = np.einsum("nc,ncd->nd", weights[shown] * depth[shown, None], self._uvs[triangle[shown]])
        for number in np.unique(owner[hit]):
            texture, mine = self._components[number].material.values["Albedo"].pixels, owner == number
            u, v = (uvs[mine] % 1 * 0.9999 * texture.shape[1::-1]).astype(int).T
            colour[mine] = texture[v, u]
        return colour.reshape(height, width, 3), metres.reshape(height, width), owner.reshape(height, width)


def _fragments(corners, width, height):
    """Each covered pixel, its triangle, and its corners' weights over depth, from (T, 3, 3) x·w, y·w, w."""
    x, y, w = np.moveaxis(corners, 2, 0)
    outside = [(side < 0).all(axis=1) for side in (x, y, w, (width - 1) * w - x, (height - 1) * w - y)]
    kept = np.flatnonzero(~np.any(outside, axis=0))
    in_front, rows = (w[kept] > 0).all(axis=1), y[kept] / w[kept]
    top = np.where(in_front, np.ceil(rows.min(axis=1)), 0).clip(0, height).astype(int)
    past = np.where(in_front, np.floor(rows.max(axis=1)) + 1, height).clip(0, height).astype(int)
    solid = (past > top) & (np.abs(np.linalg.det(corners[kept])) > 1e-9)
    kept, top, past = kept[solid], top[solid], past[solid]
    which, row = _ranges(top, past)
    edges = np.linalg.inv(corners[kept])[which]
    slope, offset = edges[:, 0], edges[:, 1] * row[:, None] + edges[:, 2]
    slope = np.where(slope == 0, 1e-30, slope)
    first = np.ceil(np.where(slope > 0, -offset / slope, 0).max(axis=1)).clip(0, width).astype(int)
    last = np.floor(np.where(slope < 0, -offset / slope, width).min(axis=1)).clip(-1, width - 1).astype(int)
    span, column = _ranges(first, np.maximum(last + 1, first))
    return row[span] * width + column, kept[which[span]], slope[span] * column[:, None] + offset[span]


def _ranges(starts, stops):
    counts = stops - starts
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) + (stops - np.cumsum(counts))[owner]


def _rotated(quaternion, vector):
    w, axis = quaternion[0], np.array(quaternion[1:])
    twice = 2 * np.cross(axis, vector)
    return vector + w * twice + np.cross(axis, twice)


def _placed(actor):
    assert actor.rotation["roll"] == actor.rotation["pitch"] == 0
    assert actor.component.material.parent.properties["two_sided"], "depth would lack faces that labels have"
    x, y, z = actor.component.mesh.vertices.T
    cos, sin = np.cos(np.radians(actor.rotation["yaw"])), np.sin(np.radians(actor.rotation["yaw"]))
    return np.column_stack([cos * x - sin * y, sin * x + cos * y, z]) + actor.location


def _tagged_index(actor, layer):
    """-1 is black. An actor's own tags hide its component's."""
    assert layer.lower() not in (actor.name + actor.component.mesh.path).lower()
    tags = actor.properties.get("tags") or actor.component.properties.get("component_tags", [])
    return next((int(tag.split("_")[1]) for tag in tags if layer in tag), -1)

"""What flowers and fruit share: whorls of five narrow parts, and jointed pedicels."""

import numpy as np

from tomatoforge.lsystem.mesh import Material, Mesh
from tomatoforge.lsystem.plant import Detail
from tomatoforge.lsystem.surfaces import Array, batch_mesh, floats, grid_faces, grid_normals, norm
from tomatoforge.lsystem.tomato.individual import Individual, blend
from tomatoforge.lsystem.tomato.materials import stem_material
from tomatoforge.lsystem.tubes import Paths, sweep

PARTS = 5
_JOINT = 1.6  # how much wider a pedicel is at its pale, swollen joint
ROWS = {"close": 6, "near": 3, "far": 2}  # along a sepal or petal


def whorl_mesh(
    origins: Array,
    frames: Array,
    out: Array,
    height: Array,
    spin: Array,
    half_width: Array,
    colours: Array,
    organs: Array,
    material: Material,
    detail: Detail,
) -> Mesh:
    """Five pointed strips round each origin (n, 3), about the last row of its frame (n, 3, 3).

    out, height: (n, PARTS, rows) the strip's midline. spin (radians) and half_width broadcast to them,
    and colours to (n, PARTS, rows, columns, 3).
    """
    rows = out.shape[-1]
    along = np.linspace(0, 1, rows, dtype=np.float32)
    across = floats([1, 0, -1] if detail == "close" else [1, -1])
    taper = np.interp(along, (0, 0.25, 0.6, 1), (0.85 if rows > 2 else 1.3, 1, 0.62, 0.04)).astype(np.float32)
    aside = (half_width * taper)[..., None] * across
    angle = (spin + np.arange(PARTS)[:, None] * 2 * np.pi / PARTS).astype(np.float32)[..., None]
    cos, sin, out = np.cos(angle), np.sin(angle), out[..., None]
    keel = height[..., None] + 0.3 * np.abs(aside)
    local = np.stack(np.broadcast_arrays(out * cos - aside * sin, out * sin + aside * cos, keel), axis=-1)
    vertices = local.astype(np.float32) @ frames[:, None, None]
    strip = grid_faces(rows, len(across))[: -1 if detail != "close" else None]
    if detail != "close":
        strip[-1, 2] = rows * 2 - 1  # the tip needs one triangle only
    faces = (strip + np.arange(PARTS)[:, None, None] * rows * len(across)).reshape(-1, 3)
    uvs = np.stack(np.broadcast_arrays(0.5 + 0.1 * across, 0.25 * along[:, None]), axis=-1)
    normals = grid_normals(vertices)
    return batch_mesh(
        vertices + origins[:, None, None, None], normals, uvs, colours, faces, organs, [material]
    )


def pedicel_meshes(
    plant: Individual,
    detail: Detail,
    bases: Array,
    outward: Array,
    ends: Array,
    back: Array,
    reach: Array,
    radius: Array,
    organs: Array,
) -> list[Mesh]:
    """Stalks that leave `bases` along `outward`, and meet `ends` from a joint `reach` away along `back`."""
    joints = ends + back * reach[:, None]
    bow = bases + outward * norm(joints - bases)[:, None] / 2
    if detail == "close":
        elbow = (bow + 2 * joints + bases) / 4
        points = [bases, (bases + bow + elbow) / 3, (elbow + joints) / 2, joints]
        points += [joints + (ends - joints) * share for share in (0.25, 0.75, 1.05)]
        widths, sides = [1.15, 0.95, 1.0, _JOINT, 1.05, 1.2, 2.1], 6
    elif detail == "near":
        points, widths, sides = [bases, joints, ends], [1.0, 1.3, 1.3], 4
    else:
        points, widths, sides = [bases, ends], [1.1, 1.1], 3

    green = floats(blend(plant.stem_colour, plant.leaf_colour, 0.3))
    colours = green * floats([(1.35, 1.2, 0.9) if width == _JOINT else (1, 1, 1) for width in widths])
    paths = Paths.of(np.stack(points, axis=1), radius[:, None] * widths, colours, organs)
    return [sweep(paths, sides, stem_material(), stretch=4)]

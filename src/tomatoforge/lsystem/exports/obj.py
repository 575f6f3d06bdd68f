"""Wavefront OBJ with its MTL and textures. Metres, Z up."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tomatoforge.core.files import atomic_path, write_text
from tomatoforge.lsystem.exports.baking import BakedPart, bake
from tomatoforge.lsystem.mesh import Mesh
from tomatoforge.lsystem.surfaces import Array


def write_obj(path: Path, mesh: Mesh, face_part: Array, names: Sequence[str]) -> None:
    """Write a group and a material for each of `names` that `face_part` (F,) points to.

    The MTL and two PNG files per part go beside `path`, which is written last.
    """
    stem = re.sub(r"\s", "_", path.stem)  # spaces separate the file names in OBJ and MTL
    geometry, library, first = [f"# Metres, Z up\nmtllib {stem}.mtl\n"], [], 1
    for part in bake(mesh, face_part, names):
        pictures = {f"{stem}_{part.name}.png": part.albedo, f"{stem}_{part.name}_normal.png": part.normal_map}
        for name, picture in pictures.items():
            with atomic_path(path.with_name(name)) as partial:
                picture.save(partial, "PNG", compress_level=1)
        library.append(_material(part, *pictures))
        geometry.append(obj_group(part, first))
        first += len(part.vertices)
    write_text(path.with_name(f"{stem}.mtl"), "\n".join(library))
    write_text(path, "".join(geometry))


def obj_group(part: BakedPart, first: int = 1, decimals: int = 5) -> str:
    """The text of one group, whose vertices are numbered from `first` and have `decimals` places."""
    corners = np.array([f"{i}/{i}/{i}" for i in range(first, first + len(part.vertices))], object)
    return "".join(
        [
            _lines("v" + f" %.{decimals}f" * 3 + "\n", part.vertices),
            _lines("vt %.5f %.4f\n", part.uvs),
            _lines("vn %.3f %.3f %.3f\n", part.normals),
            f"g {part.name}\nusemtl {part.name}\n",
            _lines("f %s %s %s\n", corners[part.faces]),
        ]
    )


def _material(part: BakedPart, albedo: str, normal_map: str) -> str:
    material = part.material
    return (
        f"newmtl {part.name}\nKd 1 1 1\nKs 0.5 0.5 0.5\nNs {1000 * (1 - material.roughness) ** 2:.0f}\n"
        f"Pr {material.roughness}\nPm {material.metallic}\nmap_Kd {albedo}\nmap_Bump {normal_map}\n"
    )


def _lines(pattern: str, rows: Array) -> str:
    return pattern * len(rows) % tuple(rows.ravel().tolist())

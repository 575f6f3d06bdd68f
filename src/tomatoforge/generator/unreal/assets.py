"""A scene's OBJ files and textures."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tomatoforge.generator.unreal.axes import CENTIMETRES, to_unreal
from tomatoforge.generator.unreal.manifest import MaterialEntry, MeshEntry
from tomatoforge.lsystem.exports.baking import BakedPart
from tomatoforge.lsystem.exports.obj import obj_group

_FULL_SPECULAR = 0.08  # the reflectance at which Unreal's Specular is 1
_PLANT_VARIATION = 0.12  # of brightness, between copies of a mesh


class Assets:
    """Writes each as it is added, and keeps their entries for the manifest."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.meshes: dict[str, MeshEntry] = {}
        self.materials: dict[str, MaterialEntry] = {}
        for name in ("meshes", "textures"):
            (folder / name).mkdir(parents=True, exist_ok=True)

    def add_material(self, part: BakedPart, organ: str | None = None) -> None:
        """It takes the part's name. `organ` is a class's name, or None for a prop."""
        material = part.material
        self.materials[part.name] = MaterialEntry(
            parent=organ or ("sheet" if material.translucency else "prop"),
            textures={
                "Albedo": self.add_texture(part.name, part.albedo),
                "Normal": self.add_texture(f"{part.name}_normal", part.normal_map),
            },
            scalars={
                "Roughness": material.roughness,
                "Specular": material.specular / _FULL_SPECULAR,
                "Metallic": material.metallic,
                "Translucency": material.translucency,
                "Variation": _PLANT_VARIATION if organ else 0.0,
            },
            colours={"BackTint": material.back_tint},
        )

    def add_texture(self, name: str, picture: Image.Image) -> str:
        file = f"textures/{name}.png"
        picture.save(self._folder / file, compress_level=1)
        return file

    def add_mesh(self, name: str, part: BakedPart, faces: NDArray[np.bool_] | slice = slice(None)) -> str:
        """Some `faces` of a part, with the part's material. Z-up centimetres, as the importer reads them."""
        chosen = part.faces[faces]
        used = np.zeros(len(part.vertices), bool)
        used[chosen] = True
        vertices = part.vertices[used]
        piece = replace(
            part,
            name=name,
            vertices=vertices.astype(np.float64) * CENTIMETRES,
            normals=part.normals[used],
            uvs=part.uvs[used],
            faces=(np.cumsum(used) - 1)[chosen],
        )
        file = f"meshes/{name}.obj"
        (self._folder / file).write_bytes(f"# Centimetres, Z up\n{obj_group(piece, decimals=3)}".encode())
        low, high = np.sort([to_unreal(vertices.min(axis=0)), to_unreal(vertices.max(axis=0))], axis=0)
        self.meshes[name] = MeshEntry(file=file, material=part.name, bounds=(tuple(low), tuple(high)))
        return name

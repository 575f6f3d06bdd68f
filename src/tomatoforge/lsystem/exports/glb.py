"""Binary glTF, which is metres with Y up."""

from collections.abc import Sequence
from pathlib import Path

from tomatoforge.core.files import atomic_path
from tomatoforge.lsystem.exports.baking import bake
from tomatoforge.lsystem.mesh import Mesh
from tomatoforge.lsystem.surfaces import Array


def write_glb(path: Path, mesh: Mesh, face_part: Array, names: Sequence[str]) -> None:
    """Write a node and a material for each of `names` that `face_part` (F,) points to."""
    import trimesh  # slow to import, and a render needs none of it

    scene = trimesh.Scene()
    for part in bake(mesh, face_part, names):
        material = trimesh.visual.material.PBRMaterial(
            name=part.name,
            baseColorTexture=part.albedo,
            normalTexture=part.normal_map,
            roughnessFactor=part.material.roughness,
            metallicFactor=part.material.metallic,
            doubleSided=True,
        )
        vertices, normals = (values[:, [0, 2, 1]] * (1, 1, -1) for values in (part.vertices, part.normals))
        visual = trimesh.visual.TextureVisuals(uv=part.uvs, material=material)
        piece = trimesh.Trimesh(vertices, part.faces, vertex_normals=normals, visual=visual, process=False)
        scene.add_geometry(piece, node_name=part.name, geom_name=part.name)
    with atomic_path(path) as partial:
        partial.write_bytes(trimesh.exchange.gltf.export_glb(scene, include_normals=True))

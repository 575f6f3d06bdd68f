"""Importing meshes and textures."""

from pathlib import Path
from typing import Any

import unreal

from .editor import BuildError, Entry, configure


def import_meshes(scene: Path, meshes: dict[str, Entry], folder: str) -> dict[str, Any]:
    files = {f"SM_{name}": scene / entry["file"] for name, entry in meshes.items()}
    imported = dict(zip(meshes, _import(files, folder, unreal.StaticMesh, _mesh_options()), strict=True))
    for name, mesh in imported.items():
        _keep_plain(mesh, name)
        _check_bounds(mesh, meshes[name])
    return imported


def import_textures(scene: Path, materials: dict[str, Entry], folder: str) -> dict[str, Any]:
    """By their files' names in the manifest."""
    uses = {file: use for entry in materials.values() for use, file in entry["textures"].items()}
    files = {f"T_{Path(file).stem}": scene / file for file in uses}
    imported = dict(zip(uses, _import(files, folder, unreal.Texture2D, None), strict=True))
    compression = unreal.TextureCompressionSettings
    for file, texture in imported.items():
        # The importer guesses from the pixels. Our normal maps' green points up, and Unreal's down.
        normal = uses[file] == "Normal"
        texture.set_editor_properties(
            {
                "srgb": not normal,
                "flip_green_channel": normal,
                "compression_settings": compression.TC_NORMALMAP if normal else compression.TC_DEFAULT,
                "virtual_texture_streaming": False,
            }
        )
    return imported


def _import(files: dict[str, Path], folder: str, kind: Any, options: Any) -> list[Any]:
    if missing := [path for path in files.values() if not path.is_file()]:
        raise BuildError(f"the bundle lacks {missing[0]}; delete that scene's folder and export again")
    tasks = [
        configure(
            unreal.AssetImportTask(),
            filename=str(path),
            destination_path=folder,
            destination_name=name,
            automated=True,
            replace_existing=True,
            save=False,
            options=options,
        )
        for name, path in files.items()
    ]
    unreal.AssetToolsHelpers.get_asset_tools().import_asset_tasks(tasks)
    assets = []
    for path, task in zip(files.values(), tasks, strict=True):
        found = [asset for asset in task.get_objects() if isinstance(asset, kind)]
        if len(found) != 1:
            raise BuildError(f"{path.name} gave {len(found)} assets, not 1; are the Interchange plugins on?")
        assets.append(found[0])
    return assets


def _mesh_options() -> Any:
    pipeline = unreal.InterchangeGenericAssetsPipeline()
    configure(
        pipeline.get_editor_property("mesh_pipeline"),
        build_nanite=False,
        collision=False,
        generate_lightmap_u_vs=False,
        generate_distance_field_as_if_two_sided=True,
    )
    configure(
        pipeline.get_editor_property("common_meshes_properties"),
        import_lods=False,
        recompute_normals=False,
        remove_degenerates=False,
        use_full_precision_u_vs=True,
    )
    configure(pipeline.get_editor_property("material_pipeline"), import_materials=False)
    options = unreal.InterchangePipelineStackOverride()
    options.add_pipeline(pipeline)
    return options


def _keep_plain(mesh: Any, name: str) -> None:
    """Labels come out black with Nanite, and misplaced with LODs."""
    if mesh.get_editor_property("nanite_settings").get_editor_property("enabled"):
        raise BuildError(f"{name} was imported with Nanite, although the import was told not to use it")
    if mesh.get_num_lods() != 1:
        raise BuildError(f"{name} was imported with {mesh.get_num_lods()} LODs instead of 1")


def _check_bounds(mesh: Any, entry: Entry) -> None:
    box = mesh.get_bounding_box()
    found = [value for corner in (box.min, box.max) for value in (corner.x, corner.y, corner.z)]
    expected = [value for corner in entry["bounds"] for value in corner]
    tolerance = 0.05 + 1e-5 * max(map(abs, expected))  # centimetres
    if any(abs(a - b) > tolerance for a, b in zip(found, expected, strict=True)):
        raise BuildError(
            f"{entry['file']} has the bounds {[round(value, 1) for value in found]} instead of "
            f"{[round(value, 1) for value in expected]}, so this engine reads OBJ in other axes or units; "
            "use Unreal Engine 5.5 or later"
        )

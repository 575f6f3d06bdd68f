"""Building a bundle's levels, and writing down how it went.

TOMATOFORGE_SCENE names one scene's folder, in place of all. TOMATOFORGE_RESULT is where the result goes.
"""

import json
import os
import re
from pathlib import Path
from typing import Any

import unreal

from . import level
from .editor import BuildError, library, must
from .importing import import_meshes, import_textures
from .materials import make_materials

_OWN_PATH = re.compile(r"/Game/Tomatoforge/Run\w+/\w+")


def main(bundle: Path) -> None:
    result: dict[str, Any] = {"built": [], "error": None}
    only = os.environ.get("TOMATOFORGE_SCENE")
    try:
        # Opening a level throws away the open one's changes, which only a person's editor has.
        if only is None and unreal.EditorLoadingAndSavingUtils.get_dirty_map_packages():
            raise BuildError("the open level has unsaved changes; save it first")
        for manifest in sorted(bundle.glob(f"scenes/{only or '*'}/manifest.json")):
            result["built"].append(_build(manifest))
    except Exception as error:
        result["error"] = str(error) if isinstance(error, BuildError) else f"{type(error).__name__}: {error}"
        raise
    finally:
        path = Path(os.environ.get("TOMATOFORGE_RESULT", bundle / "build-result.json"))
        path.with_suffix(".partial").write_text(json.dumps(result), encoding="utf-8")
        path.with_suffix(".partial").replace(path)


def _build(path: Path) -> str:
    manifest = json.loads(path.read_bytes())
    for key in ("level", "assets", "shared"):
        if not _OWN_PATH.fullmatch(manifest[key]):
            raise BuildError(
                f"{path} names {manifest[key]}, which is outside the bundle's own content folder"
            )
    game_mode, folder = level.airsim_game_mode(), manifest["assets"]
    level.open_emptied(manifest["level"])
    if library().does_directory_exist(folder):
        must(library().delete_directory(folder), f"clear {folder}")
    meshes = import_meshes(path.parent, manifest["meshes"], folder)
    materials = make_materials(manifest, import_textures(path.parent, manifest["materials"], folder))
    must(library().save_directory(folder, False), f"save {folder}")
    level.populate(manifest, meshes, materials, game_mode)
    level.save()
    unreal.log(f"tomatoforge built {manifest['level']}")
    return manifest["tag"]

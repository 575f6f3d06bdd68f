"""Small helpers over the editor's API, which mostly fails by returning None or False."""

from typing import Any

import unreal

Entry = dict[str, Any]  # a part of a scene's manifest.json


class BuildError(Exception):
    pass


def must(result: Any, action: str) -> Any:
    if not result:
        raise BuildError(f"the editor could not {action}")
    return result


def configure(target: Any, **properties: Any) -> Any:
    for name, value in properties.items():
        target.set_editor_property(name, value)
    return target


def library() -> Any:
    return unreal.get_editor_subsystem(unreal.EditorAssetSubsystem)


def create_asset(folder: str, name: str, kind: Any, factory: Any) -> Any:
    tools = unreal.AssetToolsHelpers.get_asset_tools()
    return must(tools.create_asset(name, folder, kind.static_class(), factory), f"create {folder}/{name}")

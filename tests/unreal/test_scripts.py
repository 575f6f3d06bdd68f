"""The editor scripts, in the fake editor, which holds every call to the stub."""

import ast
import importlib
import json
import os
import re
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.unreal import fake_editor
from tests.unreal.boxes import export_boxes
from tests.unreal.fake_editor import Content, Editor
from tests.unreal.install import build_here, make_project
from tomatoforge import unreal_scripts
from tomatoforge.generator.light import Lamps, Lighting
from tomatoforge.generator.unreal.bundle import Bundle

SCRIPTS = [ast.parse(path.read_bytes()) for path in Path(unreal_scripts.__file__).parent.glob("*.py")]
NODES = [node for script in SCRIPTS for node in ast.walk(script)]
LAMPS = {"lighting": Lighting(np.full((2, 2, 3), 0.05, np.float32), Lamps(4.0, 2.0, (2.0, 1.0, 0.2)))}


def level(bundle, project, kind=None):
    actors = Content(project).load(Bundle.open(bundle).manifest(0).level).actors
    return [actor for actor in actors if kind in (None, actor.kind)]


def test_only_the_standard_library_is_imported():
    names = {alias.name for node in NODES if isinstance(node, ast.Import) for alias in node.names}
    names |= {node.module for node in NODES if isinstance(node, ast.ImportFrom) and not node.level}
    assert names - sys.stdlib_module_names == {"unreal"}


def test_every_editor_name_is_checked_against_the_stub(boxes, tmp_path):
    """The fake checks what runs, so all that the scripts name has to run."""
    lamps, project = export_boxes(tmp_path / "b", scene=LAMPS, frames=1), make_project(tmp_path / "p")
    build_here(lamps, project)
    build_here(lamps, project)
    python = (dict, list, str, Path, Path(), json, re.compile(""), re, sys, os, importlib)
    own = {node.name for node in NODES if isinstance(node, ast.FunctionDef)} | {"material"}
    named = {
        node.attr for node in NODES if isinstance(node, ast.Attribute) and not node.attr.startswith("__")
    }
    assert named - own - {name for thing in python for name in dir(thing)} - fake_editor.checked == set()
    assert len(named & fake_editor.checked) > 100


@pytest.mark.parametrize(
    "mistake",
    [
        "unreal.StaticMeshActer",
        "unreal.MaterialShadingModel.MSM_FOLIAGE",
        "unreal.StaticMeshActor().add_component_by_class",
        "unreal.Material().set_editor_property('twosided', True)",
        "unreal.Material().set_editor_property('two_sided', 'yes')",
        "unreal.StaticMeshActor().set_editor_property('static_mesh_component', None)",
        "unreal.LevelEditorSubsystem().new_level()",
        "unreal.StaticMeshComponent().set_material(0, unreal.StaticMesh())",
    ],
)
def test_the_stub_catches(mistake, tmp_path):
    with pytest.raises((AttributeError, TypeError)):
        eval(mistake, {"unreal": Editor(tmp_path).module()})


def test_running_again_updates_the_level_and_touches_nothing_else(tmp_path):
    bundle, project = export_boxes(tmp_path / "b", frames=1), make_project(tmp_path / "p")
    own = project.parent / "Content/Mine/Level.umap"
    own.parent.mkdir(parents=True)
    own.write_text("mine")
    build_here(bundle, project)
    count, path = len(level(bundle, project)), Bundle.open(bundle).manifest_path(0)
    manifest = json.loads(path.read_bytes())
    manifest["actors"][0]["location"] = [1, 2, 3]
    path.write_text(json.dumps(manifest))
    build_here(bundle, project)
    assert len(level(bundle, project)) == count
    assert level(bundle, project)[0].location.tolist() == [1, 2, 3]
    ours = Content(project).file(Bundle.open(bundle).content)
    others = {file for file in project.parent.rglob("*") if file.is_file() and ours not in file.parents}
    assert others == {project, own} and own.read_text() == "mine"

    path.write_text(json.dumps(manifest | {"assets": "/Game/Mine"}))
    with pytest.raises(Exception, match="outside the bundle's own"):
        build_here(bundle, project)
    assert own.exists()


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("y-up importer", "other axes or units"),
        ("nanite", "Nanite"),
        ("lods", "4 LODs"),
        ("no plugin", "lacks the Cosys-AirSim plugin"),
        ("unsaved level", "unsaved changes"),
    ],
)
def test_faults_reach_the_result_file(tmp_path, fault, cause):
    bundle = export_boxes(tmp_path / "b", frames=1)
    with pytest.raises(Exception, match=cause):
        build_here(bundle, make_project(tmp_path / "p"), [fault])
    result = json.loads((bundle / "build-result.json").read_bytes())
    assert cause in result["error"] and result["built"] == []


def test_materials_and_light(boxes):
    parents = {
        a.component.material.parent.path.rpartition("_")[2]: a.component.material.parent
        for a in level(*boxes, "StaticMeshActor")
    }
    assert set(parents) == {"leaf", "stem", "flower", "fruit", "prop", "sky"}
    assert parents["leaf"].properties["shading_model"].name == "MSM_TWO_SIDED_FOLIAGE"
    assert "MP_SUBSURFACE_COLOR" in parents["leaf"].outputs and parents["sky"].properties["is_sky"]
    (sun,) = level(*boxes, "DirectionalLight")
    pitch, yaw = np.radians([sun.rotation["pitch"], sun.rotation["yaw"]])
    shines = np.cos(pitch) * np.cos(yaw), np.cos(pitch) * np.sin(yaw), np.sin(pitch)
    np.testing.assert_allclose(shines, (-0.36, -0.48, -0.8))  # from our (0.36, -0.48, 0.8), with Y mirrored
    assert level(*boxes, "PostProcessVolume")[0].properties["unbound"]


def test_lamps_light_the_floor_as_the_scene_says(tmp_path):
    bundle, project = export_boxes(tmp_path / "b", scene=LAMPS, frames=1), make_project(tmp_path / "p")
    build_here(bundle, project)
    lamps = level(bundle, project, "PointLight")
    lux = sum(a.component.properties["intensity"] * 4 / np.linalg.norm(a.location / 100) ** 3 for a in lamps)
    assert 1.0 < lux < 2.0  # an endless grid would give 2

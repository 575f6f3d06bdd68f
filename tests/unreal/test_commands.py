"""Exporting, finding the editor, building and checking."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
from typer.testing import CliRunner

from tests.unreal.boxes import SETTINGS, boxes_for_plants, capture_boxes, export_boxes
from tests.unreal.install import build_here, make_engine, make_project, simulator
from tomatoforge.cli.main import app
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.generator import unreal
from tomatoforge.generator.unreal.bundle import Bundle
from tomatoforge.generator.unreal.engine import Engine


def run(*arguments):
    return CliRunner().invoke(app, ["unreal", *map(str, arguments)], catch_exceptions=False)


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_three_commands_make_a_dataset(tmp_path, editor):
    install = "--project", make_project(tmp_path / "p").parent, "--editor", editor.parents[3]
    poses = f"camera.poses={json.dumps(SETTINGS['camera.poses'])}"
    with boxes_for_plants():
        assert (
            "holds 1"
            in run("export", "--out", tmp_path / "b", "--frames", 2, "--size", "96x64", "--set", poses).stdout
        )
        assert "Built 1" in run("build", tmp_path / "b", *install).stdout
        assert "Built 0" in run("build", tmp_path / "b", *install).stdout
        assert "Captured 2" in run("capture", tmp_path / "b", "--out", tmp_path / "data", *install).stdout


def test_a_resumed_and_extended_export_equals_an_unbroken_one(tmp_path):
    whole, parts = export_boxes(tmp_path / "whole"), export_boxes(tmp_path / "parts", frames=1)
    (parts / "scenes/00001/meshes").mkdir(parents=True)
    (parts / "scenes/00001/meshes/half.obj").write_text("v 1")
    export_boxes(parts, scenes="1")
    assert files(parts) == files(whole)
    with pytest.raises(TomatoforgeError, match="seed was 0 and is now 3"):
        export_boxes(parts, seed=3)


def test_own_files_are_found_from_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("crate.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 1\nf 1 2 3\n")
    bundle = export_boxes("b", {"site.props": [{"path": "crate.obj"}]}, frames=1)
    build_here(bundle, project := make_project(tmp_path / "p"))
    monkeypatch.chdir(project.parent)
    with simulator(bundle, project) as server:
        assert capture_boxes(bundle, "data", server).frames == 1
    assert str(tmp_path) not in Path("data/tomatoforge.json").read_text()


def test_copies_of_a_plant_share_their_meshes(bundle):
    manifest = Bundle.open(bundle).manifest(0)
    uses = Counter(actor.mesh for actor in manifest.actors)
    assert [count for mesh, count in uses.items() if mesh.endswith(("leaf", "stem"))] == [2, 2]
    assert {label.plant for label in manifest.labels.values()} == {None, 1, 2}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"overrides": {"site.rows.plants_per_row": 500}}, "limit of 2000"),
        ({"scenes": "3-1"}, "rising ranges"),
        ({"scenes": "0-999999999"}, "no scene 10"),
        ({"max_fruit": -1}, "--max-fruit"),
    ],
)
def test_bad_exports_write_nothing(tmp_path, options, cause):
    with pytest.raises(TomatoforgeError, match=cause):
        unreal.export(out=tmp_path / "b", **options)
    assert not (tmp_path / "b").exists()


def test_users_files_and_newer_bundles_are_left_alone(tmp_path, boxes):
    (tmp_path / "settings.json").write_text("mine")
    with pytest.raises(TomatoforgeError, match="already holds"):
        export_boxes(tmp_path)
    copy = shutil.copytree(boxes[0], tmp_path / "copy")
    (copy / "bundle.json").write_text('{"format": 2}')
    with pytest.raises(TomatoforgeError, match="newer bundle format"):
        Bundle.open(copy)


def test_the_editor_is_found(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE", "PROGRAMDATA", "PROGRAMFILES", "PATH"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.delenv("UE_ROOT", raising=False)
    project = make_project(tmp_path / "p")
    with pytest.raises(TomatoforgeError, match=r"found no Unreal Engine 5\.5"):
        Engine.find(project)

    linux, listing = make_engine(tmp_path / "linux"), tmp_path / ".config/Epic/UnrealEngine/Install.ini"
    listing.parent.mkdir(parents=True)
    listing.write_text(f"[Installations]\nUE_5.4=/nowhere\nUE_5.5={tmp_path / 'linux'}\n")
    assert Engine.find(project).editor == linux

    windows = tmp_path / "D/UE/Engine/Binaries/Win64/UnrealEditor-Cmd.exe"
    listing = tmp_path / "Epic/UnrealEngineLauncher/LauncherInstalled.dat"
    for path in (windows, listing):
        path.parent.mkdir(parents=True)
    windows.touch()
    listing.write_text(
        json.dumps({"InstallationList": [{"AppName": "UE_5.5", "InstallLocation": str(tmp_path / "D/UE")}]})
    )
    assert Engine.find(project).editor == windows

    monkeypatch.setenv("UE_ROOT", str(tmp_path / "linux"))
    assert Engine.find(project).editor == linux


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("crash", "code 3"), ("hang", "raise --timeout"), ("no plugin", "lacks the Cosys-AirSim")],
)
def test_a_failed_build_names_its_cause(boxes, editor, tmp_path, monkeypatch, fault, cause):
    monkeypatch.setenv("FAKE_FAULTS", fault)
    with pytest.raises(TomatoforgeError, match=cause):
        unreal.build(
            boxes[0], project=make_project(tmp_path), editor=editor, timeout=0.2 if fault == "hang" else 60
        )


@pytest.mark.parametrize(
    ("faults", "failed"),
    [
        ("", set()),
        ("bottom row first,bgr,half scale", {"row order", "channel order", "scale"}),
        ("mirrored", None),
        ("old palette,depth along rays", {"palette", "axes", "scale", "depth"}),
    ],
)
def test_check(tmp_path, editor, monkeypatch, faults, failed):
    monkeypatch.setenv("FAKE_FAULTS", faults)
    result = run(
        "check", "--project", make_project(tmp_path / "p"), "--editor", editor, "--out", tmp_path / "c"
    )
    findings = json.loads((tmp_path / "c/check.json").read_bytes())
    found = {finding["subject"] for finding in findings if not finding["passed"]}
    assert found == failed if failed is not None else "axes" in found  # misplaced shapes spoil the rest too
    assert len(findings) == 6 and result.exit_code == bool(found) and (tmp_path / "c/check.png").exists()

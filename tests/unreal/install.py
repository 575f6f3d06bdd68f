"""A fake engine and project, and the tiny run that the tests share."""

import json
import sys
from pathlib import Path

from tests.unreal.fake_editor import Editor
from tests.unreal.fake_simulator import Simulator
from tomatoforge.generator.unreal.bundle import Bundle

SEED = 1
TINY = {
    "frames": 4,
    "frames_per_scene": 2,
    "size": [320, 240],
    "crop": {"plants": ["cherry"], "days": 70, "pool": 1},
    "site": {"rows": {"count": 1, "plants_per_row": 2}, "clutter": 0.1},
    "camera.views": {"aisle": 1, "along": 0, "overview": 0, "truss": 3, "macro": 0},
}


def make_engine(folder):
    program = folder / "Engine/Binaries/Linux/UnrealEditor-Cmd"
    program.parent.mkdir(parents=True)
    root = str(Path(__file__).parents[2])
    program.write_text(
        f"#!{sys.executable}\nimport sys\nsys.path.insert(0, {root!r})\n"
        "from tests.unreal.fake_program import main\nmain()\n"
    )
    program.chmod(0o755)
    return program


def make_project(folder, version="5.5"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "Green house.uproject").write_text(json.dumps({"EngineAssociation": version}))
    return folder / "Green house.uproject"


def build_here(bundle, project, faults=()):
    """As a person would, in an editor that is already open."""
    Editor(project, faults).run(Bundle.open(bundle).script)


def simulator(bundle, project, faults=(), change=lambda settings: None):
    opened = Bundle.open(bundle)
    settings = opened.read_airsim_settings()
    change(settings)
    return Simulator(project, opened.manifest(0).level, settings, faults)

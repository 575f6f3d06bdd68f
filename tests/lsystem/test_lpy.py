"""Both directions against the real L-Py, where $TOMATOFORGE_LPY_PYTHON names an interpreter that has it."""

import os
import sys
from importlib.util import find_spec

import numpy as np
import pytest

from tomatoforge.core.classes import FRUIT, STEM
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.lsystem import grow, grow_plant, write_plant
from tomatoforge.lsystem.imports.lpy import PYTHON_VARIABLE
from tomatoforge.lsystem.rewriting import LSystem
from tomatoforge.lsystem.surfaces import face_areas
from tomatoforge.lsystem.turtle import DOWN, Forward, Pitch, Position, Roll, Tropism, Turn, locate

needs_lpy = pytest.mark.skipif(not os.environ.get(PYTHON_VARIABLE), reason=f"{PYTHON_VARIABLE} is not set")

BERRIES = """\
import random
from sizes import RADIUS
extern(STEP=10)
module Apex, Internode, Berry
Axiom: Apex
derivation length: 5
production:
Apex --> Internode [ +(90) f(random.uniform(5, 9)) Berry ] Apex
interpretation:
Internode --> F(STEP)
Berry --> @O(RADIUS) f(RADIUS / 2) @O(RADIUS / 4)
endlsystem
"""


def run(path, days=0, seed=0, **settings):
    return grow_plant({"crop": "lpy", "model": path, **settings}, days=days, seed=seed)


@pytest.fixture
def berries(tmp_path):
    (tmp_path / "sizes.py").write_text("RADIUS = 2")
    (tmp_path / "berries.lpy").write_bytes(("\ufeff" + BERRIES.replace("\n", "\r\n")).encode())
    return tmp_path / "berries.lpy"


@needs_lpy
def test_lpy_opens_our_plant_with_the_same_organs(tmp_path):
    plant = grow_plant("cherry", days=90, seed=1)
    write_plant(tmp_path / "plant.lpy", plant, "near")
    opened = run(tmp_path / "plant.lpy")
    ours, theirs = plant.mesh("near"), opened.mesh("near")
    assert len(theirs.faces) == len(ours.faces)
    assert face_areas(theirs.vertices, theirs.faces).sum() == pytest.approx(
        face_areas(ours.vertices, ours.faces).sum(), rel=1e-3
    )
    rows = plant.organs.id.searchsorted(opened.organs.id)
    assert np.array_equal(plant.organs.id[rows], opened.organs.id)
    assert np.array_equal(plant.organs.kind[rows], opened.organs.kind)
    assert opened.organs.ripeness == pytest.approx(plant.organs.ripeness[rows], abs=1e-4, nan_ok=True)
    fruit = opened.organs.kind == FRUIT
    assert opened.organs.centre[fruit] == pytest.approx(plant.organs.centre[rows][fruit], abs=0.003)


@needs_lpy
def test_our_turtle_ends_where_lpys_does(tmp_path):
    walk = "F(1) +(40) /(70) &(25) F(0.5) @Tp(0,0,-1) @Ts(0.3) F(0.4) /(10) F(0.3)"
    rules = "production:\ninterpretation:\nFruit --> @O(0.01)\nendlsystem\n"
    (tmp_path / "walk.lpy").write_text(f"module Fruit\nAxiom: {walk} Fruit\n{rules}")
    theirs = run(tmp_path / "walk.lpy", classes={"F": "ignore"}).organs.centre
    start = [Forward(1, 0), Turn(40), Roll(70), Pitch(25), Forward(0.5, 0), Tropism(DOWN, 0.3)]
    ours = locate(LSystem(), [*start, Forward(0.4, 0), Roll(10), Forward(0.3, 0), Position()])
    assert theirs == pytest.approx(ours, abs=1e-3)


@needs_lpy
def test_a_users_model_follows_seed_age_and_mapping(berries):
    settings = {"classes": {"Internode": "stem", "Berry": "fruit"}, "units": "cm", "variables": {"STEP": 20}}
    young, old, other = (
        run(berries, *when, days_per_step=10, **settings) for when in ((30, 1), (99, 1), (30, 2))
    )
    assert [plant.traits["fruit_count"] for plant in (young, old)] == [3, 5]
    assert young.organs.kind.tolist() == [STEM, FRUIT] * 3
    assert young.organs.centre[1::2, 2] == pytest.approx([0.2, 0.4, 0.6], abs=1e-3)
    assert young.organs.diameter[1::2] == pytest.approx(0.04, rel=0.06)
    assert np.array_equal(young.organs.centre, old.organs.centre[:6])
    assert not np.array_equal(young.organs.centre, other.organs.centre)


@needs_lpy
def test_the_example_ripens_and_is_written(tmp_path):
    (path,) = grow(out=tmp_path, lpy="example", days=90)
    assert path.read_text().count("usemtl") == 4
    assert "fully_ripened" in (tmp_path / "example_day90_seed0_fruit.csv").read_text()


@needs_lpy
@pytest.mark.parametrize(
    ("old", "new", "settings", "message"),
    [
        ("", "", {}, "no class for 'Berry', 'Internode'"),
        ("uniform(5, 9)", "uniform(5, nine)", {}, "NameError"),
        ("F(STEP)", "F(STEPS)", {}, "NameError"),
        ("extern(STEP=10)", "while True: pass", {"timeout_s": 0.5}, "ran for over 0.5 s"),
    ],
)
def test_a_failing_model_is_explained(berries, old, new, settings, message):
    berries.write_text(BERRIES.replace(old, new))
    with pytest.raises(TomatoforgeError, match=message):
        run(berries, days=2, **settings)


@pytest.mark.skipif(find_spec("openalea") is not None, reason="this interpreter may have L-Py")
def test_an_interpreter_without_lpy_is_explained():
    with pytest.raises(TomatoforgeError, match=f"cannot import L-Py.*{PYTHON_VARIABLE}"):
        run("example", python=sys.executable)


def test_a_missing_interpreter_or_model_is_explained(tmp_path):
    with pytest.raises(TomatoforgeError, match="cannot start"):
        run("example", python=str(tmp_path / "python"))
    with pytest.raises(TomatoforgeError, match="does not exist"):
        run(tmp_path / "lost.lpy")
    with pytest.raises(TomatoforgeError, match="one or the other"):
        grow("cherry", out=tmp_path, lpy="example")

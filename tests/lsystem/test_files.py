import csv
import re

import numpy as np
import pytest
import trimesh
from PIL import Image
from typer.testing import CliRunner

from tomatoforge.cli.plants import app
from tomatoforge.core.classes import FRUIT, LEAF, STEM
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.lsystem import grow, grow_plant, write_plant
from tomatoforge.lsystem.surfaces import face_areas

# A leaf of 10 cm × 20 cm, one metre up a Y-up stem, in centimetres.
SPRIG = """\
v 0 100 0
v 10 100 0
v 10 100 20
v 0 100 20
v 0 0 0
v 1 0 0
g top_blade
usemtl Green Stuff
f 1 2 3 4
g Axis.001
usemtl bark
f 5 6 1
"""
SPRIG_SETTINGS = {"units": "cm", "up": "y", "classes": {"green stuff": "leaf", "Axis*": "stem"}}


def load(path, **settings):
    return grow_plant({"crop": "files", "files": [path], **settings}, days=0, seed=0)


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def areas(plant, detail="near"):
    mesh = plant.mesh(detail)
    return np.bincount(plant.organs.kind[mesh.face_organ], face_areas(mesh.vertices, mesh.faces))


def test_the_command_writes_a_material_per_class_and_true_traits(tmp_path):
    arguments = [
        "plum",
        "--out",
        str(tmp_path),
        "--count",
        "2",
        "--days",
        "100",
        "--seed",
        "5",
        "--detail",
        "far",
    ]
    assert CliRunner().invoke(app, [*arguments, "--set", "stem.count=2"]).exit_code == 0
    text = (tmp_path / "plum_day100_seed6.obj").read_text()
    assert re.findall(r"usemtl (\w+)", text) == ["leaf", "stem", "flower", "fruit"]
    pictures = re.findall(r"map_\w+ (\S+)", (tmp_path / "plum_day100_seed6.mtl").read_text())
    assert len(pictures) == 8 and all((tmp_path / name).exists() for name in pictures)
    plant = grow_plant({"extends": "plum", "stem": {"count": 2}}, days=100, seed=6)
    row = table(tmp_path / "plants.csv")[1]
    assert {name: float(row[name]) for name in plant.traits} == pytest.approx(plant.traits, abs=1e-4)
    fruit = table(tmp_path / "plum_day100_seed6_fruit.csv")
    diameters = plant.organs.diameter[plant.organs.kind == FRUIT]
    assert [float(row["diameter_m"]) for row in fruit] == pytest.approx(diameters, abs=1e-5)
    assert {row["laboro"] for row in fruit} == {"green", "half_ripened", "fully_ripened"}


def test_a_second_run_adds_to_the_folder_and_a_strangers_is_refused(tmp_path):
    for days in (5, 10):
        grow(out=tmp_path / "series", days=days, detail="far")
    assert [row["age_days"] for row in table(tmp_path / "series" / "plants.csv")] == ["5.0", "10.0"]
    with pytest.raises(TomatoforgeError, match="already holds other files"):
        grow(out=tmp_path, days=5)
    with pytest.raises(TomatoforgeError, match="days"):
        grow(out=tmp_path / "never", days=-5)
    assert not (tmp_path / "never").exists()


@pytest.mark.parametrize("suffix", ["obj", "glb"])
def test_a_written_plant_loads_back_with_its_fruit_and_colours(suffix, tmp_path):
    plant = grow_plant({"extends": "truss", "fruit": {"colour": "red"}}, days=115, seed=0)
    write_plant(tmp_path / f"my plant.{suffix}", plant, "near")
    loaded = load(tmp_path / f"my plant.{suffix}")
    assert areas(loaded) == pytest.approx(areas(plant), rel=0.005)
    assert loaded.traits["fruit_count"] == plant.traits["fruit_count"]
    mesh, organs = loaded.mesh("near"), plant.organs
    for row in np.flatnonzero(loaded.organs.kind == FRUIT):
        gaps = np.linalg.norm(organs.centre - loaded.organs.centre[row], axis=1)
        twin = np.where(organs.kind == FRUIT, gaps, 9).argmin()
        assert gaps[twin] < 0.005
        assert loaded.organs.diameter[row] == pytest.approx(organs.diameter[twin], rel=0.12)
        faces = mesh.face_organ == row
        u, v = (mesh.uvs[mesh.faces[faces]].mean(axis=1) * 256).astype(int).T
        texels = mesh.materials[mesh.face_material[faces][0]].texture.albedo[v, u]
        red, green, _ = (texels * mesh.colours[mesh.faces[faces, 0]]).mean(axis=0)
        assert (
            red > 3 * green if organs.ripeness[twin] == 1 else organs.ripeness[twin] > 0 or red < 1.3 * green
        )


@pytest.mark.parametrize(
    "saved",
    [SPRIG, "\ufeff" + SPRIG.replace("\n", "\r\n"), "mtllib lost.mtl\n" + SPRIG.replace("\nf ", "\n  f\t")],
)
def test_names_units_and_axes_are_mapped(saved, tmp_path):
    (tmp_path / "sprig.obj").write_bytes(saved.encode())
    plant = load(tmp_path / "sprig.obj", **SPRIG_SETTINGS)
    assert areas(plant)[[LEAF, STEM]] == pytest.approx([0.02, 0.005])
    assert plant.organs.centre[plant.organs.kind == LEAF][0] == pytest.approx((0.05, -0.1, 1))


def test_instanced_glb_nodes_are_separate_fruit(tmp_path):
    scene = trimesh.Scene()
    scene.add_geometry(trimesh.creation.icosphere(2, 0.02), geom_name="Berry", node_name="first")
    scene.graph.update(
        "second", matrix=trimesh.transformations.translation_matrix((0, 1, 0)), geometry="Berry"
    )
    scene.export(tmp_path / "two.glb")
    organs = load(tmp_path / "two.glb", classes={"Berry": "fruit"}).organs
    assert sorted(organs.centre[:, 2]) == pytest.approx([0, 1], abs=1e-6)
    assert organs.diameter == pytest.approx(0.04, rel=0.03) and np.isnan(organs.ripeness).all()


def test_an_alpha_outline_becomes_geometry(tmp_path):
    y, x = np.mgrid[-1:1:200j, -1:1:200j]
    texels = np.dstack([np.full((200, 200, 3), (40, 120, 30)), 255 * (x * x + y * y < 1)])
    Image.fromarray(texels.astype(np.uint8)).save(tmp_path / "disc.png")
    (tmp_path / "a.mtl").write_text("newmtl leaf\nKd 0 0 0\nmap_Kd C:\\leaves\\disc.png\n")
    corners = "".join(f"v {u} {v} 0\nvt {u} {v}\n" for u, v in ((0, 0), (1, 0), (1, 1), (0, 1)))
    (tmp_path / "a.obj").write_text(f"mtllib a.mtl\n{corners}usemtl leaf\nf 1/1 2/2 3/3 4/4\n")
    plant = load(tmp_path / "a.obj")
    assert plant.traits["leaf_area_m2"] == pytest.approx(np.pi / 4, rel=0.02)
    assert plant.mesh("far").colours[0] == pytest.approx((0.021, 0.188, 0.013), abs=0.003)
    (tmp_path / "disc.png").unlink()
    with pytest.raises(TomatoforgeError, match=r"needs the picture .*disc\.png"):
        load(tmp_path / "a.obj", units="dm")


@pytest.mark.parametrize(
    ("name", "text", "settings", "message"),
    [
        ("a.obj", SPRIG, {"classes": {"bark": "stem"}}, "no class for 'Green Stuff'.*found are.*'Axis.001'"),
        ("a.obj", SPRIG, SPRIG_SETTINGS | {"units": "m"}, "100 m across"),
        ("a.obj", SPRIG + "f 1 2 99\n", SPRIG_SETTINGS, "damaged"),
        ("a.obj", SPRIG.replace("v 1 0 0", "v nan 0 0"), SPRIG_SETTINGS, "not numbers"),
        ("a.obj", "", {}, "no triangles"),
        ("a.glb", "not binary glTF, but long enough to be read", {}, "damaged"),
        ("a.glb", "", {}, "damaged"),
        ("a.obj", None, {}, "does not exist"),
    ],
)
def test_a_bad_file_is_explained(name, text, settings, message, tmp_path):
    if text is not None:
        (tmp_path / name).write_text(text)
    with pytest.raises(TomatoforgeError, match=message):
        load(tmp_path / name, **settings)

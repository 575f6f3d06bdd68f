import numpy as np
import pytest

from tomatoforge.core.classes import FRUIT, LEAF, TREE_CLASSES, TRUNK
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.core.settings import commented_yaml
from tomatoforge.datasets import open_dataset
from tomatoforge.generator import SCENE_PRESETS, generate
from tomatoforge.generator.cameras.pinhole import pixel_to_direction
from tomatoforge.generator.scenes.build import build_scene

SMALL = {"crop.pool": 4, "site.rows.count": 2, "site.rows.plants_per_row": 8}


def test_the_kind_chooses_the_settings(tmp_path):
    settings = SCENE_PRESETS.load("orchard", ["site.rows.count=3"])
    assert (settings.site.rows.count, settings.site.rows.row_spacing) == (3, (2.5, 4))
    assert SCENE_PRESETS.load(None, ["site.rows.count=3"]).site.kind == "greenhouse"
    (tmp_path / "own.yaml").write_text(commented_yaml(settings), encoding="utf-8")
    assert SCENE_PRESETS.load(tmp_path / "own.yaml") == settings


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("site.rows.count=0", "^site.rows.count: "),
        ("site.haze=1", "^site: unknown setting 'haze'"),
        ("site.kind=orchad", "did you mean 'orchard'"),
        ("crop.stage=dormat", "^crop.stage: .*did you mean 'dormant'"),
    ],
)
def test_faults_are_named_by_their_path(override, message):
    with pytest.raises(TomatoforgeError, match=message):
        SCENE_PRESETS.load("orchard", [override])


def test_a_winter_orchard_has_the_papers_spacings():
    scene = build_scene(SCENE_PRESETS.load("orchard", SMALL | {"crop.stage": "dormant"}), 0)
    assert 2.5 <= np.diff(scene.row_lines)[0] <= 4
    along = np.sort([plant.pose.position[0] for plant in scene.plants if plant.row == 0])
    assert 0.82 < np.diff(along).mean() < 1.05  # with the planting's own scatter
    assert not any({LEAF, FRUIT} & set(tree.organs.kind) for tree in scene.specimens)


def test_the_nearest_rows_trunks_lie_on_the_line_that_the_camera_faces(tmp_path):
    overrides = SMALL | {"site.rows.row_spacing": 3, "camera.aisle_distance": 0.6}
    generate("orchard", out=tmp_path / "d", frames=1, size="96x128", overrides=overrides)
    dataset = open_dataset(tmp_path / "d")
    frame = dataset.read(0)
    assert dataset.classes == TREE_CLASSES and {plant.stage for plant in frame.plants} <= set(dataset.stages)
    nearest = np.isin(frame.plant_instance, [plant.instance for plant in frame.plants if plant.nearest_row])
    y, x = np.nonzero(nearest & (frame.semantic == TRUNK))
    rays = np.column_stack([x + 0.5, y + 0.5, np.ones(len(x))]) @ pixel_to_direction(frame.camera).T
    steps = rays / (rays @ frame.camera.camera_to_world[:3, 2])[:, None] * frame.depth[y, x, None] / 1000
    assert len(x) > 20 and np.abs(steps[:, 1]) == pytest.approx(1.8, abs=0.25)
    assert (steps[:, 2] + frame.camera.camera_to_world[2, 3]).max() < 1.1

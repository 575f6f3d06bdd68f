from dataclasses import replace
from itertools import islice, pairwise

import cv2
import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree

from tests.generator.analytic import QUICK, rays
from tomatoforge.core.classes import BACKGROUND, FRUIT, LEAF, STEM
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets import decode_rle, inspect_dataset, write_dataset
from tomatoforge.generator import SCENE_PRESETS
from tomatoforge.generator.cameras.shots import LARGEST_ORGAN_SHARE, Photographer
from tomatoforge.generator.embedded.frames import render_scene
from tomatoforge.generator.embedded.geometry import flatten
from tomatoforge.generator.embedded.renderer import Renderer
from tomatoforge.generator.scenes.build import build_scene
from tomatoforge.generator.staging import stage_scene

SMALL = {
    "size": (96, 72),
    "crop.pool": 3,
    "crop.plants": ["truss"],
    "crop.days": 110,
    "site.rows.count": 3,
    "site.rows.plants_per_row": 10,
}
VIEWS = ("aisle", "along", "overview", "truss", "macro", "trolley")


def small(preset=None, **changes):
    return SCENE_PRESETS.load(preset, SMALL | {key.replace("__", "."): v for key, v in changes.items()})


def only(choice, choices):
    return {name: name == choice for name in choices}


@pytest.fixture(scope="module")
def frames():
    return list(render_scene(small(), 0, 0, 5))


@pytest.fixture(scope="module")
def stage():
    return stage_scene(small(), 0, 0)


def test_all_label_images_and_tables_agree(frames):
    assert {LEAF, STEM, FRUIT, BACKGROUND} <= set(np.unique([frame.semantic for frame in frames]))
    for frame in frames:
        np.testing.assert_array_equal(frame.semantic == FRUIT, frame.fruit_instance > 0)
        np.testing.assert_array_equal(frame.semantic > 0, frame.plant_instance > 0)
        assert frame.depth[frame.semantic > 0].all()
        assert frame.time and any(plant.nearest_row for plant in frame.plants)
        plants = {plant.id: plant.instance for plant in frame.plants}
        for fruit in frame.fruit:
            mask = frame.fruit_instance == fruit.instance
            assert set(frame.plant_instance[mask]) == {plants[fruit.plant]}
            assert fruit.box == cv2.boundingRect(np.uint8(mask))
            if fruit.amodal:
                whole = decode_rle({"size": list(mask.shape), "counts": fruit.amodal}).astype(bool)
                assert whole[mask].all()
                assert fruit.visible_fraction == mask.sum() / whole.sum()


def test_depth_puts_each_fruits_pixels_on_that_fruit(frames):
    for frame in frames:
        points = frame.camera.camera_to_world[:3, 3] + rays(frame.camera) * frame.depth[..., None] / 1000
        for fruit in frame.fruit:
            distances = np.linalg.norm(points[frame.fruit_instance == fruit.instance] - fruit.centre, axis=1)
            assert distances.max() < 0.75 * fruit.diameter + 0.002


def test_the_validator_passes_rendered_frames_and_catches_a_blank_one(frames, tmp_path):
    classes = small().classes
    write_dataset(tmp_path / "sound", {"train": frames}, classes)
    assert not inspect_dataset(tmp_path / "sound", tmp_path / "sound.html").faults
    blank = replace(frames[0], semantic=np.zeros_like(frames[0].semantic))
    write_dataset(tmp_path / "blank", {"train": [blank]}, classes)
    assert inspect_dataset(tmp_path / "blank", tmp_path / "blank.html").faults


def test_a_frame_depends_only_on_its_seed_scene_and_number(frames):
    again = list(render_scene(small(), 0, 0, 2))
    for first, second in zip(frames, again, strict=False):
        for name in ("image", "depth", "semantic", "plant_instance", "fruit_instance"):
            np.testing.assert_array_equal(getattr(first, name), getattr(second, name))
        assert (first.id, first.fruit, first.plants) == (second.id, second.fruit, second.plants)
    other = build_scene(small(), 1).specimens[0].traits
    assert other != build_scene(small(), 2).specimens[0].traits


def test_colour_and_labels_see_the_same_leaf_outlines_at_every_level_of_detail(stage):
    """The colour pass's guide normal is zero exactly where its rays meet nothing."""
    scene = stage.scene
    assert len({plant.detail for plant in scene.plants}) > 1
    renderer, both = Renderer(scene, QUICK, 0, stage.geometry), []
    settings = small(camera__views=only("aisle", VIEWS), camera__aisle_height=(0.8, 0.9))
    for shot in Photographer(scene, settings.camera, (320, 240), 3, stage.geometry.probe, 0).shots():
        _, depth = renderer.ids_and_depth(shot.lens.pinhole)
        _, albedo, normal = renderer.noisy(shot.lens.pinhole, 0)
        both.append((depth == 0, np.abs(normal).sum(axis=2) == 0, albedo.min(axis=2) < 0.3))
    open_sky, no_sample_hit, mostly_hit = (np.array(x) for x in zip(*both, strict=True))
    assert 0.02 < open_sky.mean() < 0.9
    assert open_sky[no_sample_hit].mean() > 0.98
    assert open_sky[mostly_hit].mean() < 0.02


@pytest.mark.parametrize("view", VIEWS)
def test_cameras_stay_out_of_plants_and_no_leaf_fills_a_frame(stage, view):
    scene, settings = stage.scene, small(camera__views=only(view, VIEWS))
    renderer = Renderer(scene, QUICK, 0, stage.geometry)
    near = [plant for plant in scene.plants if plant.detail == "close"]
    foliage = KDTree(np.vstack([p.pose.apply(scene.mesh(p.specimen, "near").vertices[::3]) for p in near]))
    for shot in Photographer(scene, settings.camera, settings.size, 10, stage.geometry.probe, 3).shots():
        camera = shot.lens.camera
        ids, depth = renderer.ids_and_depth(camera)
        assert camera.view == view
        assert foliage.query(camera.camera_to_world[:3, 3])[0] > 0.02
        assert depth[depth > 0].min() > 0.03
        assert np.unique(ids[ids > 0], return_counts=True)[1].max() <= LARGEST_ORGAN_SHARE * ids.size


def test_a_trolley_moves_in_even_steps_and_fruit_keep_their_ids():
    run = list(render_scene(small("trolley", frames_per_scene=4), 0, 0, 4))
    for before, after in pairwise(run):
        step = after.camera.camera_to_world - before.camera.camera_to_world
        np.testing.assert_allclose(np.abs(step[:, 3]), (0.08, 0, 0, 0), atol=1e-9)
        assert not step[:3, :3].round(9).any()
        earlier = {fruit.id: fruit for fruit in before.fruit}
        shared = [fruit for fruit in after.fruit if fruit.id in earlier]
        assert shared
        assert all(fruit.centre == earlier[fruit.id].centre for fruit in shared)


def test_own_poses_and_an_opencv_calibration_file_are_used(tmp_path):
    path, matrix = tmp_path / "camera.yml", np.array([[180.0, 0, 99.5], [0, 182.0, 69.5], [0, 0, 1]])
    stored = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    for key, value in {
        "image_width": 192,
        "image_height": 144,
        "camera_matrix": matrix,
        "distortion_coefficients": np.array([[-0.1, 0.01, 0, 0, 0]]),
    }.items():
        stored.write(key, value)
    stored.release()
    poses = [
        {"position": (0, -0.8, 1.2), "target": (0, 0, 1.2)},
        {"camera_to_world": np.diag([1, -1, -1, 1]).tolist()},
    ]
    shots = list(
        islice(stage_scene(small(camera__calibration=str(path), camera__poses=poses), 0, 0).shots, 3)
    )
    first, second, third = (shot.lens.camera for shot in shots)
    np.testing.assert_allclose(first.K, [[90, 0, 49.5], [0, 91, 34.5], [0, 0, 1]])
    assert first.distortion == (-0.1, 0.01, 0, 0, 0)
    np.testing.assert_allclose(first.camera_to_world[:3, 2:], [[0, 0], [1, -0.8], [0, 1.2]], atol=1e-12)
    np.testing.assert_array_equal(second.camera_to_world, np.diag([1, -1, -1, 1]))
    np.testing.assert_array_equal(third.camera_to_world, first.camera_to_world)


@pytest.mark.parametrize("pattern", ["single", "staggered", "paired"])
def test_rows_have_the_spacings_and_heights_that_were_asked_for(pattern):
    rows = {"row_spacing": 2.0, "plant_spacing": 0.4, "plants_per_row": 8}
    rows["pattern"] = only(pattern, ("single", "staggered", "paired"))
    site = {
        "rows": rows,
        "bed": {"mulch": 0, "soil": 0, "pots": 0},
        "gutter_height": 0.6,
        "ceiling_height": 5,
    }
    scene = build_scene(small(site=site, crop__pool=4, crop__stage="seedling"), 0)
    assert {scene.specimens[plant.specimen].stage for plant in scene.plants} == {"seedling"}
    positions = np.array([plant.pose.position for plant in scene.plants]).reshape(3, 8, 3)
    np.testing.assert_allclose(positions[..., 1].mean(axis=1), (-2, 0, 2), atol=1e-6)
    np.testing.assert_allclose(positions[..., 2], 0.6 + 0.14)
    slots = np.repeat([-1.2, -0.4, 0.4, 1.2], 2) if pattern == "paired" else np.arange(-1.4, 1.5, 0.4)
    np.testing.assert_allclose(np.sort(positions[1, :, 0]), slots, atol=0.061)
    assert (np.ptp(positions[1, :, 1]) > 0.1) == (pattern != "single")
    house = scene.assemblies[-1].props.vertices
    overhead = house[house[:, 2] >= 5]
    assert (overhead.min(axis=0)[:2] < positions.min(axis=(0, 1))[:2]).all()
    assert (overhead.max(axis=0)[:2] > positions.max(axis=(0, 1))[:2]).all()


@pytest.mark.parametrize(
    ("bed", "house"),
    [("gutter", "tunnel"), ("mulch", "glasshouse"), ("soil", "tunnel"), ("pots", "glasshouse")],
)
def test_a_lone_plant_in_any_bed_and_house_gives_sound_meshes(bed, house):
    site = {
        "bed": only(bed, ("gutter", "mulch", "soil", "pots")),
        "house": only(house, ("glasshouse", "tunnel")),
    }
    settings = small(site=site | {"clutter": 5, "rows": {"count": 1, "plants_per_row": 1}}, crop__days=20)
    stage = stage_scene(settings, 0, 0)
    for assembly in stage.scene.assemblies:
        mesh = flatten(stage.scene, assembly)
        assert np.isfinite(mesh.vertices).all() and np.isfinite(mesh.uvs).all()
        assert mesh.colours.min() >= 0 and mesh.faces.max() < len(mesh.vertices)
        np.testing.assert_allclose(np.linalg.norm(mesh.normals, axis=1), 1, atol=0.01)
    assert len(list(islice(stage.shots, 4))) == 4


def test_plants_are_lowered_under_the_lowest_wire_allowed():
    site = {
        "gutter_height": 0.8,
        "wire_height": 2,
        "bed": only("gutter", ("gutter", "mulch", "soil", "pots")),
    }
    scene = build_scene(small(site=site, crop__pool=1), 0)
    plant = scene.plants[0]
    assert 1.6 < plant.pose.apply(scene.specimens[plant.specimen].stems[0][-1, :3])[2] < 2


def test_a_camera_that_finds_the_aisle_blocked_goes_above_the_crop(stage):
    def blocked_in_the_aisle(origins, directions):
        ids, distances = stage.geometry.probe(origins, directions)
        return ids, np.where(origins[:, 2] > stage.scene.aisle.canopy[1], distances, 0.01)

    cameras = small(camera__views=only("truss", VIEWS)).camera
    (shot,) = Photographer(stage.scene, cameras, (64, 48), 1, blocked_in_the_aisle, 0).shots()
    assert shot.lens.camera.view == "overview"


def test_a_users_prop_stands_in_the_aisle_at_its_true_size(tmp_path):
    post = trimesh.creation.box((100, 700, 100))  # millimetres, Y up
    post.visual.vertex_colors = (255, 0, 255, 255)
    post.export(tmp_path / "post.glb")
    props = [{"path": tmp_path / "post.glb", "count": 1, "units": "mm"}]
    scene = build_scene(small(site__props=props, crop__days=20), 0)
    house = scene.assemblies[-1].props
    magenta = house.vertices[np.isclose(house.colours, (0.95, 0, 0.95)).all(axis=1)]
    np.testing.assert_allclose([magenta[:, 2].min(), magenta[:, 2].max()], (0, 0.7), atol=1e-5)
    assert scene.aisle.y[0] <= magenta[:, 1].mean() <= scene.aisle.y[1]
    with pytest.raises(TomatoforgeError, match="set its true units"):
        build_scene(small(site__props=[{"path": tmp_path / "post.glb"}], crop__days=20), 0)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"site.rows.cuont": 2}, "did you mean 'count'"),
        ({"site.rows.plants_per_row": 5000}, "limit of 20000"),
        ({"site.rows.count": 5000, "site.rows.plants_per_row": 1}, "less than or equal to 500"),
        ({"site.wire_height": 2}, "1.2 m above gutter_height"),
        ({"size": (100_000, 480)}, "less than or equal to 4096"),
        ({"site.wire_height": 6}, "ceiling_height must be"),
        ({"light.cloud": float("nan")}, "light.cloud"),
        ({"camera.field_of_view": (70, 50)}, r"\[low, high\]"),
        ({"camera.views": dict.fromkeys(VIEWS, 0)}, "at least one weight"),
        ({"camera.poses": [{"position": (0, 0, 1)}]}, "different target"),
        ({"camera.calibration": "lost.yml"}, "lost.yml does not exist"),
        ({"crop.stage": "seedlings"}, "did you mean 'seedling'"),
        ({"camera.calibration": {"size": (100, 100), "camera_matrix": np.eye(3).tolist()}}, "not the shape"),
    ],
)
def test_bad_settings_are_named(changes, message):
    with pytest.raises(TomatoforgeError, match=message):
        SCENE_PRESETS.load(None, changes)

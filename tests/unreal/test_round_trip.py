"""The real scripts build a level, the real client captures it, and the embedded back end is the truth."""

import json
from itertools import islice

import numpy as np
import pytest

from tests.unreal.boxes import SETTINGS, boxes_for_plants, capture_boxes, export_boxes
from tests.unreal.install import SEED, TINY, build_here, make_project, simulator
from tomatoforge.core.classes import FRUIT
from tomatoforge.datasets import NOT_SEPARATED, export, open_dataset
from tomatoforge.datasets.manifest import read_manifest
from tomatoforge.generator import unreal
from tomatoforge.generator.capture import Capture, Darkroom
from tomatoforge.generator.jobs import resolve_settings
from tomatoforge.generator.staging import stage_scene
from tomatoforge.generator.unreal.bundle import Bundle


def embedded(overrides, seed=0, scenes=(0, 1)):
    """The embedded back end's frames, without the cost of its light."""
    from tomatoforge.generator.embedded.renderer import Renderer

    settings = resolve_settings(None, overrides)
    for number in scenes:
        stage = stage_scene(settings, seed, number)
        renderer = Renderer.__new__(Renderer)
        renderer._geometry = stage.geometry
        darkroom = Darkroom(stage.scene, number, settings.frames_per_scene)
        for index, shot in enumerate(islice(stage.shots, settings.frames_per_scene)):
            ids, depth = renderer.ids_and_depth(shot.lens.pinhole)
            yield darkroom.frame(index, shot, Capture(np.ones((*ids.shape, 3), np.float32), depth, ids))


def iou(a, b):
    return (a & b).sum() / (a | b).sum()


def masks(frame, kind):
    instances, labels = (
        (frame.fruit_instance, frame.fruit) if kind == "fruit" else (frame.plant_instance, frame.plants)
    )
    return {label.id: instances == label.instance for label in labels}


@pytest.fixture(scope="module")
def pairs(bundle, project, editor, tmp_path_factory):
    done = unreal.capture(
        bundle, out=tmp_path_factory.mktemp("data"), project=project, editor=editor, settle=1
    )
    assert (done.rendered, done.frames, read_manifest(done.folder).backend) == (4, 4, "unreal")
    return list(zip(sorted(open_dataset(done.folder), key=lambda f: f.id), embedded(TINY, SEED), strict=True))


@pytest.mark.parametrize("kind", range(5))
def test_each_class_matches(pairs, kind):
    ours, theirs = (
        np.array([frame.semantic == kind for frame in frames]) for frames in zip(*pairs, strict=True)
    )
    assert theirs.sum() > 100
    assert iou(ours, theirs) >= 0.98


def test_plants_match_one_to_one(pairs):
    for frame, truth in pairs:
        ours, theirs = masks(frame, "plant"), masks(truth, "plant")
        assert ours.keys() == theirs.keys() and ours
        assert all(iou(ours[plant], theirs[plant]) >= 0.98 for plant in ours)
        assert [(p.stage, p.nearest_row) for p in frame.plants] == [
            (p.stage, p.nearest_row) for p in truth.plants
        ]


def test_separated_fruit_match_one_to_one_and_the_rest_stay_fruit(pairs, bundle):
    compared = merged = 0
    for frame, truth in pairs:
        labels = Bundle.open(bundle).manifest(frame.scene).labels.values()
        separated = {label.organ_id for label in labels if label.organ == "fruit" and not label.not_separated}
        ours, theirs = masks(frame, "fruit"), masks(truth, "fruit")
        assert ours.keys() == theirs.keys() & separated
        true_fruit = {fruit.id: fruit for fruit in truth.fruit}
        for fruit in frame.fruit:
            true = true_fruit[fruit.id]
            assert (ours[fruit.id] ^ theirs[fruit.id]).sum() <= max(1, 0.02 * theirs[fruit.id].sum())
            assert (fruit.plant, fruit.truss, fruit.ripeness_class) == (
                true.plant,
                true.truss,
                true.ripeness_class,
            )
            assert (fruit.amodal is None) == (true.amodal is None)
        rest = frame.fruit_instance == NOT_SEPARATED
        assert ((frame.semantic == FRUIT) == (frame.fruit_instance > 0)).all()
        assert (rest & (truth.semantic != FRUIT)).sum() <= 2
        compared, merged = compared + len(ours), merged + rest.sum()
    assert compared >= 5 and merged > 0


def test_depth_is_within_float16_and_cameras_are_equal(pairs):
    for frame, truth in pairs:
        assert (frame.id, frame.scene, frame.time) == (truth.id, truth.scene, truth.time)
        np.testing.assert_allclose(frame.camera.camera_to_world, truth.camera.camera_to_world)
        np.testing.assert_allclose(frame.camera.K, truth.camera.K)
        # Both are rounded to millimetres, and a few rays graze an edge.
        error = np.abs(frame.depth.astype(int) - truth.depth)
        assert np.mean(error <= 1 + truth.depth * 2.0**-11) > 0.998


def test_leaves_get_their_textures(pairs):
    red, green, blue = np.concatenate([frame.image[frame.semantic == 1] for frame, _ in pairs]).mean(axis=0)
    assert green > red and green > blue


def lens(matrix, distortion=(0, 0, 0, 0)):
    calibration = {"size": [128, 96], "camera_matrix": matrix, "distortion": distortion}
    return {"size": [256, 192], "camera.calibration": calibration}


@pytest.mark.parametrize(
    "overrides",
    [
        {"size": [75, 128]},
        lens([[170, 0, 55.25], [0, 170, 52.5], [0, 0, 1]]),
        lens([[170, 0, 58.3], [0, 155, 51.1], [0, 0, 1]], (-0.2, 0.05, 0.001, 0)),
    ],
    ids=["portrait", "off centre", "calibrated"],
)
def test_cameras_that_unreal_lacks(tmp_path, overrides):
    bundle, project = export_boxes(tmp_path / "b", overrides, frames=2), make_project(tmp_path / "p")
    build_here(bundle, project)
    with simulator(bundle, project) as server:
        capture_boxes(bundle, tmp_path / "data", server)
    with boxes_for_plants():
        for frame, truth in zip(
            open_dataset(tmp_path / "data"), embedded(SETTINGS | overrides, 0, [0]), strict=True
        ):
            assert iou(frame.semantic > 0, truth.semantic > 0) >= 0.98
            assert np.mean(frame.semantic == truth.semantic) > 0.997


def test_fruit_past_the_limit_are_a_crowd(tmp_path):
    bundle, project = (
        export_boxes(tmp_path / "b", frames=2, size="256x192", max_fruit=1),
        make_project(tmp_path / "p"),
    )
    build_here(bundle, project)
    with simulator(bundle, project) as server:
        capture_boxes(bundle, tmp_path / "data", server)
    export(tmp_path / "data", "coco", tmp_path / "coco")
    (file,) = (path for path in (tmp_path / "coco").rglob("*.json") if path.name != "tomatoforge.json")
    annotations = json.loads(file.read_bytes())["annotations"]
    frames = list(open_dataset(tmp_path / "data"))
    assert len({fruit.id for frame in frames for fruit in frame.fruit}) == 1
    for frame in frames:
        assert set(np.unique(frame.fruit_instance[frame.semantic == FRUIT])) == {
            *(fruit.instance for fruit in frame.fruit),
            NOT_SEPARATED,
        }
        area = (frame.fruit_instance == NOT_SEPARATED).sum()
        assert any(entry["iscrowd"] and entry["area"] == area for entry in annotations)

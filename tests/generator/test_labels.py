from dataclasses import replace

import cv2
import numpy as np
import pytest
from pycocotools import mask as coco_mask

from tests.generator.analytic import (
    QUICK,
    ball,
    ball_depth,
    camera_at,
    iou,
    photograph,
    plant_of,
    rays,
    scene_of,
    wall,
)
from tomatoforge.core.classes import BACKGROUND, FRUIT, LEAF, STEM
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets.frame import NOT_SEPARATED
from tomatoforge.datasets.masks import window_rle
from tomatoforge.generator import silhouettes
from tomatoforge.generator.cameras.effects import Effects, EffectSettings
from tomatoforge.generator.cameras.lens import Lens
from tomatoforge.generator.embedded.renderer import Renderer
from tomatoforge.generator.labels import Labeller
from tomatoforge.generator.scene import Pose
from tomatoforge.lsystem import Material

CENTRE, RADIUS = (0.05, 0.0, 1.0), 0.1
FRUIT_ALONE = plant_of((FRUIT, ball(CENTRE, RADIUS)))
SQUARE_ON = camera_at((0, -1, 1), (0, 0, 1))
ASKEW = camera_at((0.3, -0.8, 1.2), (0, 0, 0.95), (120, 90), roll=0.3)


def decoded(counts, shape):
    return coco_mask.decode({"size": list(shape), "counts": counts.encode()}).astype(bool)


@pytest.mark.parametrize("camera", [SQUARE_ON, ASKEW])
def test_a_sphere_before_a_plane_has_the_analytic_depth_and_outline(camera):
    frame = photograph(scene_of(FRUIT_ALONE, wall(0.5)), camera)
    sphere = ball_depth(camera, CENTRE, RADIUS)
    plane = (0.5 - camera.camera_to_world[1, 3]) / rays(camera)[..., 1]
    # The mesh lies within 0.03% of the radius of the sphere, so only grazing rays can differ.
    inside, outside = (np.isfinite(ball_depth(camera, CENTRE, RADIUS * k)) for k in (0.998, 1.0))
    assert inside.sum() > 300
    assert (frame.semantic[inside] == FRUIT).all()
    assert (frame.semantic[~outside] == BACKGROUND).all()
    np.testing.assert_allclose(frame.depth[inside], 1000 * sphere[inside], atol=1.0)
    np.testing.assert_allclose(frame.depth[~outside], 1000 * plane[~outside], atol=0.51)


def test_depth_is_along_the_axis_not_the_ray_and_zero_out_of_range():
    wide = camera_at((0, -2, 1), (0, 0, 1), field_of_view=110)
    assert (photograph(scene_of(props=wall(0)), wide).depth == 2000).all()
    assert (photograph(scene_of(props=wall(70)), SQUARE_ON).depth == 0).all()


def test_a_point_projected_through_k_and_the_pose_lands_on_its_own_pixel():
    camera = replace(ASKEW, K=np.array([[150.0, 0, 50.2], [0, 135.0, 49.7], [0, 0, 1]]))
    pixels = [(7, 11), (100, 20), (60, 80)]
    points = [camera.camera_to_world[:3, 3] + 0.9 * rays(camera)[v, u] for u, v in pixels]
    frame = photograph(scene_of(plant_of(*[(FRUIT, ball(point, 0.001)) for point in points])), camera)
    assert (frame.semantic == FRUIT).sum() == 3
    for fruit, (u, v) in zip(frame.fruit, pixels, strict=True):
        local = np.linalg.inv(frame.camera.camera_to_world) @ (*fruit.centre, 1)
        np.testing.assert_allclose(frame.camera.K @ local[:3] / local[2], (u, v, 1), atol=0.01)
        assert frame.fruit_instance[v, u] == fruit.instance
        assert fruit.box == (u, v, 1, 1)


def test_axes_are_opencvs():
    frame = photograph(scene_of(plant_of((FRUIT, ball((0.3, 0, 1.2), 0.03)))), SQUARE_ON)
    rows, columns = np.nonzero(frame.semantic)
    assert rows.max() < 36 and columns.min() > 48  # up in the world is up, and +X is right
    assert (frame.camera.K >= 0).all()
    assert np.linalg.det(frame.camera.camera_to_world) == pytest.approx(1)


def test_a_hidden_fruit_has_its_whole_outline_as_amodal_mask():
    leaf = wall(-0.3, x=(0.035, 0.3), z=(0.7, 1.3))
    camera = camera_at((0, -1, 1), (0, 0, 1), (200, 150))
    frame = photograph(scene_of(plant_of((FRUIT, ball(CENTRE, RADIUS)), (LEAF, leaf))), camera)
    (fruit,) = frame.fruit
    whole = np.isfinite(ball_depth(camera, CENTRE, RADIUS))
    amodal = decoded(fruit.amodal, whole.shape)
    assert iou(amodal, whole) > 0.995
    assert fruit.visible_fraction == (frame.fruit_instance == 1).sum() / amodal.sum()
    assert fruit.visible_fraction == pytest.approx(0.5, abs=0.03)  # the leaf's edge lies over the centre
    assert (fruit.diameter, fruit.ripeness_class, fruit.truss) == (pytest.approx(0.2), "half_ripened", 1)


def test_thin_things_a_hair_apart_never_share_or_swap_a_pixel():
    behind, before = wall(0.0, x=(-0.2, 0.1)), wall(-0.00005, x=(-0.1, 0.2))
    frame = photograph(scene_of(plant_of((LEAF, behind), (STEM, before))), SQUARE_ON)
    x = rays(SQUARE_ON)[..., 0]
    expected = np.select([(x > -0.1) & (x < 0.2), (x > -0.2) & (x < 0.1)], [STEM, LEAF], BACKGROUND)
    np.testing.assert_array_equal(frame.semantic, expected)


def test_a_translucent_sheet_hides_labels_as_it_hides_the_picture():
    curtain = wall(-0.5, material=Material("curtain", translucency=0.5))
    frame = photograph(scene_of(FRUIT_ALONE, curtain), SQUARE_ON)
    assert not frame.semantic.any()
    assert (frame.depth == 500).all()
    assert np.ptp(frame.image.astype(int), axis=2).max() < 25  # no red fruit shows through


def test_instances_of_one_assembly_get_their_own_ids_and_the_nearest_row_is_flagged():
    poses = Pose((0.2, 1.0, 0.0), np.pi), Pose((-0.2, 0.0, 0.0), 0.5)
    frame = photograph(scene_of(FRUIT_ALONE, poses=poses), SQUARE_ON)
    assert [(plant.id, plant.nearest_row) for plant in frame.plants] == [(1, False), (2, True)]
    turned = [(0.15, 1.0, 1.0), (-0.2 + 0.05 * np.cos(0.5), 0.05 * np.sin(0.5), 1.0)]
    for fruit, plant, centre in zip(frame.fruit, frame.plants, turned, strict=True):
        np.testing.assert_allclose(fruit.centre, centre, atol=1e-4)
        mask = frame.fruit_instance == fruit.instance
        assert iou(mask, np.isfinite(ball_depth(SQUARE_ON, centre, RADIUS))) > 0.98
        left, top, width, height = cv2.boundingRect(np.uint8(mask))
        assert plant.box_centre == (left + width / 2, top + height / 2)
        assert plant.box_half_extent == (width / 2, height / 2)


def redness(frame):
    return frame.image[..., 0].astype(int) - frame.image[..., 1]


def test_distortion_moves_the_picture_and_the_labels_to_where_opencv_puts_them():
    camera = replace(
        camera_at((0, -1, 1), (0, 0, 1), (240, 180), 70), distortion=(-0.2, 0.04, 0.01, -0.01, 0)
    )
    centre = np.array([0.55, 0.0, 1.35])
    frame = photograph(scene_of(plant_of((FRUIT, ball(centre, 0.04))), wall(0.5)), camera)
    local = (np.linalg.inv(camera.camera_to_world) @ (*centre, 1))[None, :3]
    bent, straight = (
        cv2.projectPoints(local, np.zeros(3), np.zeros(3), camera.K, np.array(k))[0].ravel()
        for k in (camera.distortion, (0.0,) * 5)
    )
    assert np.linalg.norm(bent - straight) > 5
    for mask in (frame.semantic == FRUIT, redness(frame) > 50, decoded(frame.fruit[0].amodal, (180, 240))):
        np.testing.assert_allclose(np.argwhere(mask).mean(axis=0)[::-1], bent, atol=0.5)
    assert frame.fruit[0].visible_fraction == 1
    assert frame.depth.all()  # the pinhole view covers the corners


def test_too_many_materials_in_one_assembly_are_refused():
    leaves = [(LEAF, wall(y, material=Material("leaf"))) for y in range(257)]
    with pytest.raises(TomatoforgeError, match="limit of 256"):
        photograph(scene_of(plant_of(*leaves)), SQUARE_ON)


def test_a_distortion_that_folds_over_is_refused():
    with pytest.raises(TomatoforgeError, match="folds over"):
        Lens.of(replace(camera_at((0, -1, 1), (0, 0, 1), field_of_view=100), distortion=(-0.9, 0, 0, 0, 0)))


def test_camera_effects_change_the_picture_but_move_nothing():
    scene, camera = scene_of(FRUIT_ALONE, wall(2.0)), camera_at((0, -1, 1), (0.1, 0, 1.05), (200, 150))
    plain = photograph(scene, camera)
    for seed in range(3):
        effects = Effects.draw(EffectSettings(aperture_mm=(20, 20)), np.random.default_rng(seed))
        frame = photograph(scene, camera, effects)
        assert np.abs(frame.image.astype(int) - plain.image).mean() > 1
        np.testing.assert_array_equal(frame.semantic, plain.semantic)
        red = redness(frame) > redness(frame)[frame.semantic == FRUIT].mean() / 2
        np.testing.assert_allclose(
            np.argwhere(red).mean(axis=0), np.argwhere(plain.semantic).mean(axis=0), atol=0.5
        )


def test_fruit_that_a_back_end_cannot_separate_keep_their_class():
    scene = scene_of(plant_of((FRUIT, ball((-0.2, 0, 1), 0.1)), (FRUIT, ball((0.2, 0, 1), 0.1))))
    ids, _ = Renderer(scene, QUICK, 0).ids_and_depth(SQUARE_ON)
    labels = Labeller(scene).label(ids, Lens.of(SQUARE_ON), not_separated=ids == 1)
    assert [(fruit.id, fruit.instance) for fruit in labels.fruit] == [(2, 1)]
    np.testing.assert_array_equal(labels.fruit_instance, np.array([0, NOT_SEPARATED, 1])[ids])
    np.testing.assert_array_equal(labels.semantic == FRUIT, ids > 0)


@pytest.mark.parametrize("seed", range(5))
def test_silhouettes_match_point_in_triangle_tests_and_cocos_own_encoding(seed):
    random = np.random.default_rng(seed)
    pixels, faces = random.uniform(-10, 40, (12, 2)), np.arange(12).reshape(4, 3)
    left, top = (0, 0) if seed % 2 else (3, 2)
    covered = silhouettes.cover(pixels, faces, np.array([left, top, 30, 20]))
    expected = np.zeros((20, 30), bool)
    for y, x in np.ndindex(20 - top, 30 - left):
        tests = (cv2.pointPolygonTest(np.float32(pixels[face]), (x + left, y + top), False) for face in faces)
        expected[y + top, x + left] = max(tests) > 0
    np.testing.assert_array_equal(covered, expected[top:, left:])
    reference = coco_mask.encode(np.asfortranarray(expected))["counts"].decode()
    assert window_rle(covered, left, top, 20, 30)["counts"] == reference

import cv2
import numpy as np
import pytest

from tests.segmentation.trees import rows
from tomatoforge.core.classes import TRUNK
from tomatoforge.segmentation.trees import diamond
from tomatoforge.segmentation.trees.depth import row_from_depth
from tomatoforge.segmentation.trees.foliage import follow_foliage
from tomatoforge.segmentation.trees.trunks import (
    Trunks,
    likely_trunks,
    separate_trunks,
    stem_bases,
    with_clahe,
)

GREY = np.full((200, 300, 3), 128, np.uint8)


def trunks_at(*columns, slopes=None, shape=(200, 300)):
    """Five pixels wide, from row 140 to row 180, with their middles at row 160."""
    confidence = np.zeros(shape, np.float32)
    for x, slope in zip(columns, slopes or [0] * len(columns), strict=True):
        for y in range(140, 181):
            middle = round(x + slope * (y - 160))
            confidence[y, middle - 2 : middle + 3] = 1
    return separate_trunks(confidence, 0.02)


def test_the_diamond_is_algorithm_1():
    axes = diamond.parallel_axes(trunks_at(200, 50))
    points = diamond.diamonds(axes, diamond.summits(axes, 120), 300)
    assert points[0] == pytest.approx(np.array([(50, 180), (50, 60), (50, 120), (80, 120), (40, 120)]))
    assert points[1] == pytest.approx(np.array([(200, 180), (200, 60), (200, 120), (219.8, 120), (170, 120)]))


def test_all_axes_take_the_mean_angle_and_the_height_runs_along_them():
    axes = diamond.parallel_axes(trunks_at(100, 200, slopes=(0, 0.5)))
    for bottom, top, *_ in diamond.diamonds(axes, diamond.summits(axes, 100), 300):
        assert np.arctan2(*(bottom - top)) == pytest.approx(np.arctan(0.5) / 2, abs=0.01)
        assert np.linalg.norm(bottom - top) == pytest.approx(100)


def test_a_single_trunk_has_the_edges_for_neighbours_and_no_trunk_no_points():
    axes = diamond.parallel_axes(trunks_at(100))
    assert diamond.diamonds(axes, [0], 301)[0, 3:, 0].tolist() == [140, 80]
    assert diamond.diamonds(diamond.parallel_axes(trunks_at()), [], 300).shape == (0, 5, 2)


def test_the_summit_ends_the_unbroken_vegetation():
    vegetation = np.zeros((200, 300), bool)
    vegetation[70:140, 70:130] = vegetation[:20, 70:130] = True
    vegetation[100:105] = False  # between leaves
    assert diamond.summits(diamond.parallel_axes(trunks_at(100)), vegetation) == [70]


def test_dbscan_joins_a_cut_trunk_and_a_faint_trunk_beats_a_sure_speck():
    confidence = np.zeros((400, 400), np.float32)
    confidence[250:290, 100:108] = confidence[320:360, 102:110] = 0.9
    confidence[250:360, 130:138], confidence[50:53, 20:23] = 0.04, 1
    assert separate_trunks(confidence, 0.02).scores == pytest.approx((1, 0.9, 0.04))
    kept = likely_trunks(confidence, 0.02).at_least(0.5)
    assert kept.ids[(51, 260, 330, 300), (21, 104, 104, 134)].tolist() == [0, 1, 1, 2]


def test_a_lopsided_tree_keeps_the_branch_that_reaches_past_the_middle():
    truth = np.zeros((200, 300), np.uint16)
    truth[20:140, 85:115], truth[100:125, 100:170], truth[20:140, 185:215] = 1, 1, 2
    trunks = trunks_at(100, 200)
    truth = np.maximum(truth, trunks.ids)
    crowns = follow_foliage(GREY, trunks, (truth > 0).astype(np.float32))
    assert np.array_equal(crowns.divide(np.zeros((2, 200, 300), np.float32)), truth)
    for number, prompt in enumerate(crowns.prompts(), 1):
        on, off = (truth[tuple(points.round().astype(int).T[::-1])] for points in (prompt.on, prompt.off))
        assert set(on) == {number} and set(off) == {3 - number}
    assert crowns.prompts()[0].box[1, 0] > 160


def test_sam_decides_where_crowns_meet_and_trees_outside_keep_their_foliage():
    vegetation = np.zeros((200, 300), np.float32)
    vegetation[20:140] = 1
    crowns = follow_foliage(GREY, trunks_at(100, 200), vegetation)
    logits = np.zeros((2, 200, 300), np.float32)
    assert crowns.divide(logits)[80, (10, 100, 147, 153, 290)].tolist() == [0, 1, 1, 2, 0]
    logits[0], logits[1] = 9, -9
    assert crowns.divide(logits)[80, (153, 200)].tolist() == [1, 2]


def test_a_crown_in_the_rows_rhythm_is_a_tree_though_its_trunk_is_hidden():
    vegetation = np.zeros((200, 300), np.float32)
    for x in (40, 110, 180):
        vegetation[20:140, x - 25 : x + 25] = 1
    for hidden, numbers, scores in ((True, [1, 2, 3, 0], (0, 1, 1)), (False, [0, 1, 2, 0], (1, 1))):
        crowns = follow_foliage(GREY, trunks_at(110, 180), vegetation, hidden=hidden)
        trees = crowns.divide(np.zeros((len(crowns.prompts()), 200, 300), np.float32))
        assert trees[80, (40, 110, 180, 250)].tolist() == numbers and crowns.trunks.scores == scores
        assert trees[170, 180] == numbers[2]


def test_each_trunk_stays_with_its_own_crown_whatever_its_number():
    ordered = trunks_at(100, 200)
    swapped = Trunks(np.uint16([0, 2, 1])[ordered.ids], (0.6, 0.9))
    crowns = follow_foliage(GREY, swapped, np.zeros((200, 300), np.float32))
    assert np.array_equal(crowns.trunks.ids, ordered.ids) and crowns.trunks.scores == (0.9, 0.6)


def test_depth_gives_the_row_without_the_ground_or_the_row_behind():
    frame = rows.row()
    depth = frame.depth.astype(np.float32)
    depth[100:][depth[100:] == 0] = 2000
    nearest = (frame.plant_instance > 0) & (frame.plant_instance < 4)
    nearness = np.divide(1, depth, np.zeros_like(depth), where=depth > 0) * np.linspace(0.6, 1.6, rows.WIDTH)
    assert np.array_equal(row_from_depth(nearness, nearest & (frame.semantic == TRUNK)), nearest)


def test_stems_bases_are_upright_and_low():
    stems = np.zeros((200, 200), np.uint8)
    cv2.line(stems, (50, 10), (50, 180), 1, 3)
    cv2.line(stems, (60, 170), (150, 165), 1, 2)
    y, x = np.nonzero(stem_bases(stems > 0))
    assert y.min() > 135 and y.max() >= 180 and x.max() < 55


def test_clahe_raises_the_contrast_of_a_dull_photo():
    dull = np.random.default_rng(0).integers(100, 120, (256, 256, 1), np.uint8).repeat(3, 2)
    assert with_clahe(dull).std() > 2 * dull.std()

import cv2
import numpy as np
import pytest
from pycocotools import mask as coco_mask

from tomatoforge.datasets import NOT_SEPARATED, decode_rle
from tomatoforge.segmentation import instances
from tomatoforge.training.samples import UNKNOWN, fruit_targets


def cluster():
    """A large fruit cut in two by a stem, a small one in front of it, and one that touches it."""
    ids = np.zeros((120, 160), np.uint16)
    for value, centre, radius in ((1, (60, 60), 40), (2, (88, 85), 12), (3, (120, 45), 24)):
        cv2.circle(ids, centre, radius, value, -1)
    ids[:, 55:63] = 0
    return ids


@pytest.mark.parametrize("noise", [0, 0.1])
def test_true_votes_give_back_the_true_fruit(noise):
    ids = cluster()
    targets = fruit_targets(ids, {1: 0, 2: 2, 3: 1})
    votes = targets["votes"] + np.random.default_rng(0).normal(0, noise, (*ids.shape, 3))
    fields = np.dstack([votes, 20 * (targets["ripeness"][..., None] == np.arange(3))]).transpose(2, 0, 1)
    found = instances.fruit_from_votes(ids > 0, np.ones(ids.shape, np.float32), fields, True)
    # By hue alone, the yellow one would be green.
    photo = np.uint8([(0, 0, 0), (80, 160, 40), (200, 20, 10), (240, 215, 0)])[ids]
    fruit = sorted(instances.cut_out(found, photo), key=lambda one: one.left)
    assert [one.ripeness for one in fruit] == ["green", "fully_ripened", "half_ripened"]
    for value, one in enumerate(fruit, 1):
        assert np.count_nonzero(decode_rle(one.rle(120, 160)) != (ids == value)) <= noise * 50
        assert one.score > 0.85 * one.area / (one.area + 100)


def test_a_crowd_teaches_no_votes():
    targets = fruit_targets(np.where(cluster() == 1, NOT_SEPARATED, cluster()), {2: 1})
    assert np.array_equal(targets["vote_weight"] > 0, cluster() > 1)
    assert np.array_equal(targets["ripeness"] != UNKNOWN, cluster() == 2)


def test_no_fruit_gives_an_empty_list():
    nothing = np.zeros((9, 9), np.float32)
    for found in (
        instances.fruit_from_votes(nothing > 0, nothing, np.zeros((6, 9, 9)), True),
        instances.fruit_from_regions(nothing > 0, nothing),
    ):
        assert instances.cut_out(found, np.zeros((9, 9, 3), np.uint8)) == ()


def test_fruit_are_enlarged_in_place_and_judged_by_colour():
    ids = np.zeros((20, 30), np.int32)
    ids[2:8, 3:9], ids[12:, 22:] = 1, 2
    photo = np.full((100, 150, 3), (200, 30, 20), np.uint8)
    photo[50:] = (120, 180, 60)
    fruit = instances.cut_out(instances.FruitMap(ids, np.array([0.6, 0.9])), photo)
    assert [(one.box, one.ripeness) for one in fruit] == [
        ((110, 60, 40, 40), "green"),
        ((15, 10, 30, 30), "fully_ripened"),
    ]


def test_a_second_detection_of_one_fruit_is_dropped():
    masks = np.stack([cluster() == 1, cluster() == 1, cluster() == 3])
    assert set(np.unique(instances.fruit_from_masks(masks, np.float32([0.5, 0.9, 0.3])).ids)) == {0, 2, 3}


@pytest.mark.parametrize("box", [(0, 0, 7, 5), (2, 0, 3, 5), (4, 2, 3, 3), (0, 0, 1, 1)])
@pytest.mark.parametrize("share", [0.6, 1])
def test_run_lengths_equal_cocos(box, share):
    left, top, width, height = box
    whole = np.zeros((5, 7), np.uint8, order="F")
    whole[top : top + height, left : left + width] = mask = (
        np.random.default_rng(3).random((height, width)) < share
    )
    assert (
        instances.Fruit(left, top, mask, 1.0, "green").rle(5, 7)["counts"]
        == coco_mask.encode(whole)["counts"].decode()
    )

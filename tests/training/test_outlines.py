import numpy as np

from tests.generator.analytic import ball, ball_depth, camera_at, iou, photograph, plant_of, scene_of, wall
from tomatoforge.core.classes import FRUIT, LEAF, STEM, TOMATO_CLASSES
from tomatoforge.training.outlines import with_whole_fruit


def test_a_fruit_takes_the_stalk_that_lies_on_it_but_no_leaf_and_no_passing_stem():
    lying, passing = wall(-0.045, x=(-0.02, -0.01)), wall(-0.1, x=(0.0, 0.008))
    leaf = wall(-0.045, x=(0.02, 0.03))
    plant = plant_of((FRUIT, ball((0, 0, 1), 0.04)), (STEM, lying), (STEM, passing), (LEAF, leaf))
    camera = camera_at((0, -0.3, 1), (0, 0, 1), (200, 150))
    frame = photograph(scene_of(plant), camera)

    whole = with_whole_fruit(frame, TOMATO_CLASSES)

    changed, on_the_left = whole.semantic != frame.semantic, np.arange(200) < 99
    outline = np.isfinite(ball_depth(camera, (0, 0, 1), 0.04))
    assert iou(changed, outline & on_the_left & (frame.semantic == STEM)) > 0.98
    assert (whole.semantic[changed] == FRUIT).all()
    np.testing.assert_array_equal(whole.fruit_instance, whole.semantic == FRUIT)

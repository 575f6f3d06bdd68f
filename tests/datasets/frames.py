"""Small frames with every label, drawn without a renderer, and ways to compare them."""

import cv2
import numpy as np
from pycocotools import mask as coco_mask

from tomatoforge.core.classes import FLOWER, FRUIT, LEAF, STEM
from tomatoforge.core.ripeness import laboro_stage
from tomatoforge.datasets import LABEL_IMAGES, NOT_SEPARATED, Camera, Frame, FruitLabel, PlantLabel


def box_of(mask):
    return tuple(map(float, cv2.boundingRect(mask.astype(np.uint8))))


def drawn_frame(number, seed=0, scene=None, size=(64, 48)):
    """Two plants; a fruit cut in two by a stem, a fruit with a hole, and fruit not told apart."""
    random, (width, height) = np.random.default_rng([seed, number]), size
    y, x = np.mgrid[:height, :width] * (48 / height)
    discs = {
        7: np.hypot(x - 14 - random.integers(4), y - 14) < 9,
        300: np.hypot(x - 46, y - 26 - random.integers(6)) < 10,
    }
    semantic = np.where(y > 3, LEAF, 0).astype(np.uint8)
    fruit_instance = np.zeros((height, width), np.uint16)
    for instance, mask in {**discs, NOT_SEPARATED: (x < 8) & (y > 40)}.items():
        semantic[mask], fruit_instance[mask] = FRUIT, instance
    semantic[(abs(x - 15) < 2) & (y > 3)] = STEM
    semantic[np.hypot(x - 46, y - 28) < 3] = FLOWER
    fruit_instance[semantic != FRUIT] = 0
    plant_instance = (np.where(x < 30, 1, 1000) * (semantic > 0)).astype(np.uint16)
    plants = []
    for instance, stage in ((1, "flowering"), (1000, "ripening")):
        left, top, across, down = box_of(plant_instance == instance)
        centre = (left + across / 2, top + down / 2)
        plants.append(
            PlantLabel(instance, instance + 5, centre, (across / 2, down / 2), stage, instance == 1)
        )
    fruit = [
        FruitLabel(
            instance,
            2**33 + instance,
            box_of(fruit_instance == instance),
            plant=6,
            truss=2,
            ripeness=ripeness,
            ripeness_class=laboro_stage(ripeness),
            diameter=0.03,
            centre=(0.1, -0.2, 1.5),
            amodal=coco_mask.encode(np.asfortranarray(disc, np.uint8))["counts"].decode(),
            visible_fraction=float((fruit_instance == instance).sum() / disc.sum()),
        )
        for (instance, disc), ripeness in zip(discs.items(), (0.0, 0.95), strict=True)
    ]
    return Frame(
        id=f"{number:08d}",
        image=cv2.resize(random.integers(0, 256, (6, 8, 3), np.uint8), size),
        semantic=semantic,
        depth=random.integers(0, 2**16, (height, width), np.uint16),
        plant_instance=plant_instance,
        fruit_instance=fruit_instance,
        plants=tuple(plants),
        fruit=tuple(fruit),
        camera=Camera(
            width, height, random.random((3, 3)), random.random((4, 4)), (0.1, 0, 0, 0, 0), "aisle"
        ),
        scene=scene,
        time="2026-06-21T12:00:00",
    )


def assert_same_labels(frame, truth, images=LABEL_IMAGES):
    assert (frame.id, frame.fruit, frame.plants) == (truth.id, truth.fruit, truth.plants)
    for name in images:
        np.testing.assert_array_equal(getattr(frame, name), getattr(truth, name), strict=True)


def assert_same_frame(frame, truth):
    assert_same_labels(frame, truth, ("image", *LABEL_IMAGES))
    assert (frame.scene, frame.time, frame.site) == (truth.scene, truth.time, truth.site)
    np.testing.assert_equal(vars(frame.camera), vars(truth.camera))


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }

import contextlib
import io

import cv2
import numpy as np
import pytest
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from tomatoforge.core.classes import TOMATO_CLASSES
from tomatoforge.datasets import NOT_SEPARATED, Frame, FruitLabel
from tomatoforge.evaluation import detection, label_free, overlap, statistics
from tomatoforge.segmentation import Fruit, Prediction


def test_iou_by_hand():
    truth = np.uint8([[0, 0, 1, 1, 1, 4, 4, 4, 4, 2]])
    found = np.uint8([[0, 4, 1, 1, 0, 4, 4, 4, 1, 0]])
    counts = overlap.pixel_counts(found, truth, range(5))
    assert counts.tolist() == [[1, 2, 1], [2, 1, 1], [0, 0, 1], [0, 0, 0], [3, 1, 1]]
    scores = overlap.summary(counts, TOMATO_CLASSES)
    assert np.isnan(scores["flower"])
    assert scores["fruit"] == 0.6
    assert scores["mFG"] == pytest.approx((0.5 + 0 + 0.6) / 3)
    assert scores["mIoU"] == pytest.approx((0.25 + 0.5 + 0 + 0.6) / 4)


def test_classes_are_matched_by_name():
    values = overlap.translated(np.uint8([[0, 1, 2]]), ("background", "fruit", "trunk"), TOMATO_CLASSES)
    assert values.tolist() == [[0, 4, 0]]


def test_the_papers_table_3_averages():
    averages = overlap.dataset_averages([0.7785, 0.7371, 0.4529], [725, 804, 105])
    assert {name: round(float(value), 4) for name, value in averages.items()} == {
        "macro": 0.6562,
        "image-weighted": 0.7372,
    }


def test_label_free_measures_by_hand():
    plain = np.float32([[[0.9, 0.2, 0.5, 0.1]], [[0.1, 0.8, 0.1, 0.3]]])
    changed = plain.copy()
    changed[1, 0, 3] = 0.6
    prediction = Prediction(TOMATO_CLASSES, ("leaf", "fruit"), plain, np.uint8([[1, 4, 1, 0]]), 0.125)
    found = {
        name: total / count
        for name, (total, count) in label_free.measures(prediction, [plain, changed]).items()
    }
    assert found == pytest.approx(
        {
            "all-pixel confidence": (0.9 + 0.8 + 0.5 + 0.3) / 4,
            "foreground confidence": (0.9 + 0.8 + 0.5) / 3,
            "background confidence": 0.7,
            "entropy": (4 * 0.325083 + 2 * 0.500402 + 0.693147 + 0.610864) / 8,
            "TTA agreement": 3 / 4,
            "foreground TTA agreement": 3 / 4,
            "TTA variance": 0.02 / 8,
            "tile disagreement": 0.125,
            "foreground fraction": 3 / 4,
            "background fraction": 1 / 4,
            "leaf fraction": 2 / 4,
            "fruit fraction": 1 / 4,
        },
        abs=1e-6,
    )


def test_the_mirrored_view_is_turned_back():
    def by_red(photos):
        return [
            Prediction((), (), np.float32(photo[None, ..., 0] / 255), photo[..., 0], None) for photo in photos
        ]

    photo = np.repeat(np.tile(np.uint8(range(0, 256, 8)), (16, 1))[..., None], 3, 2)
    mirrored, compressed = label_free.other_views(photo, by_red([photo])[0], by_red)
    assert np.array_equal(mirrored, by_red([photo])[0].probabilities)
    assert 0 < np.abs(compressed - mirrored).max() < 0.03


def test_the_bootstrap_interval_of_a_mean_is_the_textbooks():
    values = np.random.default_rng(0).normal(3, 2, 400)
    found = statistics.estimate(statistics.resampling(400, "any") @ values / 400)
    reach = 1.96 * values.std() / 20
    assert found.value == pytest.approx(values.mean())
    assert (found.low, found.high) == pytest.approx((values.mean() - reach, values.mean() + reach), abs=0.03)


def test_the_paired_test_matches_the_exact_count_of_swaps():
    better, worse = [[9, 1, 0]] * 5, [[6, 2, 2]] * 5
    assert statistics.paired_p_value(better, worse, overlap.iou) == pytest.approx(2 / 2**5, abs=0.015)
    assert statistics.paired_p_value(better, better, overlap.iou) == 1


def disc(centre, radius):
    return cv2.circle(np.zeros((80, 120), np.uint8), tuple(map(int, centre)), int(radius), 1, -1)


def as_fruit(mask, score, ripeness="green"):
    x, y, w, h = cv2.boundingRect(mask)
    return Fruit(x, y, mask[y : y + h, x : x + w] > 0, score, ripeness)


def coco_of(annotations, frames):
    coco = COCO()
    listed = [{"id": number, "category_id": 1, **one} for number, one in enumerate(annotations, 1)]
    images = [{"id": number, "height": 80, "width": 120} for number in range(frames)]
    coco.dataset = {"images": images, "categories": [{"id": 1}], "annotations": listed}
    coco.createIndex()
    return coco


def annotation(image, mask, **more):
    rle = coco_mask.encode(np.asfortranarray(mask, np.uint8))
    return {
        "image_id": image,
        "segmentation": rle,
        "bbox": coco_mask.toBbox(rle),
        "area": int(mask.sum()),
        **more,
    }


def test_average_precision_equals_cocos():
    rng, scored, truths, guesses = np.random.default_rng(0), [], [], []
    for image in range(8):
        ids, found = np.zeros((80, 120), np.uint16), []
        for value in [*range(1, image), *[NOT_SEPARATED] * (image % 2)]:
            centre, radius = rng.uniform((10, 10), (110, 70)), rng.uniform(7, 16)
            ids[disc(centre, radius) > 0] = value
            found += [
                (disc(centre + rng.normal(0, 1.5, 2), radius), rng.random()) for _ in range(rng.integers(3))
            ]
        found.sort(key=lambda pair: -pair[1])
        frame = Frame("", np.zeros((80, 120, 3), np.uint8), fruit_instance=ids)
        scored.append(detection.score_fruit([as_fruit(*pair) for pair in found], frame))
        truths += [annotation(image, ids == v, iscrowd=int(v == NOT_SEPARATED)) for v in np.unique(ids)[1:]]
        guesses += [annotation(image, mask, score=score) for mask, score in found]
    ours = detection.summary(scored, np.ones((1, 8)))
    for kind, theirs in (("mask", "segm"), ("box", "bbox")):
        with contextlib.redirect_stdout(io.StringIO()):
            reference = COCOeval(coco_of(truths, 8), coco_of(guesses, 8), theirs)
            reference.evaluate(), reference.accumulate(), reference.summarize()
        assert 0.1 < reference.stats[0] < 0.9
        assert [ours[f"{kind} AP"][0], ours[f"{kind} AP50"][0]] == pytest.approx(reference.stats[:2])

    drawn = np.array([2, 0, 0, 3, 1, 0, 1, 1])
    weighted = detection.summary(scored, drawn[None].astype(float))
    repeated = detection.summary([scored[i] for i in np.repeat(range(8), drawn)], np.ones((1, 8)))
    assert weighted["mask AP"] == repeated["mask AP"] != ours["mask AP"]


def test_boxes_counts_and_ripeness_by_hand():
    masks = [disc((20 + 25 * number, 40), 10) for number in range(4)]
    stages = [{"ripeness": 0.0}, {"ripeness_class": "half_ripened"}, {}]
    labels = tuple(FruitLabel(n, n, cv2.boundingRect(masks[n]), **stage) for n, stage in enumerate(stages))
    found = [as_fruit(mask, score) for mask, score in zip(masks, (0.9, 0.8, 0.2, 0.1), strict=True)]
    frame = Frame("", np.zeros((80, 120, 3), np.uint8), fruit=labels)
    scores = detection.summary([detection.score_fruit(found, frame)], np.ones((1, 1)))
    assert {name: value[0] for name, value in scores.items()} == {
        "box AP": 1,
        "box AP50": 1,
        "count error": 1,
        "count bias": -1,
        "ripeness accuracy": 0.5,
    }

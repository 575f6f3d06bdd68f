import json
from dataclasses import replace

import cv2
import h5py
import numpy as np
import pytest
import yaml
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from tests.datasets.frames import assert_same_frame, assert_same_labels, contents, drawn_frame
from tests.datasets.labelled import coco, coco_folder, outlined, picture, save_image, save_text
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.datasets import (
    NOT_SEPARATED,
    coco_entry,
    dataset_splits,
    decode_rle,
    export,
    open_dataset,
    write_coco,
    write_dataset,
)


def iou(one, other):
    return (one & other).sum() / (one | other).sum()


@pytest.mark.parametrize("layout", ["png", "hdf5"])
def test_png_and_hdf5_come_back_exactly(stored, tmp_path, layout):
    out = export(stored, layout, tmp_path / "out")
    assert dataset_splits(out) == ("train", "validation") and len(open_dataset(out, "validation")) == 2
    for frame, truth in zip(open_dataset(out), open_dataset(stored), strict=True):
        assert_same_frame(frame, truth)


def test_plain_h5py_reads_the_hdf5_export(stored, tmp_path):
    with h5py.File(export(stored, "hdf5", tmp_path / "out") / "validation.h5") as file:
        group = file["frames/00000001"]
        assert np.array_equal(group["depth"], drawn_frame(6).depth) and file.attrs["classes"][4] == "fruit"
        assert json.loads(group["record"][()])["id"] == file["ids"].asstr()[1] == "00000006"


def test_pillow_reads_the_png_export_with_its_growth_stages(stored, tmp_path):
    out, truth = export(stored, "png", tmp_path / "out"), drawn_frame(0)
    assert np.array_equal(Image.open(out / "train/depth/00000000.png"), truth.depth)
    names = np.array(["", *json.loads((out / "tomatoforge.json").read_text())["stages"]])
    stages = names[np.array(Image.open(out / "train/growth_stage/00000000.png"))]
    assert np.array_equal(stages == "ripening", truth.plant_instance == 1000)
    assert np.array_equal(stages == "", truth.plant_instance == 0)


def test_coco_comes_back_exactly(stored, tmp_path):
    dataset, source = open_dataset(export(stored, "coco", tmp_path / "out")), open_dataset(stored)
    assert (dataset.labelled, dataset.synthetic) == (source.labelled, True)
    for frame, truth in zip(dataset, source, strict=True):
        assert_same_labels(frame, truth, ("image", "semantic", "plant_instance", "fruit_instance"))


def test_results_that_equal_the_coco_export_score_1_in_pycocotools(stored, tmp_path):
    truth = COCO(export(f"{stored}:validation", "coco", tmp_path / "out") / "annotations/validation.json")
    first = truth.loadAnns(1)[0]
    assert np.array_equal(decode_rle(first["segmentation"]), drawn_frame(5).fruit_instance == 7)
    assert (truth.cats[first["category_id"]]["name"], first["iscrowd"]) == ("green_fruit", 0)
    frames = [
        replace(frame, fruit=[replace(fruit, score=0.9) for fruit in frame.fruit])
        for frame in map(drawn_frame, (5, 6))
    ]
    write_coco(tmp_path / "results.json", (coco_entry(frame, frame.id) for frame in frames))
    results = [
        entry
        for entry in json.loads((tmp_path / "results.json").read_text())["annotations"]
        if "score" in entry
    ]
    scoring = COCOeval(truth, truth.loadRes(results), "segm")
    scoring.params.catIds = truth.getCatIds(supNms=["fruit"])
    scoring.evaluate(), scoring.accumulate(), scoring.summarize()
    assert scoring.stats[0] == pytest.approx(1)


def test_yolo_polygons_keep_pieces_and_holes(stored, tmp_path):
    out = export(stored, "yolo", tmp_path / "out")
    description = yaml.safe_load((out / "data.yaml").read_text())
    assert (description["val"], description["names"][2]) == ("images/validation", "fully_ripened_fruit")
    for frame, truth in zip(open_dataset(out), open_dataset(stored), strict=True):
        rows = next(out.glob(f"labels/*/{truth.id}.txt")).read_text().splitlines()
        for row, fruit, true_fruit in zip(rows, frame.fruit, truth.fruit, strict=True):
            mask = truth.fruit_instance == true_fruit.instance
            assert iou(frame.fruit_instance == fruit.instance, mask) == 1
            assert fruit.ripeness_class == true_fruit.ripeness_class
            points = np.array(row.split()[1:], np.float32).reshape(-1, 2) * (
                64,
                48,
            )  # as Ultralytics draws it
            assert (
                iou(cv2.fillPoly(np.zeros((48, 64), np.uint8), [points.astype(np.int32)], 1) > 0, mask)
                >= 0.95
            )
        assert np.abs(frame.image[truth.fruit_instance == NOT_SEPARATED] - 114.0).mean() < 3


def test_yolo_boxes_of_one_class_and_of_plants(stored, tmp_path):
    fruit = open_dataset(export(stored, "yolo", tmp_path / "fruit", boxes=True, ripeness=False)).read(0).fruit
    np.testing.assert_allclose(
        [label.box for label in fruit], [label.box for label in drawn_frame(0).fruit], atol=1e-3
    )
    assert {label.ripeness_class for label in fruit} == {None}
    large = open_dataset(export(stored, "yolo", tmp_path / "large", min_size=18)).read(0).fruit
    assert [label.ripeness_class for label in large] == ["fully_ripened"]
    plants = open_dataset(export(stored, "yolo", tmp_path / "plants", objects="plant")).read(0)
    assert np.array_equal(plants.plant_instance == 2, drawn_frame(0).plant_instance == 1000)


@pytest.mark.parametrize("layout", ["parquet", "coco", "yolo", "png", "hdf5"])
def test_real_photos_lose_their_exif_data_and_keep_their_terms(tmp_path, layout):
    exif = Image.Exif()
    exif[0x0112], exif[0x013B] = 6, "Private Name"
    save_image(tmp_path / "real/IMG_1.jpg", np.rot90(picture()), exif=exif)
    save_text(tmp_path / "real/labels.json", coco({"IMG_1.jpg": [outlined("l_green")]}))
    source = open_dataset(tmp_path / "real")
    dataset = open_dataset(export(tmp_path / "real", layout, tmp_path / "out", lossless=True))
    assert not any(b"Private Name" in data for data in contents(tmp_path / "out").values())
    assert (dataset.terms, dataset.labelled, dataset.synthetic) == (source.terms, ("fruit",), False)
    assert_same_labels(dataset.read(0), source.read(0), ("image", "semantic", "fruit_instance"))


def test_any_id_becomes_a_distinct_file_inside_the_export(tmp_path):
    ids = ["../../up", "a/b.jpg", "A_b", "CON", "", "x_mask"]
    write_dataset(tmp_path / "in", {"train": [replace(drawn_frame(0), id=name) for name in ids]})
    for layout in ("coco", "png", "yolo"):
        assert len(open_dataset(export(tmp_path / "in", layout, tmp_path / layout))) == len(ids)
    assert len({path.name.casefold() for path in (tmp_path / "coco/train").iterdir()}) == len(ids)
    assert len(list(tmp_path.iterdir())) == 4


def test_a_failed_export_leaves_nothing_and_a_used_folder_is_refused(tmp_path):
    source = coco_folder(tmp_path / "real", outlined("fruit"))
    with pytest.raises(TomatoforgeError, match="already holds"):
        export(source, "coco", source)
    (source / "a.png").write_bytes(b"")
    with pytest.raises(TomatoforgeError, match=r"a\.png"):
        export(source, "coco", tmp_path / "out")
    assert not list((tmp_path / "out").iterdir())

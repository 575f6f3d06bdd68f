"""Each public dataset's layout and quirks, rebuilt with made-up photos and labels."""

import numpy as np
from PIL import Image

from tests.datasets.labelled import coco, outlined, picture, save_image, save_text, square, square_mask, voc
from tomatoforge.core.classes import FLOWER, FRUIT
from tomatoforge.datasets import dataset_splits, open_dataset


def stages(frame):
    return [fruit.ripeness_class for fruit in frame.fruit]


def test_laboro_has_sideways_photos_and_ids_reused_across_splits(tmp_path):
    root, exif = tmp_path / "laboro_tomato", Image.Exif()
    exif[0x0112] = 6
    save_image(root / "train/IMG_0001.jpg", np.rot90(picture()), exif=exif)
    save_image(root / "test/IMG_0002.jpg")
    save_text(root / "annotations/train.json", coco({"IMG_0001.jpg": [outlined("b_half_ripened")]}))
    save_text(root / "annotations/test.json", coco({"IMG_0002.jpg": [outlined("l_green", 20, 5, 6)]}))
    assert dataset_splits(tmp_path) == ("train", "test")
    (train,), (test,) = open_dataset(f"{tmp_path}:train"), open_dataset(root, "test")
    assert np.array_equal(train.semantic == FRUIT, square_mask(2, 3, 10)) and stages(train) == [
        "half_ripened"
    ]
    assert np.array_equal(test.fruit_instance == 1, square_mask(20, 5, 6)) and stages(test) == ["green"]
    dataset = open_dataset(root)
    assert dataset.labelled == ("fruit",) and not dataset.synthetic and "CC BY-NC-SA 4.0" in dataset.terms


def test_rob2pheno_has_flat_polygons_tiffs_and_depth_of_the_same_name(tmp_path):
    for split, name in (("train", "RealSense_1_A+000.tiff"), ("val", "RealSense_2_A+000.tiff")):
        save_image(tmp_path / "RGB" / name)
        save_image(tmp_path / "Depth" / name, np.zeros((30, 40), np.uint8))
        fruit = [
            {"name": "redfruit", "segmentation": square(2, 3, 10)},
            {"name": "greenfruit", "segmentation": [square(20, 2, 4), square(30, 2, 4)]},
        ]
        save_text(tmp_path / f"{split}_2class.JSON", coco({name: fruit}))
    dataset = open_dataset(f"{tmp_path}:val")
    (frame,) = dataset
    assert np.array_equal(frame.image, picture()) and stages(frame) == ["fully_ripened", "green"]
    assert frame.fruit[1].box == (20, 2, 14, 4) and "Rob2Pheno" in dataset.terms and not dataset.notes


def test_tomatomap_has_flowers_named_by_size_and_unlabelled_photos(tmp_path):
    def entry(category, group, *place):
        outline = np.reshape(square(*place), (4, 2)).tolist()
        return {"category": category, "group": group, "segmentation": outline, "bbox": [0, 0, 1, 1]}

    root = tmp_path / "TomatoMAP-Seg"
    save_image(root / "images/P1000001.JPG")
    save_image(root / "images/P1000002.JPG")
    objects = [
        entry("12mm", 1, 0, 0, 5),
        entry("semi ripe", 2, 10, 10, 10),
        entry("semi ripe", 2, 25, 10, 4),
        entry("__background__", 3, 12, 12, 2),
        {"category": "mini", "segmentation": [[1, 1], [2, 2]]},
    ]
    save_text(root / "labels/P1000001.json", {"info": {"width": 40, "height": 30}, "objects": objects})
    save_text(root / "labels/isat.yaml", "label:\n- name: __background__\n")
    save_text(root / "cocoOut/train.json", coco({"P1000001.JPG": [outlined("mini")]}))
    dataset = open_dataset(root)
    (frame,) = dataset
    assert dataset.labelled == ("flower", "fruit") and "P1000002.JPG" in dataset.notes[0]
    assert np.array_equal(frame.semantic == FLOWER, square_mask(0, 0, 5))
    fruit = square_mask(10, 10, 10) & ~square_mask(12, 12, 2) | square_mask(25, 10, 4)
    assert np.array_equal(frame.fruit_instance == 1, fruit) and stages(frame) == ["half_ripened"]
    assert frame.fruit[0].box == (10, 10, 19, 10) and "permission" in dataset.terms


def test_tomatod_has_boxes_and_all_its_test_categories_in_one_record(tmp_path):
    for split in ("train", "test"):
        name = f"stereo20190101_{split}.jpg"
        save_image(tmp_path / "tomatOD_images" / split / name)
        content = coco({name: [{"name": "unripe", "bbox": [1, 2, 8, 8]}]}, first_id=0)
        if split == "test":
            content["categories"] = [{"id": 1, "name": ["unripe", "semi-ripe", "fully-ripe"]}]
            content["annotations"][0]["category_id"] = 3
        save_text(tmp_path / f"tomatOD_annotations/tomatOD_{split}.json", content)
    dataset = open_dataset(tmp_path, "test")
    (frame,) = dataset
    assert dataset.labelled == () and dataset.objects == ("fruit",) and "tomatOD" in dataset.terms
    assert frame.semantic is None and frame.fruit_instance is None
    assert frame.fruit[0].box == (1, 2, 8, 8) and stages(frame) == ["fully_ripened"]


def test_agrob_has_fractional_corners_and_photos_without_fruit(tmp_path):
    names = ["tomate_barroselas_20200806_0001", "tomate_barroselas_20200806_0002"]
    for name, objects in zip(names, ([("reddish", 0, 1.5, 2.25, 11.5, 10.0)], []), strict=True):
        save_image(tmp_path / f"JPEGImages/{name}.jpg")
        save_text(tmp_path / f"Annotations/{name}.xml", voc(*objects))
    save_text(tmp_path / "ImageSets/Main/default.txt", "\n".join(names))
    dataset = open_dataset(tmp_path)
    assert [[fruit.box for fruit in frame.fruit] for frame in dataset] == [[(1.5, 2.25, 10, 7.75)], []]
    assert dataset_splits(tmp_path) == () and "AgRob" in dataset.terms


def test_plantfactory_is_read_from_voc_which_keeps_the_difficult_boxes(tmp_path):
    save_image(tmp_path / "Images/0001.JPG")
    save_text(tmp_path / "Annotations/0001.xml", voc(("red", 0, 0, 0, 20, 15), ("green", 1, 5, 5, 9, 9)))
    save_text(tmp_path / "Annotations/0000.xml", voc())
    save_text(tmp_path / "labels/0001.txt", "1 0.25 0.25 0.5 0.5\n")
    dataset = open_dataset(tmp_path)
    (frame,) = dataset
    assert [fruit.difficult for fruit in frame.fruit] == [False, True]
    assert "0000" in dataset.notes[0] and "Plantfactory" in dataset.terms
